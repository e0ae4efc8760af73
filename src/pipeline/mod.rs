//! The steps of a run. Start reading at `run.rs`, which lists them in order; each other file holds one step or the
//! state that the steps share.

mod change_scope;
mod events;
mod inputs;
mod new_survivors;
mod observer;
mod options;
mod run;
mod selection;
mod session;
mod state;
mod test_value;
mod trials;
mod verdicts;

pub use observer::{RunObserver, RunPass};
pub use options::{RunOptions, SelectionOptions, SessionOptions};
pub use run::run;
pub use session::{mask_log_without_snapshot, received_signal};
pub use test_value::{TestValueReport, measure_test_value};
