//! Results in, one format out.

mod diff;
mod finding;
mod format;
mod github;
mod gitlab;
pub mod json;
mod junit;
mod markdown;
mod ranking;
mod rules;
mod sarif;
mod sonar;
mod standing;
mod table;
pub mod text;
mod timings;

pub use diff::patch;
pub use finding::{detail, finding, printable};
pub use format::Format;
pub use timings::timings;
