//! Processes, limits, signals, git and files: the only code that spawns.

mod channel;
mod command;
mod digest;
mod files;
mod git;
mod history;
mod os;
mod output;
mod process;
mod supervised;
pub mod watchdog;

pub use channel::{Channel, ChannelError, Guest, free_port};
pub use command::{Command, Launcher};
pub use digest::{Digester, LARGEST_TEXT, digest};
pub use files::{copy_file, copy_with_times, remove_all};
pub use git::{git_folders, head_commit, repository_name, tracked, tracked_but_ignored};
pub use history::{ChangedFile, OldFile, changes_since};
pub use os::{
    SHELL, Stamp, TEMPORARY_VARIABLES, WriteWatch, exchange, give_line, is_accessible, link_program, lock_folder,
    log_files, make_accessible, private_folder, program, replace_process, stamp, symlink,
};
#[cfg(target_os = "linux")]
pub use process::run_self;
pub use process::{ExitReason, Limits, ProcessOutput, run, stdout_of};
pub use supervised::Supervised;

/// A path as reports and guests have it.
pub fn with_slashes(path: &std::path::Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
