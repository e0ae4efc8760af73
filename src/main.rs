//! polymut plants small faults in a repository's code and sees whether its tests notice.
#![allow(dead_code, unused_imports)]

mod language;
mod model;
mod mutate;
mod system;

#[path = "../languages/java/mod.rs"]
mod java;
#[path = "../languages/python/mod.rs"]
mod python;
#[path = "../languages/rust/mod.rs"]
mod rust;
#[path = "../languages/typescript/mod.rs"]
mod typescript;

fn main() {}
