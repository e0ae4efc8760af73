//! Triage: the decisions on survivors in `polymut-triage.toml`, and how each finds its mutant again.

mod decisions;
mod editing;
mod file;
mod key;

pub use decisions::{TriageDecisions, exclude_triaged, with_current_decisions};
pub use editing::{record_decision, remove_stale_decisions};
pub use file::{TRIAGE_FILE, TriageFile};
