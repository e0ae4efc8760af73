//! The fast engine: one instrumented build and one baseline for each project, which all of its workers share.
//!
//! [`engine`] holds that shared state. For each mutant, [`trials`] follows the plan, [`controls`] checks a kill or a
//! timeout against the original code, and [`runners`] hands each trial to the suites' runners.

mod controls;
mod engine;
mod kill_matrix;
mod passed_runs;
mod runners;
mod trials;
mod verdicts;

pub use engine::{FastEngine, FastOutcome};
pub use runners::WorkerRunners;
