//! The tests of another language, which load the project's code as a native extension.
//!
//! That language runs them, through a [`crate::adapter::HostSuite`]. This side gives it the libraries to load, turns
//! mutants on, and reads the probes after each test.

mod libraries;
mod runner;
mod tracer;
mod trials;

pub use runner::HostTestRunner;
