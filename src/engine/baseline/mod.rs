//! The fast engine's baseline: instruments the project, traces its suites, and routes each mutant.
//!
//! 1. [`project`] drives the language's instrumenter and tracers.
//! 2. [`group`] decides how often each group of tests runs, and which tests are flaky or depend on order.
//!    [`awkward_tests`] works round those that keep failing.
//! 3. [`once_only`] finds the code that runs only once in a process.
//! 4. [`routing`] works out which tests must judge each mutant, and how clean their state must be.

mod awkward_tests;
mod group;
mod left_files;
mod once_only;
mod project;
mod routing;

pub use left_files::UsualLeftFiles;
pub use project::{Baseline, BaselineInput};
