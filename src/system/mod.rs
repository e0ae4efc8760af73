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
mod yard;

pub use channel::{Channel, Guest, Silence};
pub use copy::copy_with_times;
pub use digest::{Digester, LARGEST_TEXT, digest};
pub use git::{head_commit, repository_name, tracked, tracked_but_ignored};
pub use history::{ChangedFile, OldFile, changes_since};
pub use mirror::Folder;
pub use os::{SHELL, TEMPORARY_VARIABLES, give_line, link_program, lock_folder, log_files, program, replace_process};
pub use process::{Ending, Finished, Limits, run, run_in_turn, stdout_of};
pub use sandbox::{FolderRule, Sandbox};
pub use snapshot::Snapshot;
pub use supervised::Supervised;
pub use yard::Yard;

/// A path as reports and guests have it.
pub fn with_slashes(path: &std::path::Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
