//! Finds the repository's projects and their source files, and generates the mutants that are in scope.

mod configured_only;
mod languages;
mod listing;
mod mutants;
mod project;
mod repository;
mod scope;
mod scope_path;
mod search;
mod source_file;

pub use languages::Languages;
pub use listing::list_files;
pub use mutants::{FileDetail, MutantSet, generate_mutants};
pub use project::{ConfiguredProject, file_roles};
pub use repository::{Repository, ScopeOptions, Warn, repository_root};
pub use scope::MutantScope;
pub use scope_path::ScopePath;
pub use source_file::{comparable_source, read_source};
