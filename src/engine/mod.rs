//! The two ways to judge a mutant, and every rule about flaky tests, retries, time limits and verdicts.
//!
//! The [`plain`] engine writes one mutant into a sandbox and runs the project's own commands. It defines the truth.
//! The [`fast`] engine runs only the tests that its traced [`baseline`] shows to matter, and must give the same verdicts.

mod baseline;
mod diagnosis;
mod evidence;
mod failures;
#[cfg(test)]
pub mod fake;
mod fast;
mod inputs;
mod plain;
mod plan;
mod reliability;
#[cfg(test)]
mod tests;
mod timeouts;

pub use baseline::BaselineInput;
pub use fast::{FastEngine, FastOutcome, TimedOutcome, WorkerRunners};
pub use plain::{OverlayFailure, PlainEngine, SandboxCheck, ignored_mutants};
pub use reliability::Reliability;
pub use timeouts::Timeouts;
