//! What happens to verdicts once they exist: gates, comparison with a baseline, merging, triage, the value of each
//! test, and the files that a run leaves behind.

mod baseline_report;
pub mod coverage;
mod coverage_fit;
mod gates;
mod ids;
mod imported_coverage;
mod lookup;
mod merge;
pub mod output;
mod repositories;
mod review;
mod survivors;
mod test_value;
pub mod triage;
mod unjudged;

pub use gates::{GateOptions, RequestedGates};
pub use ids::resolve_ids;
pub use imported_coverage::ImportedCoverage;
pub use lookup::{file_of_mutant, find_mutant};
pub use merge::merge_shards;
pub use repositories::read_for_comparison;
pub use review::{ExclusionReview, ReviewedChange};
pub use survivors::SurvivorFilter;
pub use test_value::test_values_of;
pub use unjudged::unjudged_by_verdicts;
