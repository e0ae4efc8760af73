//! Runs `node --test`, on both engines. On the fast one each file that reaches a mutant runs in a process of its own,
//! started as Node's runner would start it.

mod driver;
mod guest_files;
mod runner;

pub use runner::NodeTestRunner;
