//! Chooses which of the mutants in scope are judged, and in what order: samples, shards, budgets and rechecks.

mod budget;
mod position;
mod recheck;
mod sample;
mod shard;
mod shard_argument;
pub mod verification;

pub use budget::{Budget, after_first_gap, ranks};
pub use position::{MutantPosition, by_project};
pub use recheck::SurvivorRecheck;
pub use sample::SampleSize;
pub use shard::{ProjectLoad, Shard};
pub use shard_argument::parse_shard;
