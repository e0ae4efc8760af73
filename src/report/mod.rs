//! Results in, one format out.

mod diff;
mod finding;
pub mod json;
mod table;
pub mod text;
mod timings;

pub use diff::patch;
pub use finding::{detail, finding, printable};
pub use timings::timings;
