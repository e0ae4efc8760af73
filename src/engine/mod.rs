//! The two ways to judge a mutant. `plain` defines the truth, and `fast` must give the same verdicts.

mod diagnosis;
mod fast;
mod plain;
mod plan;
mod reliability;
mod timeouts;

pub use fast::{FastEngine, Judgement};
pub use plain::{OverlayFailure, PlainEngine, Proof};
pub use reliability::Reliability;
pub use timeouts::Timeouts;
