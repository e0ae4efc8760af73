//! Runs a step of a `test` script that is not a direct call of a known runner.

pub(super) mod console;
mod runner;
mod tracer;

pub use runner::TestScriptRunner;
