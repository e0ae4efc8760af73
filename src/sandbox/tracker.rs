//! Finds what processes have changed in a sandbox, and undoes it. The cost follows the changes, not the sandbox's size.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, bail};

use super::backend::Backend;
use crate::system::{self, Stamp, WriteWatch};

/// Restoring a folder can reveal changes in it, so it takes more than one round.
const MOST_ROUNDS: usize = 100;

/// What must be at a path in place of the original.
enum Pin {
    /// A file from [`Tracker::write`].
    Written(Arc<[u8]>),
    /// A file that a build made, with the path of a copy of it.
    Built(PathBuf),
    Link(PathBuf),
    /// A folder that a build made. What happens in it is not tracked.
    Folder,
    Removed,
}

pub(super) struct Tracker {
    backend: Arc<dyn Backend>,
    /// Whether this folder is a tool's own, so that what it holds stays.
    is_scratch: Box<dyn Fn(&Path) -> bool + Send>,
    /// The folder for the copies of built files.
    copies: PathBuf,
    /// Each pin, with the stamp that its file had when it was last put in place.
    pins: BTreeMap<PathBuf, (Pin, Option<Stamp>)>,
    /// The paths to examine besides those that the watch reports.
    suspects: BTreeSet<PathBuf>,
    watch: WriteWatch,
}

impl Tracker {
    pub fn new(backend: Arc<dyn Backend>, is_scratch: Box<dyn Fn(&Path) -> bool + Send>, copies: PathBuf) -> Self {
        let suspects = backend.roots().into_iter().collect();
        Self { backend, is_scratch, copies, pins: BTreeMap::new(), suspects, watch: WriteWatch::new() }
    }

    /// Puts a file in place, and puts it back there whenever a process changes it. An equal file is not touched.
    pub fn write(&mut self, path: &Path, content: &[u8]) -> Result<()> {
        let is_equal = !path.is_symlink() && fs::read(path).is_ok_and(|present| present == content);
        self.pins.insert(path.to_owned(), (Pin::Written(content.into()), stamp_of(path)));
        if is_equal { Ok(()) } else { self.restore(path) }
    }

    /// Whether [`Self::write`] has put a file at this path.
    pub fn has_written(&self, path: &Path) -> bool {
        matches!(self.pins.get(path), Some((Pin::Written(_), _)))
    }

    /// Makes the present state of the changed paths that `is_kept` accepts the one that [`Self::undo`] returns to.
    pub fn keep(&mut self, is_kept: impl Fn(&Path) -> bool) -> Result<()> {
        for path in self.changes() {
            if self.has_written(&path) || !is_kept(&path) {
                self.suspects.insert(path);
                continue;
            }
            let pin = match fs::symlink_metadata(&path) {
                Err(_) => Pin::Removed,
                Ok(present) if present.is_symlink() => Pin::Link(fs::read_link(&path)?),
                Ok(present) if present.is_file() => {
                    let copy = self.copies.join(system::digest(path.as_os_str().as_encoded_bytes()));
                    system::remove_all(&copy)?;
                    system::copy_with_times(&path, &copy).with_context(|| format!("cannot copy {}", path.display()))?;
                    Pin::Built(copy)
                }
                Ok(_) => Pin::Folder,
            };
            self.pins.insert(path.clone(), (pin, stamp_of(&path)));
        }
        Ok(())
    }

    /// Undoes every change.
    pub fn undo(&mut self) -> Result<()> {
        for _ in 0..MOST_ROUNDS {
            let changes = self.changes();
            if changes.is_empty() {
                return Ok(());
            }
            for path in changes {
                self.restore(&path)?;
                let below = self.pins.range::<Path, _>((Bound::Excluded(&*path), Bound::Unbounded));
                self.suspects.extend(below.map(|(pinned, _)| pinned).take_while(|it| it.starts_with(&path)).cloned());
                self.suspects.insert(path);
            }
        }
        bail!("a process keeps writing in the sandbox")
    }

    /// The paths that are not as they must be. None lies below another.
    fn changes(&mut self) -> Vec<PathBuf> {
        let mut suspects = std::mem::take(&mut self.suspects);
        suspects.extend(self.watch.take_writes().unwrap_or_else(|| self.backend.roots().into_iter().collect()));
        let mut changes: Vec<PathBuf> = Vec::new();
        // A folder sorts before its entries, so no path is examined through a link that has taken a folder's place.
        while let Some(path) = suspects.pop_first() {
            let is_untracked =
                |folder: &Path| matches!(self.pins.get(folder), Some((pin, _)) if !matches!(pin, Pin::Written(_)));
            if changes.last().is_some_and(|changed| path.starts_with(changed))
                || path.ancestors().skip(1).any(is_untracked) && !self.has_written(&path)
            {
                continue;
            }
            if let Some((pin, stamp)) = self.pins.get(&path) {
                let holds = match pin {
                    Pin::Folder => path.symlink_metadata().is_ok_and(|it| !it.is_symlink() && !it.is_file()),
                    _ => stamp_of(&path) == *stamp,
                };
                changes.extend((!holds).then_some(path));
                continue;
            }
            let stored = self.backend.storage_of(&path);
            let is_folder = stored.symlink_metadata().is_ok_and(|it| it.is_dir());
            if is_folder && (self.is_scratch)(&path) {
                continue;
            }
            if !self.backend.is_original(&path) {
                changes.push(path);
            } else if is_folder && self.start_watching(&path, &stored) {
                let present = fs::read_dir(&stored).into_iter().flatten().flatten();
                suspects.extend(present.map(|entry| path.join(entry.file_name())));
                suspects.extend(self.backend.stored_entries(&path));
            }
        }
        changes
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
        let permissions = fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|present| present.permissions());
        system::remove_all(path)?;
        match pin {
            Pin::Written(content) => {
                fs::create_dir_all(path.with_file_name(""))?;
                fs::write(path, content)?;
                mark_as_new(path)?;
                permissions.map_or(Ok(()), |permissions| fs::set_permissions(path, permissions))?;
            }
            Pin::Built(copy) => fs::copy(copy, path).and_then(|_| mark_as_new(path))?,
            Pin::Link(target) => system::symlink(target, path, path.with_file_name("").join(&*target).is_dir())?,
            Pin::Removed => {}
            Pin::Folder => {
                self.pins.remove(path);
                return self.backend.restore(path);
            }
        }
        *stamp = stamp_of(path);
        Ok(())
    }
}

pub(super) fn stamp_of(path: &Path) -> Option<Stamp> {
    fs::symlink_metadata(path).ok().map(|metadata| system::stamp(&metadata))
}

/// Gives a file the present time, since build tools go by that. The kernel's own clock for files is coarse,
/// so a file written just after a build could seem no newer than it.
pub(super) fn mark_as_new(file: &Path) -> io::Result<()> {
    filetime::set_file_mtime(file, SystemTime::now().into())
}
