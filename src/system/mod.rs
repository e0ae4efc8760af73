//! Processes, limits, signals and sandboxes: the only code that spawns or depends on the operating system.

mod channel;
mod copy;
mod digest;
mod git;
mod history;
mod mirror;
mod os;
mod output;
mod process;
mod sandbox;
mod snapshot;
mod supervised;
pub mod warden;
mod watch;
mod yard;

pub use channel::{Channel, Guest, Silence};
pub use copy::copy_with_times;
pub use digest::{Digester, LARGEST_TEXT, digest};
pub use git::{head_commit, repository_name, tracked, tracked_but_ignored};
pub use history::{ChangedFile, OldFile, changes_since};
pub use mirror::Folder;
pub use os::{log_files, replace_process, shell, symlink};
pub use process::{Ending, Finished, Limits, run, stdout_of};
pub use sandbox::{FolderRule, Sandbox};
pub use snapshot::Snapshot;
pub use supervised::Supervised;
pub use yard::Yard;
