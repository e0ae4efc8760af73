//! Runs vitest, on both engines.
//!
//! On the fast engine, a *driver* is vitest's main process, and a *worker* is one of the processes or threads in which
//! it runs tests. A worker stays alive, and runs one whole test file at a time with the project's modules reloaded.
//! [`tracer`] and [`trials`] both run files through a [`session`], which owns the [`driver`].

mod driver;
mod guest_files;
mod protocol;
mod runner;
mod session;
mod tracer;
mod trials;

pub use runner::VitestRunner;
