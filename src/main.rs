//! polymut plants small faults in a repository's code and sees whether its tests notice.

// The print macros panic when a stream is closed or full. `cli::streams` has the replacements.
#![deny(clippy::print_stderr, clippy::print_stdout)]

mod adapter;
mod cache;
mod changes;
mod cli;
mod config;
mod coverage;
mod debug;
mod discovery;
mod engine;
#[cfg(test)]
mod expected;
mod model;
mod mutate;
mod pipeline;
mod report;
mod results;
mod reuse;
mod sandbox;
mod scheduler;
mod select;
mod system;

#[path = "../languages/java/mod.rs"]
mod java;

#[path = "../languages/python/mod.rs"]
mod python;

#[path = "../languages/rust/mod.rs"]
mod rust;

#[path = "../languages/typescript/mod.rs"]
mod typescript;

fn main() -> std::process::ExitCode {
    cli::main(&[&rust::Rust, &python::Python, &typescript::TypeScript, &java::Java])
}
