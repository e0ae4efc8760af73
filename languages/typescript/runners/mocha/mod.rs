//! Runs `mocha`, on the plain engine.

mod runner;

pub use runner::MochaRunner;
