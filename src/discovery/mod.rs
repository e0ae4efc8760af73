//! Finds the repository's projects and their source files, generates the mutants in scope, and accounts for all other code.

mod account;
mod collapse;
mod configured_only;
mod generated;
mod git_attributes;
mod hosts;
mod languages;
mod listing;
mod mutants;
mod other_languages;
mod project;
mod repository;
mod scope;
mod scope_path;
mod search;
mod skipped_folders;
mod source_file;

pub use generated::foreign_origin;
pub use git_attributes::ATTRIBUTES_FILE;
pub use languages::Languages;
pub use listing::list_files;
pub use mutants::{FileDetail, LARGEST_SOURCE, MutantSet, generate_mutants};
pub use project::{ConfiguredProject, file_roles};
pub use repository::{Repository, ScopeOptions, Warn, repository_root};
pub use scope::MutantScope;
pub use scope_path::ScopePath;
pub use search::find_earlier_projects;
pub use source_file::{comparable_source, read_source};
