//! Processes, limits, signals, git and files. No other code starts a process.

mod channel;
mod command;
mod command_log;
mod deadline;
mod digest;
mod files;
mod git;
mod git_diff;
mod os;
mod output;
mod process;
mod supervised;
pub mod watchdog;

pub use channel::{Channel, ChannelError, Guest, free_port};
pub use command::Command;
#[cfg(target_os = "linux")]
pub use command::Launcher;
pub use digest::{Digester, MAX_TEXT_BYTES, digest, random_digest};
pub use files::{copy_file, copy_with_times, remove_all, with_slashes};
pub use git::{git_folders, head_commit, last_commit_before, last_commit_of, repository_name_and_owner, tracked};
pub use git_diff::{ChangedFile, OldFile, changes_since};
pub use os::{
    FileStamp, OpenWatch, SHELL, TEMP_DIR_VARIABLES, WriteWatch, exchange, is_accessible, link_program, lock_folder,
    log_files, make_accessible, private_folder, program, set_shell_line, stamp, symlink,
};
#[cfg(target_os = "linux")]
pub use process::run_self;
pub use process::{ExitReason, Limits, ProcessOutput, replace_process, run, run_native, stdout_of};
pub use supervised::ChildRun;
