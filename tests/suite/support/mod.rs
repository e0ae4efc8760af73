//! Throwaway repositories, and the laws that every run in one must keep.

mod repo;
mod run;

pub use repo::{Repo, tools};
pub use run::{Mutant, Run};
