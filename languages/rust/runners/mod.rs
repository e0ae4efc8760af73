//! The test runners for Rust, one folder for each tool.

pub mod cargo;
