//! Results in, one format out.

pub mod brief;
mod diff;
mod exclusions;
mod finding;
pub mod fleet;
mod format;
mod github;
mod gitlab;
pub mod json;
mod junit;
mod markdown;
pub mod page;
mod patterns;
mod ranking;
mod recognition;
mod rules;
mod sarif;
mod sonar;
mod standing;
mod table;
#[cfg(test)]
mod tests;
pub mod text;
mod timings;
pub mod worth;

pub use diff::patch;
pub use finding::{detail, finding, printable, surroundings};
pub use format::Format;
pub use recognition::is_own_output;
pub use timings::timings;
