//! Runs mocha, on both engines. On the fast one its process stays alive, and runs the tests that reach a mutant with
//! the project's modules reloaded. All files share that process, so a survivor must also pass a whole run.

mod runner;

pub use runner::MochaRunner;
