//! What all sandboxes of one run have in common.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};

use super::backend::SandboxRequest;
use super::conventions::Conventions;
use super::level::Level;
use super::level_choice::ChosenLevel;
use super::platform;
use super::pool::SandboxPool;

/// The variable that lists the folders outside the repository which tests may really write to.
pub const WRITABLE_VARIABLE: &str = "POLYMUT_WRITABLE";

/// A run's level of write isolation, with the places that it protects and those that it leaves open.
pub struct WriteIsolation {
    pub(super) chosen: ChosenLevel,
    pub pool: SandboxPool,
    /// The user's tree.
    pub(super) root: PathBuf,
    pub(super) conventions: Box<dyn Conventions>,
    /// The folders that [`WRITABLE_VARIABLE`] names.
    pub(super) writable: Vec<PathBuf>,
    /// The package managers' download caches that exist.
    pub(super) caches: Vec<PathBuf>,
    #[cfg(target_os = "linux")]
    pub(super) platform: platform::SharedWriteState,
    folders_made: AtomicUsize,
}

impl WriteIsolation {
    /// Sets up write isolation for a run. The process must already have entered the chosen level.
    pub fn new(chosen: ChosenLevel, root: &Path, pool: SandboxPool, conventions: Box<dyn Conventions>) -> Result<Self> {
        let level = chosen.level;
        let isolation = Self {
            chosen,
            root: root.to_owned(),
            caches: conventions.download_caches().into_iter().filter_map(in_home).collect(),
            conventions,
            writable: writable_folders(root)?,
            #[cfg(target_os = "linux")]
            platform: platform::SharedWriteState::new(level, root),
            folders_made: AtomicUsize::new(0),
            pool,
        };
        if level == Level::Overlay {
            platform::mount_memory(&isolation.pool.mounts_folder()).context("cannot mount a folder for sandboxes")?;
        }
        Ok(isolation)
    }

    /// Returns the download caches that a sandbox shares with the user.
    pub(super) fn caches_for(&self, request: &SandboxRequest) -> BTreeSet<PathBuf> {
        let own = request.tool_home.iter().filter_map(|tool| dunce::canonicalize(&tool.folder).ok());
        let is_apart = |cache: &PathBuf| {
            !cache.starts_with(&self.root) && !self.root.starts_with(cache) && !self.pool.folder().starts_with(cache)
        };
        own.chain(self.caches.iter().cloned()).filter(is_apart).collect()
    }

    /// Makes a folder that is removed when the run ends.
    pub(super) fn new_folder(&self) -> io::Result<PathBuf> {
        self.new_folder_in(self.pool.run_folder())
    }

    /// Makes a folder for a snapshot. At the overlay level it lies in memory, which no run can leave behind.
    pub(super) fn new_snapshot_folder(&self, level: Level) -> io::Result<PathBuf> {
        if level == Level::Overlay { self.new_folder_in(&self.pool.mounts_folder()) } else { self.new_folder() }
    }

    /// Makes a folder with a new name in `parent`.
    pub(super) fn new_folder_in(&self, parent: &Path) -> io::Result<PathBuf> {
        let folder = parent.join(self.folders_made.fetch_add(1, Ordering::Relaxed).to_string());
        fs::create_dir_all(&folder).map(|()| folder)
    }
}

/// Returns the real folder for a path in the home folder, which the XDG variables may have moved.
fn in_home(relative: &str) -> Option<PathBuf> {
    let moved = [(".cache/", "XDG_CACHE_HOME"), (".local/share/", "XDG_DATA_HOME")].into_iter().find_map(
        |(usual, variable)| {
            Some(
                Path::new(&std::env::var_os(variable).filter(|it| !it.is_empty())?).join(relative.strip_prefix(usual)?),
            )
        },
    );
    dunce::canonicalize(moved.or_else(|| Some(std::env::home_dir()?.join(relative)))?).ok()
}

fn writable_folders(root: &Path) -> Result<Vec<PathBuf>> {
    let listed = std::env::var_os(WRITABLE_VARIABLE).unwrap_or_default();
    let resolve = |folder: PathBuf| {
        let shown = folder.display();
        let resolved = dunce::canonicalize(&folder)
            .with_context(|| format!("{WRITABLE_VARIABLE} names {shown}. Make that folder, or take it off the list"))?;
        ensure!(
            !resolved.starts_with(root),
            "{WRITABLE_VARIABLE} names {shown}, which is in the repository. Tests can write there in their sandbox, \
             so take it off the list."
        );
        Ok(resolved)
    };
    std::env::split_paths(&listed).filter(|folder| !folder.as_os_str().is_empty()).map(resolve).collect()
}
