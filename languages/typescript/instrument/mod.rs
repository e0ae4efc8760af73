//! Instruments sources with switches and probes, which are calls into `guest/switches.cjs`.
//!
//! A mutant's index is also the number of its probe. The probes for line coverage are numbered after those.

mod build;
mod built_copies;
mod call_markers;
mod code;
mod entries;
mod external_effects;
mod instrumenter;
mod layer;
mod lines;
mod probe_log;
mod reactive;
mod runner_types;
mod switches;
#[cfg(test)]
mod tests;
mod type_check;

pub use code::TypeScriptCode;
pub use external_effects::{EffectId, effects_of_test_file};
pub use instrumenter::TypeScriptInstrumenter;
pub use probe_log::ProbeLog;
pub use runner_types::RunnerTypeChecker;
pub use type_check::TypeChecker;
