//! Runs `node --test`, on the plain engine.

mod runner;

pub use runner::NodeTestRunner;
