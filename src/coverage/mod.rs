//! Imports other tools' coverage files: parses them, finds the sources that they mean, and detects stale data.

mod formats;
mod freshness;
mod paths;

pub use formats::{Record, read};
pub use freshness::misfit;
pub use paths::{Match, Sources};
