//! Reuse of verdicts between runs.
//!
//! A project's [`CacheInputs`] are the digests of everything that its verdicts depend on. The [`ResultsDatabase`] gives
//! each distinct set of inputs a [`CacheKey`], and stores verdicts, coverage and traces under that key.

mod database;
mod file_index;
mod inputs;
mod ownership;
mod reuse;
mod schema;
mod snapshot;

pub use database::{CacheInputs, CacheKey, DATABASE_FILE, ResultsDatabase, StoredTrace};
pub use file_index::{FileIndex, outside_name, sibling_folder};
pub use inputs::{TrialSettings, input_files, settings_digest};
pub use reuse::ProjectCache;
pub use snapshot::RepositorySnapshot;
