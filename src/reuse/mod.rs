//! Decides which verdicts of an earlier run are still true after an edit to a project's code or tests.
//!
//! [`outliner`] splits each file into parts, such as the body of a function, and [`outline`] holds those of a project.
//! [`differences`] compares two outlines. [`footprints`] notes which parts and tests a verdict has used, and
//! [`comparison`] checks such a footprint against the present baseline.

mod comparison;
mod differences;
mod footprints;
mod history;
mod outline;
mod outliner;
#[cfg(test)]
pub mod testing;

pub use comparison::{BaselineComparison, Rerun};
pub use differences::cannot_weaken_tests;
pub use footprints::{FootprintRecorder, FunctionHits, TrialRecord, stable_name};
pub use history::{EarlierRun, LastVerdict, ReuseHistory};
pub use outline::{CodeOutline, OutlinedSource, PackageSearch};
