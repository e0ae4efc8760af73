//! The observed inputs outside the repository: which of them count, and what state they are in.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::inputs::KnownInputs;
use super::inside::FOLDER;
use super::machine::home_folder;
use super::snapshot::RepositorySnapshot;
use crate::discovery::ConfiguredProject;
use crate::sandbox::{Conventions, ToolFolder};
use crate::system::{self, digest};

/// The files and folders that describe one machine or its running processes.
const MACHINE_PATHS: &[&str] = &[
    "/dev",
    "/proc",
    "/sys",
    "/etc/gai.conf",
    "/etc/group",
    "/etc/host.conf",
    "/etc/hostname",
    "/etc/hosts",
    "/etc/inputrc",
    "/etc/ld.so.cache",
    "/etc/machine-id",
    "/etc/mtab",
    "/etc/nsswitch.conf",
    "/etc/passwd",
    "/etc/resolv.conf",
    "/etc/ssl/certs",
    "/run/NetworkManager",
    "/run/nscd",
    "/run/resolvconf",
    "/run/systemd",
    "/run/user",
    "/usr/lib/locale",
    "/usr/share/locale",
    "/var/cache",
    "/var/lib/sss",
    "/var/run",
];
/// How the names start of the files that describe terminals and git's user, and of the folders in which each running
/// JVM has a file that every other one opens.
const MACHINE_NAMES: &[&str] = &["terminfo", ".terminfo", ".inputrc", ".gitconfig", "hsperfdata_"];
/// Up to this size, reading a file is quicker than looking up its cached digest.
const SMALL_FILE_BYTES: u64 = 16 << 10;
/// A larger file that was only looked up counts by its size. No tool keeps a compiled form of such a file.
const MAX_UNOPENED_FILE_BYTES: u64 = 4 << 20;

/// Tells the paths outside the repository that can change a verdict from those that differ between equal machines.
pub(super) struct OutsideFilter<'a> {
    snapshot: &'a RepositorySnapshot,
    known: &'a KnownInputs,
    caches: Vec<PathBuf>,
    temporary: Vec<PathBuf>,
    home: Option<PathBuf>,
}

impl<'a> OutsideFilter<'a> {
    /// Makes the filter for one project on this machine.
    pub fn new(snapshot: &'a RepositorySnapshot, known: &'a KnownInputs) -> Self {
        let (home, downloads) = (home_folder(), snapshot.languages.download_caches());
        let in_home = home.iter().flat_map(|home| downloads.iter().chain(&[".cache"]).map(|cache| home.join(cache)));
        let caches = in_home.chain(std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from));
        // A CI system may check the repository and its neighbours out into a cache.
        let caches = caches.map(|it| dunce::canonicalize(&it).unwrap_or(it));
        let caches = caches.filter(|cache| cache.has_root() && !snapshot.root.starts_with(cache)).collect();
        let temporary = [std::env::temp_dir(), "/tmp".into()].iter().flat_map(dunce::canonicalize).collect();
        Self { snapshot, known, caches, temporary, home }
    }

    /// Returns whether an access to this path counts. `is_open` tells a read or a listing from a lookup.
    pub fn counts(&self, path: &Path, is_open: bool) -> bool {
        let is_machine_folder = |folder: &&str| path.starts_with(folder) && !self.snapshot.root.starts_with(folder);
        let is_directly_in = |folders: &[PathBuf]| folders.iter().any(|folder| path.parent() == Some(folder));
        let mut busy_folders = self.temporary.iter().chain(&self.home).chain([&self.snapshot.root]);
        let is_noise = MACHINE_PATHS.iter().any(is_machine_folder)
            || path.iter().any(|name| MACHINE_NAMES.iter().any(|start| name.to_string_lossy().starts_with(start)))
            || self.caches.iter().chain(&self.known.package_folders).any(|folder| path.starts_with(folder))
            || self.known.environments.iter().any(|folder| folder.starts_with(path))
            || is_directly_in(&self.known.environments)
            || !is_open && is_directly_in(&self.temporary)
            || busy_folders.any(|folder| folder.starts_with(path))
            || path.ancestors().any(|folder| is_tool_cache(folder, self.snapshot));
        !is_noise
    }

    /// Returns whether a folder belongs to one of the project's installed environments.
    pub fn is_in_environment(&self, folder: &Path) -> bool {
        self.known.environments.iter().any(|environment| folder.starts_with(environment))
    }
}

