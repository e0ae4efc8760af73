//! Finds the projects among a repository's npm packages, and reads how each is installed and tested.

pub mod addons;
pub mod build_steps;
pub mod build_tool;
mod discovery;
mod examples;
mod file_names;
mod file_roles;
mod import_graph;
pub mod installed;
mod member_suites;
mod package_json;
mod script_calls;
mod script_lines;
mod script_steps;
mod shell_line;
mod step_kinds;
mod syntax_errors;
mod task_graph;
mod test_conventions;
mod test_plan;
pub mod test_script;
#[cfg(test)]
mod tests;
mod workspace;
pub mod wrappers;

pub use discovery::discover;
pub use script_lines::test_script_lines;
pub use task_graph::test_task_lines;
pub use test_conventions::TEST_CONVENTIONS;
