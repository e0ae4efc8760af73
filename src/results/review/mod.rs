//! Keeps a change from approving itself under `--since`, by excluding code or by altering how it is tested.

mod change;
mod exclusions;
mod taken_out;
mod test_commands;

pub use change::ReviewedChange;
pub use exclusions::ExclusionReview;
