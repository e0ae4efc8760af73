//! Other tools' coverage files: their figures, the sources that they mean, and whether they still fit those. Pure.

mod formats;
mod freshness;
mod paths;

pub use formats::{Record, read};
pub use freshness::misfit;
pub use paths::{Match, Sources};
