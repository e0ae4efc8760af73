//! `cargo test`, doctests included.
//!
//! The plain engine runs cargo itself. The fast engine starts the test programs directly, in the way that cargo would.

mod batches;
mod doctests;
mod groups;
mod libtest;
mod programs;
mod runner;
mod shared_state;
mod stack;
mod suite;
mod tracer;
mod trials;

pub use runner::CargoTestRunner;
