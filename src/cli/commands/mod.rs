//! One module for each command, with its arguments and an `execute` function that prints its result.

pub mod brief;
pub mod clean;
pub mod compare;
pub mod doctor;
pub mod init;
pub mod list;
pub mod mcp;
pub mod merge;
pub mod report;
pub mod run;
pub mod show;
pub mod tests;
pub mod triage;
