//! The files of a sandbox that is a copy: what each path must hold, and where it comes from.
//!
//! Where the kernel guards the sandbox, a link may stand in for a file or a whole folder until it is written to.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::tracker::{mark_as_new, stamp_of};
use super::tree::{is_gone_or_private, link_target};
use crate::system::{self, FileStamp};

/// What a path in the sandbox must hold.
#[derive(Clone, Debug)]
pub(super) enum MirrorEntry {
    Folder,
    /// A copy of the file at this path.
    Copy(PathBuf),
    /// A symbolic link that leads to another place in the sandbox, or to a device.
    Link(PathBuf),
    /// A symbolic link that stands in for a copy of the file or folder at this path.
    Placeholder(PathBuf),
}

/// The entries that a copied sandbox must hold, by which changes to it are found and undone.
pub(super) struct Mirror {
    /// Each entry by its full path. A copy has the stamp that it got when it was made.
    entries: BTreeMap<PathBuf, (MirrorEntry, Option<FileStamp>)>,
    /// The original folders that have a counterpart in the sandbox, with that counterpart.
    counterparts: Vec<(PathBuf, PathBuf)>,
    /// The folders of installed software.
    installed: Vec<PathBuf>,
    /// Without placeholders, everything is copied at once.
    allows_placeholders: bool,
    /// The folder that holds all sandboxes, and is never mirrored.
    pools: PathBuf,
    /// A folder beside the sandbox's files, in which new entries are prepared.
    staging: PathBuf,
}

impl Mirror {
    /// Makes a mirror with no entries.
    pub fn new(allows_placeholders: bool, pools: PathBuf, staging: PathBuf) -> Self {
        Self {
            entries: BTreeMap::new(),
            counterparts: Vec::new(),
            installed: Vec::new(),
            allows_placeholders,
            pools,
            staging,
        }
    }

    /// Records that `original` is found at `path` in the sandbox, so that links to it lead there.
    pub fn set_counterpart(&mut self, original: &Path, path: &Path) {
        self.counterparts.push((original.to_owned(), path.to_owned()));
    }

    /// Returns where an original path is found in the sandbox, if it lies in a folder that has a counterpart.
    pub fn counterpart(&self, original: &Path) -> Option<PathBuf> {
        let around = self.counterparts.iter().filter(|(folder, _)| original.starts_with(folder));
        let (folder, counterpart) = around.max_by_key(|(folder, _)| folder.as_os_str().len())?;
        Some(counterpart.components().chain(original.strip_prefix(folder).ok()?.components()).collect())
    }

    /// Returns the original of a path in the sandbox, if it lies in the counterpart of a folder.
    pub fn original_of(&self, path: &Path) -> Option<PathBuf> {
        let around = self.counterparts.iter().filter(|(_, counterpart)| path.starts_with(counterpart));
        let (folder, counterpart) = around.max_by_key(|(_, counterpart)| counterpart.as_os_str().len())?;
        Some(folder.components().chain(path.strip_prefix(counterpart).ok()?.components()).collect())
    }

    /// Makes an entry, whose folder must have been added.
    pub fn add(&mut self, path: &Path, entry: MirrorEntry) -> io::Result<()> {
        let entry = match entry {
            MirrorEntry::Placeholder(original) if !self.allows_placeholders && original.is_dir() => {
                self.add(path, MirrorEntry::Folder)?;
                let entries = self.entries_for(&original, path)?;
                return entries.into_iter().try_for_each(|(path, entry)| self.add(&path, entry));
            }
            MirrorEntry::Placeholder(original) if !self.allows_placeholders => MirrorEntry::Copy(original),
            entry => entry,
        };
        match create(path, &entry) {
            Err(error) if matches!(entry, MirrorEntry::Copy(_)) && is_gone_or_private(&error) => return Ok(()),
            created => created?,
        }
        self.record(path.to_owned(), entry);
        Ok(())
    }

    /// Makes a placeholder for a folder of installed software.
    pub fn add_installed(&mut self, path: &Path, original: PathBuf) -> io::Result<()> {
        self.installed.push(path.to_owned());
        self.add(path, MirrorEntry::Placeholder(original))
    }

    /// Returns the entry for a link at `path` to an `original` outside the sandbox.
    pub fn entry_for_link(&mut self, path: &Path, original: PathBuf) -> MirrorEntry {
        match self.counterpart(&original) {
            Some(counterpart) if counterpart != path => MirrorEntry::Link(counterpart),
            _ if original.exists() && !original.is_dir() && !original.is_file() => MirrorEntry::Link(original),
            Some(_) => MirrorEntry::Placeholder(original),
            None => {
                let original = dunce::canonicalize(&original).unwrap_or(original);
                if let Some(counterpart) = self.counterpart(&original) {
                    return MirrorEntry::Link(counterpart);
                }
                self.set_counterpart(&original, path);
                MirrorEntry::Placeholder(original)
            }
        }
    }

    /// Replaces a placeholder by a copy of its file, or by a folder of placeholders. Returns false if `path` holds none.
    pub fn materialize(&mut self, path: &Path) -> io::Result<bool> {
        let Some((MirrorEntry::Placeholder(original), _)) = self.entries.get(path).cloned() else { return Ok(false) };
        if !self.is_original(path) || !original.exists() {
            return Ok(false);
        }
        let entries = if original.is_dir() { self.entries_for(&original, path)? } else { Vec::new() };
        let entry = if original.is_dir() { MirrorEntry::Folder } else { MirrorEntry::Copy(original) };
        system::remove_all(&self.staging)?;
        create(&self.staging, &entry)?;
        for (child, entry) in &entries {
            create(&self.staging.join(child.file_name().unwrap_or_default()), entry)?;
        }
        system::exchange(&self.staging, path)?;
        entries.into_iter().chain([(path.to_owned(), entry)]).for_each(|(path, entry)| self.record(path, entry));
        Ok(true)
    }

