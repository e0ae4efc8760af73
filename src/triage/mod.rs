//! `polymut-triage.toml`: the decisions on survivors, and how each finds its mutant again. Pure.

mod key;
mod ledger;

pub use key::keyed_mutants;
pub use ledger::{Entry, FILE_NAME, Ledger};
