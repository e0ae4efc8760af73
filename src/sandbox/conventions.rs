//! What sandboxes need to know about the languages' tools.

use std::path::{Path, PathBuf};

/// A folder that belongs to a tool, and not to the user's own code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolFolder {
    /// A tool's output or cache. A sandbox starts without it, and keeps what the tool puts there.
    Scratch,
    /// Installed software, such as a virtual environment. It is neither listed nor part of the snapshot.
    Installed,
    /// A folder of installed packages, some of which may be links to a workspace's own members.
    Packages,
}

/// What all languages together know about their tools' folders.
pub trait Conventions: Send + Sync {
    /// Classifies a folder by its full path, in the user's tree or in a sandbox. `None` for an ordinary one.
    fn folder(&self, path: &Path) -> Option<ToolFolder>;

    /// Describes what ties an installed environment to its path. Returns `None` if no language knows this kind of
    /// folder.
    fn environment(&self, folder: &Path) -> Option<InstalledEnvironment>;

    /// Returns the package managers' download caches, relative to the home folder.
    fn download_caches(&self) -> Vec<&'static str>;
}

/// An installed environment, such as a virtual environment, described by what must change in a copy of it.
#[derive(Default)]
pub struct InstalledEnvironment {
    /// The files that may hold absolute paths. They need not exist, and their folders must not be links in a copy.
    pub files_with_paths: Vec<PathBuf>,
    /// The checkouts that it uses in place, as editable installs do.
    pub checkouts: Vec<PathBuf>,
}

/// The folder in which a build tool keeps its downloads. Builds and baselines with no mutant use the real one.
#[derive(Clone, Debug)]
pub struct ToolHome {
    /// The variable that tells the tool where it is.
    pub variable: &'static str,
    pub folder: PathBuf,
    /// The extension of the files with which the tool installs a project there. No mutant may write one.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux can deny such a write"))]
    pub package_extension: Option<&'static str>,
}
