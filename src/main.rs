//! polymut plants small faults in a repository's code and sees whether its tests notice.
#![allow(dead_code, unused_imports)]

mod cli;
mod engine;
mod language;
mod model;
mod mutate;
mod report;
mod run;
mod store;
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
    let languages = [rust::LANGUAGE, python::LANGUAGE, typescript::LANGUAGE, java::LANGUAGE];
    cli::main(languages.into_iter().flatten().collect::<Vec<_>>().leak())
}