/// Returns whether a folder is a tool's cache, such as `__pycache__`. Tests may use what is in a `target` or a `build`.
fn is_tool_cache(folder: &Path, snapshot: &RepositorySnapshot) -> bool {
    folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(['.', '_']))
        && snapshot.languages.folder(folder) == Some(ToolFolder::Scratch)
}

/// The folders in which a project's processes look for programs.
pub(super) struct ProgramFolders(Vec<PathBuf>);

impl ProgramFolders {
    /// Reads `PATH` as the project's commands get it, and resolves the links in its folders.
    pub fn of(configured: &ConfiguredProject) -> Self {
        let configured = configured.project.settings.env.get("PATH").map(OsString::from);
        let value = configured.or_else(|| std::env::var_os("PATH")).unwrap_or_default();
        let folders = std::env::split_paths(&value).filter(|folder| folder.has_root());
        Self(folders.map(|folder| dunce::canonicalize(&folder).unwrap_or(folder)).collect())
    }

    /// Returns whether a folder is on the path.
    pub fn contains(&self, folder: &Path) -> bool {
        self.0.iter().any(|it| it == folder)
    }

    /// Returns the file that a search for this name starts.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let mut files = self.0.iter().map(|folder| folder.join(name));
        files.find(|file| file.is_file() && which::which(file).is_ok())
    }
}

/// Reads the state of paths outside the repository.
#[derive(Clone, Copy)]
pub(super) struct OutsideReader<'a> {
    pub snapshot: &'a RepositorySnapshot,
    /// A file that has changed since this time gets a state that matches no other, since a baseline may have read
    /// either version.
    pub unchanged_since: Option<SystemTime>,
}

impl OutsideReader<'_> {
    /// Returns the state of the entry at a path, without following a link at its end, or `None` if there is none.
    pub fn state(&self, path: &Path, is_open: bool) -> Option<String> {
        let (metadata, RepositorySnapshot { digester, secrets, .. }) = (path.symlink_metadata().ok()?, self.snapshot);
        let state = match metadata.len() {
            _ if metadata.is_dir() => Ok(FOLDER.to_owned()),
            _ if self.has_changed(&metadata) => Ok(system::random_digest()),
            _ if metadata.is_symlink() => {
                fs::read_link(path).map(|it| digester.of_content(it.as_os_str().as_encoded_bytes()))
            }
            _ if !metadata.is_file() => return None,
            ..=SMALL_FILE_BYTES => fs::read(path).map(|content| {
                let (public, is_code) = (digester.of_content(&content), self.is_code(path));
                if !is_code && secrets.is_guessable_file(path, &content) {
                    digester.made_private(&public)
                } else {
                    public
                }
            }),
            bytes if !is_open && bytes > MAX_UNOPENED_FILE_BYTES => Ok(format!("{bytes} bytes")),
            _ => digester.of_stable_file(path),
        };
        Some(state.unwrap_or_else(|_| "unreadable".to_owned()))
    }

    /// Returns the digest of the names in a folder, or `None` if the path is no folder.
    pub fn listing(&self, folder: &Path) -> Option<String> {
        let entries = fs::read_dir(folder).ok()?.flatten().filter(|it| !is_tool_cache(&it.path(), self.snapshot));
        Some(digest(format!("{:?}", BTreeSet::from_iter(entries.map(|entry| entry.file_name())))))
    }

    fn has_changed(&self, metadata: &fs::Metadata) -> bool {
        let is_during_run =
            |changed| self.unchanged_since.is_some_and(|since| (since..=SystemTime::now()).contains(&changed));
        metadata.modified().is_ok_and(is_during_run)
    }

    fn is_code(&self, path: &Path) -> bool {
        self.snapshot.languages.iter().any(|language| language.is_code(&path.to_string_lossy()))
    }
}
