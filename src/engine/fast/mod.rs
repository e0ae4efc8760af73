//! The fast engine: one instrumented build and one baseline for each project, which all of its workers share.
//!
//! [`engine`] holds that shared state. For each mutant, [`verdicts`] follows the plan, [`controls`] checks a kill or a
//! timeout against the original code, and [`runners`] hands each trial to the suites' runners. [`order_checks`] and
//! [`waiting`] cover the state that tests share where no probe sees it. [`footprints`] notes what each verdict
//! depends on, and [`earlier_verdicts`] uses that after an edit. [`explanations`] gives survivors their evidence.

mod controls;
mod earlier_verdicts;
mod engine;
mod evidence_state;
mod explanations;
mod floor;
mod footprints;
mod kill_matrix;
mod order_checks;
mod passed_runs;
mod runners;
mod trial_log;
mod trials;
mod verdicts;
mod waiting;

pub use engine::{FastEngine, FastOutcome};
pub use runners::WorkerRunners;
pub use waiting::TimedOutcome;
