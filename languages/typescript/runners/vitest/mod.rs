//! Runs vitest, on both engines. On the fast one, the [`driver`] is vitest's main process, and its workers stay alive.

mod driver;
mod guest_files;
mod own_command;
mod runner;

pub use runner::VitestRunner;
