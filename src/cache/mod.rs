//! Reuse of verdicts between runs.
//!
//! A project's verdicts depend on its own files, toolchain and settings, which are known before a run (`inputs.rs`),
//! and on whatever else its baseline was seen to read (`record.rs`). The [`ResultsDatabase`] gives each distinct state
//! of both a [`CacheKey`], and stores verdicts, coverage and traces under that key. `relevance.rs` tells which
//! changed files leave a key as it is, and `history.rs` finds the verdicts of other keys that may still be true.

mod database;
mod file_index;
mod history;
mod inputs;
mod inside;
mod machine;
mod outside;
mod ownership;
mod record;
mod relevance;
mod reuse;
mod schema;
mod snapshot;
mod variables;

pub use database::{CacheKey, DATABASE_FILE, ResultsDatabase, StoredTrace};
pub use file_index::{CacheInputs, FileIndex};
pub use inputs::{TrialSettings, is_known_input, settings_digest};
pub use reuse::ProjectCache;
pub use snapshot::RepositorySnapshot;
