//! polymut plants small faults in a repository's code and sees whether its tests notice.

// The print macros panic when a stream is closed or full. `cli::streams` has the replacements.
#![deny(clippy::print_stderr, clippy::print_stdout)]

mod adapter;
mod cli;
mod coverage;
mod engine;
#[cfg(test)]
mod expected;
mod model;
mod mutate;
mod report;
mod run;
mod sandbox;
mod store;
mod system;
mod triage;

#[path = "../languages/java/mod.rs"]
mod java;

#[path = "../languages/python/mod.rs"]
mod python;

#[path = "../languages/rust/mod.rs"]
mod rust;

// #[path = "../languages/typescript/mod.rs"]
// mod typescript;

fn main() -> std::process::ExitCode {
    cli::main(&[
        &rust::Rust,
        //
        &python::Python,
        //
        // &typescript::TypeScript,
        //
        &java::Java,
    ])
}
