//! Runs Jest, on both engines. On the fast one its main process stays alive, and runs one file at a time in band.

mod runner;

pub use runner::JestRunner;
