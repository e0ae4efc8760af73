//! `cargo test`, doctests included, or nextest in its place.
//!
//! The plain engine runs cargo itself. The fast engine starts the test programs directly, in the way that cargo would.

mod batches;
mod doctests;
mod groups;
mod libtest;
mod moved_code;
mod nextest;
mod outcomes;
mod programs;
mod runner;
mod stack;
mod suite;
mod tracer;
mod trials;

pub use runner::CargoTestRunner;
