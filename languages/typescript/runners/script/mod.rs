//! Runs a `test` script that is not a direct call of vitest or Jest.

pub(super) mod console;
mod runner;

pub use runner::TestScriptRunner;
