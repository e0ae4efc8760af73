//! A run from end to end: discover the projects, scope their mutants, schedule the trials, gather the results.

mod board;
mod collect;
mod command_only;
mod compare;
mod conduct;
mod decide;
mod discover;
mod gather;
mod grounds;
mod inventory;
mod lines;
mod listing;
mod merge;
mod merge_base;
mod observer;
mod sample;
mod schedule;
mod scope;
mod selection;
mod shard;
mod since;
mod test_changes;
mod verify;
mod worker;

pub use collect::{Collected, FileFilter, collect};
pub use compare::compare;
pub use conduct::{Request, judge};
pub use discover::{Discovered, Languages, ProjectRule, UnknownProject, discover};
pub use merge::merge;
pub use observer::{Observer, Pass};
pub use sample::Sample;
pub use schedule::Options;
pub use scope::{Scope, Target};
pub use shard::Shard;
pub use since::Since;
