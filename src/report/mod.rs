//! Writes a run's results in each output format, and reads `report.json` back.

pub mod brief;
pub mod comparison;
mod diff;
mod escaping;
mod exclusions;
mod finding;
mod format;
mod github;
mod gitlab;
mod group_kind;
mod groups;
pub mod json;
mod junit;
mod markdown;
mod minor;
mod neighbours;
pub mod page;
mod patterns;
mod ranking;
mod recognition;
mod rules;
mod sarif;
mod sonar;
mod summary;
mod table;
pub mod test_value;
#[cfg(test)]
mod tests;
pub mod text;
mod timings;
pub mod unjudged;
mod untested_folders;
mod wording;

pub use diff::patch;
pub use escaping::printable;
pub use finding::{detail, finding, surroundings};
pub use format::Format;
pub use recognition::is_own_output;
pub use timings::timings;
