//! Runs vitest, on both engines.
//!
//! On the fast engine, a *driver* is vitest's main process, and a *worker* is one of the processes or threads in which
//! it runs tests. A worker stays alive, and runs one whole test file at a time with the project's modules reloaded.
//! [`tracer`] and [`trials`] both run files through a [`session`], which owns the [`driver`].
//! Files that share a process under the project's own command run as a *sequence*, with no reset in between.
//! Where more than a worker can notice a mutant, its survival is left to the suite's [`own_command`].

mod baseline;
mod driver;
mod guest_files;
mod own_command;
mod protocol;
mod runner;
mod session;
mod tracer;
mod trials;

pub use runner::VitestRunner;
