//! Finds the projects among a repository's npm packages, and reads how each is installed and tested.

pub mod build_steps;
pub mod build_tool;
mod discovery;
mod file_names;
mod file_roles;
mod import_graph;
pub mod installed;
mod package_json;
mod script_lines;
mod syntax_errors;
mod test_conventions;
pub mod test_script;
#[cfg(test)]
mod tests;
mod workspace_builds;

pub use discovery::discover;
pub use script_lines::test_script_lines;
pub use test_conventions::TEST_CONVENTIONS;
