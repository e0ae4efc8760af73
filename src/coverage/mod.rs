//! Imports other tools' coverage files: parses them, finds the sources that they mean, and detects stale data.

mod formats;
mod freshness;
mod paths;

pub use formats::{CoverageRecord, read, stated_time};
pub use freshness::staleness;
pub use paths::{PathMatch, SourceIndex};
