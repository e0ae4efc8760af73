//! What each level of write isolation provides to a sandbox.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::conventions::ToolHome;
use super::platform::AccessObserver;
use crate::system::Command;

/// What a project needs from its sandbox.
pub struct SandboxRequest<'a> {
    /// The project's folder, relative to the root.
    pub folder: &'a Path,
    /// Whether the project runs commands that polymut does not know, which may go anywhere and install anything.
    pub runs_unknown_commands: bool,
    pub tool_home: Option<ToolHome>,
}

/// A write that the sandbox did not let happen as it was asked for, so that a failure after it proves nothing.
#[derive(Clone, Debug)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux has a guard that reports writes"))]
pub enum Interference {
    /// The write to this path was denied.
    Denied(PathBuf),
    /// The write went to this path's counterpart. A process that starts now finds that counterpart by itself.
    Redirected(PathBuf),
}

/// The storage of one sandbox, and the way to start a process that is confined to it.
/// Paths are full ones, under which both polymut and the sandbox's processes find an entry.
/// Dropping a backend removes its storage.
pub(super) trait SandboxBackend: Send + Sync {
    /// Returns the sandbox's counterpart of the repository's root.
    fn tree(&self) -> &Path;

    /// Returns the folders whose changes are undone between trials.
    fn roots(&self) -> Vec<PathBuf>;

    /// Returns where the entry at `path` is stored, if the sandbox has one of its own.
    fn storage_of(&self, path: &Path) -> PathBuf;

    /// Returns the entries that this folder's storage must hold.
    fn stored_entries(&self, folder: &Path) -> Vec<PathBuf>;

    /// Returns whether the entry is as it was when the sandbox was opened. A folder's entries are not compared.
    fn is_original(&self, path: &Path) -> bool;

    /// Returns whether a folder's listing alone shows that a file is as it was when the sandbox was opened.
    fn is_listed_as_original(&self, _listed: &std::fs::DirEntry) -> bool {
        false
    }

    /// Makes the entry as it was when the sandbox was opened. A folder's entries may still differ afterwards.
    fn restore(&self, path: &Path) -> io::Result<()>;

    /// Returns a command whose process is confined to the sandbox.
    fn command(&self, program: &OsStr) -> Command;

    /// Starts an observer whose processes are confined to the sandbox too. It fails where the system has none.
    fn observe(&self) -> Result<AccessObserver>;

    /// Returns the user's file that a path in the sandbox's own folder stands for, if any.
    fn original_of(&self, counterpart: &Path) -> Option<PathBuf>;

    /// Returns the path under which processes must use a file of the user's, if its own path will not do.
    fn counterpart(&self, original: &Path) -> Option<PathBuf>;

    /// Gives the sandbox an installed environment of its own in place of this one, if it needs that to protect it.
    fn add_environment(&self, environment: &Path) -> io::Result<()>;

    /// Takes away the rights that only code with no mutant has.
    fn restrict_for_mutants(&self) -> io::Result<()>;

    /// Removes what a mutant has made outside the sandbox.
    fn remove_outside_files(&self);

    /// Returns the most serious interference since the last call.
    fn take_interference(&self) -> Option<Interference>;
}

/// Returns the folder name for a sandbox's tree. Some tests know their folder's name, and some tools cannot quote a
/// path.
pub(super) fn tree_name(root: &Path) -> String {
    let name = root.file_name().unwrap_or("root".as_ref()).to_string_lossy();
    name.replace(|letter: char| !letter.is_ascii_alphanumeric() && !"-_".contains(letter), "_")
}
