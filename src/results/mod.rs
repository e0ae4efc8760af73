//! What happens to verdicts once they exist: gates, comparison with a baseline, merging, triage, the value of each
//! test, and the files that a run leaves behind.

mod added_exclusions;
mod baseline_report;
pub mod coverage;
mod gates;
mod ids;
mod imported_coverage;
mod lookup;
mod merge;
pub mod output;
mod repositories;
mod survivors;
mod test_value;
pub mod triage;

pub use added_exclusions::ExclusionReview;
pub use gates::{GateOptions, RequestedGates};
pub use ids::resolve_ids;
pub use imported_coverage::ImportedCoverage;
pub use lookup::{file_of_mutant, find_mutant};
pub use merge::merge_shards;
pub use repositories::read_for_comparison;
pub use survivors::SurvivorFilter;
pub use test_value::test_values_of;
