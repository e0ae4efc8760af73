//! The test runners for Rust, one folder for each tool, and the code that they share.

pub mod cargo;
pub mod host;
mod other_projects;
mod shared_state;
mod unswitched;
