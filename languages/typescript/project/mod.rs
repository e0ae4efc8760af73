//! Finds the projects among a repository's npm packages, and reads how each is installed and tested.

pub mod build_tool;
mod discovery;
pub mod installed;
mod package_json;
mod sources;
pub mod test_script;
#[cfg(test)]
mod tests;

pub use discovery::discover;
