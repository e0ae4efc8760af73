//! `polymut mcp`: the loop from survivor to test, for a coding agent. None of its tools can exclude a mutant.

mod child_run;
mod requests;
mod server;

pub use server::execute;
