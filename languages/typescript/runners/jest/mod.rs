//! Runs Jest, on the plain engine.

mod runner;

pub use runner::JestRunner;
