//! The command line: arguments, printing and exit codes, with one file for each command.

// It comes first so that the modules below can use `errln!`.
#[macro_use]
mod streams;

mod arguments;
mod commands;
mod entry;
mod error;
mod exit;
#[cfg(test)]
mod manual;
mod outputs;
mod progress;

pub use entry::main;
