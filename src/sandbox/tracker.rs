//! Finds what processes have changed in a sandbox, and undoes it. The cost follows the changes, not the sandbox's size.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, Permissions};
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, bail};

use super::backend::SandboxBackend;
use crate::system::{self, FileStamp, WriteWatch};

/// Restoring a folder can reveal changes in it, so it takes more than one round.
const MAX_ROUNDS: usize = 100;

/// What must be at a path in place of the original.
enum PinnedEntry {
    /// A file from [`ChangeTracker::write`], with its mode.
    Written(Arc<[u8]>, Permissions),
    /// A file that a build made, with the path of a copy of it.
    Built(PathBuf),
    Link(PathBuf),
    /// A folder that a build made, whose entries have pins too.
    Folder,
    /// A socket, or a folder in which nothing is tracked.
    Untracked,
    Removed,
}

/// Tracks the changes in one sandbox.
pub(super) struct ChangeTracker {
    backend: Arc<dyn SandboxBackend>,
    /// Whether this folder is a tool's own, so that what it holds stays.
    is_scratch: Box<dyn Fn(&Path) -> bool + Send>,
    /// The folder for the copies of built files.
    copies: PathBuf,
    /// Each pin, with the stamp that its file had when it was last put in place.
    pins: BTreeMap<PathBuf, (PinnedEntry, Option<FileStamp>)>,
    /// The paths to examine besides those that the watch reports.
    suspects: BTreeSet<PathBuf>,
    /// The suspects that have not been examined, since they lie in a changed folder.
    inside_changes: BTreeSet<PathBuf>,
    watch: WriteWatch,
}

impl ChangeTracker {
    /// Makes a tracker that examines the whole sandbox the first time, and only what was written after that.
    pub fn new(
        backend: Arc<dyn SandboxBackend>,
        is_scratch: Box<dyn Fn(&Path) -> bool + Send>,
        copies: PathBuf,
    ) -> Self {
        let suspects = backend.roots().into_iter().collect();
        let (pins, inside_changes) = Default::default();
        Self { backend, is_scratch, copies, pins, suspects, inside_changes, watch: WriteWatch::new() }
    }

    /// Puts a file in place, and puts it back there whenever a process changes it. An equal file is not touched.
    pub fn write(&mut self, path: &Path, content: &[u8], mode: Permissions) -> Result<()> {
        let has_mode = path.symlink_metadata().is_ok_and(|it| it.is_file() && it.permissions() == mode);
        let is_equal = has_mode && fs::read(path).is_ok_and(|present| present == content);
        self.pins.insert(path.to_owned(), (PinnedEntry::Written(content.into(), mode), stamp_of(path)));
        if is_equal { Ok(()) } else { self.restore(path) }
    }

    /// Returns whether [`Self::write`] has put a file at this path.
    pub fn has_written(&self, path: &Path) -> bool {
        matches!(self.pins.get(path), Some((PinnedEntry::Written(..), _)))
    }

    /// Makes the present state of the changed paths that `is_kept` accepts the one that [`Self::undo`] returns to.
    /// What happens later in a new folder is undone too if that has at most `most_tracked_entries`.
    pub fn keep(&mut self, most_tracked_entries: usize, is_kept: impl Fn(&Path) -> bool) -> Result<()> {
        let mut others = Vec::new();
        // The entries of a folder show as changes once the folder has a pin.
        for _ in 0..MAX_ROUNDS {
            for path in self.changes() {
                if self.has_written(&path) || !is_kept(&path) {
                    others.push(path);
                    continue;
                }
                let pin = self
                    .pin_for(&path, most_tracked_entries)
                    .with_context(|| format!("cannot keep {}", path.display()))?;
                self.suspects.extend(matches!(pin, PinnedEntry::Folder).then(|| path.clone()));
                self.pins.insert(path.clone(), (pin, stamp_of(&path)));
            }
            if self.suspects.is_empty() {
                break;
            }
        }
        self.suspects.extend(others);
        Ok(())
    }

    fn pin_for(&self, path: &Path, most_tracked_entries: usize) -> io::Result<PinnedEntry> {
        let entries = || ignore::WalkBuilder::new(path).standard_filters(false).build();
        Ok(match fs::symlink_metadata(path) {
            Err(_) => PinnedEntry::Removed,
            Ok(present) if present.is_symlink() => PinnedEntry::Link(fs::read_link(path)?),
            Ok(present) if present.is_file() => {
                let copy = self.copies.join(system::digest(path.as_os_str().as_encoded_bytes()));
                system::remove_all(&copy)?;
                system::copy_with_times(path, &copy)?;
                PinnedEntry::Built(copy)
            }
            Ok(present) if present.is_dir() && entries().nth(most_tracked_entries).is_none() => PinnedEntry::Folder,
            Ok(_) => PinnedEntry::Untracked,
        })
    }

    /// Returns the paths that [`Self::undo`] would restore. None lies below another.
    pub fn peek_changes(&mut self) -> Vec<PathBuf> {
        let changes = self.changes();
        self.suspects.extend(changes.iter().cloned());
        changes
    }

