//! Throwaway repositories, and the laws that every run in one must keep.

mod background;
pub mod history;
mod repo;
mod run;
pub mod samples;
pub mod sources;

pub use background::wait_until;
pub use repo::{Repo, tools};
pub use run::{Mutant, Run};
