//! Finds the projects among a repository's npm packages, and reads how each is installed and tested.

pub mod build_tool;
mod discovery;
pub mod installed;
mod package_json;
mod sources;
mod test_conventions;
pub mod test_script;
#[cfg(test)]
mod tests;

pub use discovery::discover;
pub use test_conventions::TEST_CONVENTIONS;