    /// Undoes every change.
    pub fn undo(&mut self) -> Result<()> {
        for _ in 0..MAX_ROUNDS {
            let changes = self.changes();
            if changes.is_empty() {
                self.inside_changes.clear();
                return Ok(());
            }
            for path in changes {
                self.restore(&path)?;
                self.suspects.extend(self.pins_below(&path));
                self.suspects.insert(path);
            }
            // A folder of which only the mode had changed still holds what was changed in it.
            let (inside, roots) = (std::mem::take(&mut self.inside_changes), self.backend.roots());
            let is_below_folders = |path: &PathBuf| {
                let mut above = path.ancestors().skip(1).take_while(|it| roots.iter().any(|root| it.starts_with(root)));
                above.all(|it| it.symlink_metadata().is_ok_and(|it| it.is_dir()))
            };
            let reachable: BTreeSet<PathBuf>;
            (reachable, self.inside_changes) = inside.into_iter().partition(is_below_folders);
            self.suspects.extend(reachable);
        }
        bail!("a process keeps writing in the sandbox")
    }

    /// Returns the paths that are not as they must be. None lies below another.
    fn changes(&mut self) -> Vec<PathBuf> {
        let mut suspects = std::mem::take(&mut self.suspects);
        suspects.extend(self.watch.take_writes().unwrap_or_else(|| self.backend.roots().into_iter().collect()));
        if !suspects.is_empty() {
            // No watch reports the removal of a root while it is some process's working directory.
            suspects.extend(self.backend.roots());
        }
        let mut changes: Vec<PathBuf> = Vec::new();
        // A folder sorts before its entries, so no path is examined through a link that has taken a folder's place.
        while let Some(path) = suspects.pop_first() {
            let is_tracked = |folder: &Path| matches!(self.pins.get(folder), None | Some((PinnedEntry::Folder, _)));
            if changes.last().is_some_and(|changed| path.starts_with(changed)) {
                self.inside_changes.insert(path);
                continue;
            }
            if !path.ancestors().skip(1).all(is_tracked) && !self.has_written(&path) {
                continue;
            }
            let stored = self.backend.storage_of(&path);
            let is_folder = stored.symlink_metadata().is_ok_and(|it| it.is_dir());
            let is_as_expected = match self.pins.get(&path) {
                Some((PinnedEntry::Folder, _)) => is_folder,
                Some((PinnedEntry::Untracked, _)) => {
                    path.symlink_metadata().is_ok_and(|it| !it.is_symlink() && !it.is_file())
                }
                Some((_, stamp)) => stamp_of(&path) == *stamp,
                None if is_folder && (self.is_scratch)(&path) => continue,
                None => self.backend.is_original(&path),
            };
            if !is_as_expected {
                changes.push(path);
            } else if is_folder && is_tracked(&path) && self.start_watching(&path, &stored) {
                suspects.extend(self.suspects_in(&path, &stored));
            }
        }
        changes
    }

    /// Returns the entries that a folder has or must have, without those that its listing shows to be unchanged.
    fn suspects_in(&self, folder: &Path, stored: &Path) -> Vec<PathBuf> {
        let mut suspects: HashSet<PathBuf> = self.backend.stored_entries(folder).into_iter().collect();
        for listed in fs::read_dir(stored).into_iter().flatten().flatten() {
            let path = folder.join(listed.file_name());
            _ = if self.backend.is_listed_as_original(&listed) {
                suspects.remove(&path)
            } else {
                suspects.insert(path)
            };
        }
        suspects.into_iter().chain(self.pins_below(folder)).collect()
    }

    fn pins_below(&self, folder: &Path) -> Vec<PathBuf> {
        let later = self.pins.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded)).map(|(path, _)| path);
        later.take_while(|path| path.starts_with(folder)).cloned().collect()
    }

    /// Returns false if the folder is watched already, so that nothing in it can have changed unnoticed.
    fn start_watching(&mut self, folder: &Path, stored: &Path) -> bool {
        // An overlay's upper folder tells of new entries, and only the merged one of writes to them.
        let is_new = self.watch.add(folder, folder);
        stored != folder && self.watch.add(stored, folder) || is_new
    }

    fn restore(&mut self, path: &Path) -> Result<()> {
        self.try_to_restore(path).with_context(|| format!("cannot write {}", path.display()))
    }

    fn try_to_restore(&mut self, path: &Path) -> io::Result<()> {
        let Some((pin, stamp)) = self.pins.get_mut(path) else { return self.backend.restore(path) };
        system::remove_all(path)?;
        match pin {
            PinnedEntry::Written(content, mode) => {
                fs::create_dir_all(path.with_file_name(""))?;
                fs::write(path, content)?;
                mark_as_new(path)?;
                fs::set_permissions(path, mode.clone())?;
            }
            PinnedEntry::Built(copy) => fs::copy(copy, path).and_then(|_| mark_as_new(path))?,
            PinnedEntry::Link(target) => {
                system::symlink(target, path, path.with_file_name("").join(&*target).is_dir())?
            }
            PinnedEntry::Removed => {}
            PinnedEntry::Folder => fs::create_dir(path)?,
            PinnedEntry::Untracked => {
                self.pins.remove(path);
                return self.backend.restore(path);
            }
        }
        *stamp = stamp_of(path);
        Ok(())
    }
}

/// Returns the stamp of the entry at a path without following a link, or `None` if there is no entry.
pub(super) fn stamp_of(path: &Path) -> Option<FileStamp> {
    fs::symlink_metadata(path).ok().map(|metadata| system::stamp(&metadata))
}

/// Gives a file the present time, since build tools go by that. The kernel's own clock for files is coarse,
/// so a file written just after a build could seem no newer than it.
pub(super) fn mark_as_new(file: &Path) -> io::Result<()> {
    filetime::set_file_mtime(file, SystemTime::now().into())
}
