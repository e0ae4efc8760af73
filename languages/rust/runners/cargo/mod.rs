//! `cargo test`, doctests included.
//!
//! The plain engine runs cargo itself. The fast engine starts the test programs directly, in the way that cargo would.

mod batches;
mod doctests;
mod enclosing;
mod groups;
mod libtest;
mod outcomes;
mod programs;
mod runner;
mod shared_state;
mod stack;
mod suite;
mod tracer;
mod trials;
mod unswitched;

pub use enclosing::EnclosingSuite;
pub use runner::CargoTestRunner;
