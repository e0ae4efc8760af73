//! The plain engine: writes one mutant into a sandbox, and runs the project's own build and test commands.

mod baseline;
mod commands;
mod engine;
mod isolation;
mod verdicts;

pub use baseline::ignored_mutants;
pub use engine::{PlainEngine, SandboxCheck};
pub use isolation::OverlayFailure;
