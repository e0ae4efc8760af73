//! A run from end to end: discover the projects, scope their mutants, schedule the trials, gather the results.

mod board;
mod collect;
mod command_only;
mod discover;
mod gather;
mod listing;
mod observer;
mod sample;
mod schedule;
mod scope;
mod verify;
mod worker;

pub use collect::{Collected, collect};
pub use discover::{Discovered, Languages, ProjectRule, UnknownProject, discover};
pub use gather::judge;
pub use observer::Observer;
pub use sample::Sample;
pub use schedule::Options;
pub use scope::{Scope, Target};