    /// Replaces the placeholders among the folders above `path`.
    pub fn materialize_folders_above(&mut self, path: &Path) -> io::Result<()> {
        let folders: Vec<&Path> = path.ancestors().skip(1).collect();
        folders.into_iter().rev().try_for_each(|folder| self.materialize(folder).map(drop))
    }

    /// Has `path` hold a copy of another file. Does nothing unless the sandbox has a file there.
    pub fn replace(&mut self, path: &Path, source: PathBuf) -> io::Result<()> {
        if let Some((MirrorEntry::Copy(_) | MirrorEntry::Placeholder(_), _)) = self.entries.get(path) {
            system::remove_all(path)?;
            self.add(path, MirrorEntry::Copy(source))?;
        }
        Ok(())
    }

    /// Returns the paths that a folder must hold.
    pub fn entries_in(&self, folder: &Path) -> Vec<PathBuf> {
        let below = self.entries.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded)).map(|(path, _)| path);
        below.take_while(|path| path.starts_with(folder)).filter(|it| it.parent() == Some(folder)).cloned().collect()
    }

    /// Returns whether a path holds what it must. A folder's entries are not compared.
    pub fn is_original(&self, path: &Path) -> bool {
        match self.entries.get(path) {
            None => path.symlink_metadata().is_err(),
            Some((MirrorEntry::Folder, _)) => {
                path.symlink_metadata().is_ok_and(|present| present.is_dir() && system::is_accessible(&present))
            }
            Some((MirrorEntry::Copy(_), stamp)) => stamp_of(path) == *stamp,
            Some((MirrorEntry::Link(target) | MirrorEntry::Placeholder(target), _)) => {
                // Windows reports the target of a junction as a full path.
                let resolved = |target: &Path| std::path::absolute(path.with_file_name("").join(target)).ok();
                fs::read_link(path).is_ok_and(|present| resolved(dunce::simplified(&present)) == resolved(target))
            }
        }
    }

    /// Returns whether a folder's listing shows an installed file to be unchanged. On Windows that saves opening it.
    /// Other files are not trusted to it, since a listing there lags behind a file that a process holds open.
    pub fn is_listed_as_original(&self, listed: &fs::DirEntry) -> bool {
        let path = listed.path();
        let Some((MirrorEntry::Copy(_), Some(stamp))) = self.entries.get(&path) else { return false };
        self.installed.iter().any(|folder| path.starts_with(folder))
            && listed.metadata().is_ok_and(|metadata| system::stamp(&metadata) == *stamp)
    }

    /// Makes a path hold what it must, or removes it if it must not exist.
    pub fn restore(&mut self, path: &Path) -> io::Result<()> {
        let Some((entry, _)) = self.entries.remove(path) else { return system::remove_all(path) };
        let is_folder = matches!(entry, MirrorEntry::Folder) && path.symlink_metadata().is_ok_and(|it| it.is_dir());
        let restored = match &entry {
            MirrorEntry::Folder if is_folder => system::make_accessible(path),
            MirrorEntry::Copy(_) => {
                system::remove_all(path).and_then(|()| create(path, &entry)).and_then(|()| mark_as_new(path))
            }
            _ => system::remove_all(path).and_then(|()| create(path, &entry)),
        };
        match restored {
            // The user has deleted the original since.
            Err(error) if error.kind() == io::ErrorKind::NotFound && matches!(entry, MirrorEntry::Copy(_)) => {
                return Ok(());
            }
            Ok(()) => self.record(path.to_owned(), entry),
            Err(_) => drop(self.entries.insert(path.to_owned(), (entry, None))),
        }
        restored
    }

    fn record(&mut self, path: PathBuf, entry: MirrorEntry) {
        let stamp = matches!(entry, MirrorEntry::Copy(_)).then(|| stamp_of(&path)).flatten();
        self.entries.insert(path, (entry, stamp));
    }

    /// What the counterpart at `folder` of an original folder holds.
    fn entries_for(&mut self, original: &Path, folder: &Path) -> io::Result<Vec<(PathBuf, MirrorEntry)>> {
        let listed = match fs::read_dir(original) {
            Err(error) if is_gone_or_private(&error) => return Ok(Vec::new()),
            listed => listed?,
        };
        let mut entries = Vec::new();
        for child in listed.flatten().filter(|child| child.path() != self.pools).collect::<Vec<_>>() {
            let (source, path) = (child.path(), folder.join(child.file_name()));
            let entry = match child.file_type()? {
                kind if kind.is_symlink() => self.entry_for_link(&path, link_target(&source)?),
                _ => self.entry_for_link(&path, source),
            };
            entries.push((path, entry));
        }
        Ok(entries)
    }
}

fn create(path: &Path, entry: &MirrorEntry) -> io::Result<()> {
    match entry {
        MirrorEntry::Folder => fs::create_dir(path),
        MirrorEntry::Copy(original) => system::copy_file(original, path),
        MirrorEntry::Link(target) | MirrorEntry::Placeholder(target) => {
            // Only Windows tells the two kinds of link apart, and a folder may be added after a link to it.
            system::symlink(target, path, cfg!(windows) && !path.with_file_name("").join(target).is_file())
        }
    }
}
