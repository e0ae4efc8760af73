//! The user's tree as it was when the run began. Sandboxes are made from it, so the user can go on editing.
//!
//! Code is always copied into it, and other files while they are small. Sandboxes read the rest from the user's tree.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::conventions::ToolFolder;
use super::isolation::WriteIsolation;
use super::level::Level;
use super::selection::CopySelection;
use super::tree::{ListingKind, ListingNode, TreeLister, is_dotenv, is_gone_or_private};
use super::{git, platform};
use crate::system::{self, ChangedFile};

const NO_ROOM: &str = "cannot copy the repository. Free some space, or set TMPDIR to a folder that has more";
/// The room for files that are not the code of a project in scope.
const SPARE_BYTES: u64 = 24 << 20;

/// What a file is to the projects that a run judges.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileRole {
    /// It may be mutated.
    Source,
    /// It is other code in a project's folder, such as a test.
    Code,
    Other,
}

/// What the snapshot has at a path.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    /// A file, which stays in the user's tree unless it is copied.
    File { is_copied: bool, is_ignored: bool },
    /// A symbolic link, whose target is absolute if it lies outside the repository.
    Link(&'a Path),
    /// A folder of installed software, which stays in the user's tree.
    Installed,
}

/// Gives the [`FileRole`] of the file at a relative path.
pub type FileRoles = Arc<dyn Fn(&Path) -> FileRole + Send + Sync>;

/// The user's tree as it was when the run began.
pub struct Snapshot {
    pub(super) isolation: Arc<WriteIsolation>,
    pub(super) level: Level,
    pub(super) listing: Arc<ListingNode>,
    /// The folder that holds the copies.
    pub(super) copies: PathBuf,
    /// A folder in which the copies and the files that were not copied can all be read.
    view: PathBuf,
    roles: FileRoles,
    fallback: OnceLock<Option<Box<Self>>>,
}

impl Snapshot {
    /// Takes the snapshot. `is_output` says whether the entry at a full path is polymut's own output, which is left
    /// out.
    pub fn take(
        isolation: WriteIsolation,
        roles: FileRoles,
        is_output: &(dyn Fn(&Path) -> bool + Sync),
    ) -> Result<Self> {
        let root = &isolation.root;
        let lister = TreeLister { root, conventions: &*isolation.conventions, is_output };
        let mut listing = lister.list().with_context(|| format!("cannot read {}", root.display()))?;
        let level = isolation.chosen.level;
        git::replace_repositories(&mut listing, root, level);
        Self::store(Arc::new(isolation), level, listing, roles, None).context(NO_ROOM)
    }

    /// Returns another snapshot, in which these changes are undone.
    pub fn without(&self, changes: &[ChangedFile]) -> Result<Self> {
        let mut listing = ListingNode::clone(&self.listing);
        for added in changes.iter().filter_map(|change| change.new.as_ref()).map(Path::new) {
            // Git takes installed packages and what runs leave behind for new work too, unless it is told to ignore them.
            if matches!(listing.get(added), Some(ListingNode { kind: ListingKind::File { .. }, .. })) {
                listing.insert(added, ListingKind::Hidden);
            }
        }
        for old in changes.iter().filter_map(|change| change.old.as_ref()).filter(|old| !old.is_link) {
            listing.insert(old.path.as_ref(), ListingKind::Supplied(old.content()?.into()));
        }
        Self::store(self.isolation.clone(), self.level, listing, self.roles.clone(), Some(self)).context(NO_ROOM)
    }

    /// Returns the same snapshot at the guarded level, for a project whose tests fail on an overlay. Returns `None` if
    /// this is no overlay, the user has forced the level, or no guard is available.
    pub fn guarded_fallback(&self) -> Option<&Self> {
        let make = || {
            platform::check_guard().ok()?;
            let mut listing = ListingNode::clone(&self.listing);
            git::replace_repositories(&mut listing, &self.isolation.root, Level::Guarded);
            Self::store(self.isolation.clone(), Level::Guarded, listing, self.roles.clone(), Some(self)).ok()
        };
        let is_allowed = self.level == Level::Overlay && !self.isolation.chosen.is_forced;
        is_allowed.then(|| self.fallback.get_or_init(|| make().map(Box::new)).as_deref())?
    }

    /// Returns a folder in which every file of the snapshot can be read.
    pub fn tree(&self) -> &Path {
        &self.view
    }

    /// Returns the write isolation that the snapshot's sandboxes use.
    pub fn isolation(&self) -> &WriteIsolation {
        &self.isolation
    }

    /// Returns each file, link and installed folder except git's own, with its path from the root.
    pub fn entries(&self) -> Vec<(String, Content<'_>)> {
        let mut entries = Vec::new();
        self.listing.walk(Path::new(""), &mut |path, node| {
            let content = match &node.kind {
                ListingKind::Folder(_) | ListingKind::Hidden => return !path.ends_with(".git"),
                ListingKind::File { .. } | ListingKind::Supplied(_) => {
                    Content::File { is_copied: node.is_copied, is_ignored: node.is_ignored }
                }
                ListingKind::Link(target) => Content::Link(target),
                ListingKind::Installed => Content::Installed,
            };
            entries.push((system::with_slashes(path), content));
            false
        });
        entries
    }

    /// Returns the files whose edits during the run can affect it: those that git does not ignore, that there was no
    /// room to copy, and that the user has changed since.
    pub fn uncopied_edits(&self) -> Vec<String> {
        let mut uncopied = Vec::new();
        self.listing.walk(Path::new(""), &mut |path, node| {
            if let (ListingKind::File { stamp, .. }, false) = (&node.kind, node.is_copied || node.is_ignored) {
                uncopied.push((path.to_owned(), *stamp));
            }
            !node.is_ignored
        });
        let stamp_now = |path: &Path| fs::metadata(self.isolation.root.join(path)).ok().map(|it| system::stamp(&it));
        let edited = uncopied.par_iter().filter(|(path, stamp)| stamp_now(path) != Some(*stamp));
        edited.map(|(path, _)| system::with_slashes(path)).collect()
    }

    /// Writes a snapshot. Files are copied from the `earlier` snapshot if there is one, and else from the user's tree.
    fn store(
        isolation: Arc<WriteIsolation>,
        level: Level,
        mut listing: ListingNode,
        roles: FileRoles,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        select(&mut listing, &isolation, level, &roles, earlier.map(|earlier| &*earlier.listing));
        let home = isolation.new_snapshot_folder(level)?;
        let copies = home.join("files");
        let source = earlier.map_or(&*isolation.root, Self::tree);
        SnapshotWriter { root: &isolation.root, level, source, copies: &copies }.write(&listing, Path::new(""))?;
        let listing = Arc::new(listing);
        let view = match level {
            Level::Overlay => platform::mount_snapshot(&isolation.root, &copies, &listing, &home.join("view"))?,
            Level::Guarded | Level::Copy => copies.clone(),
        };
        Ok(Self { isolation, level, listing, copies, view, roles, fallback: OnceLock::new() })
    }
}

fn select(
    listing: &mut ListingNode,
    isolation: &WriteIsolation,
    level: Level,
    roles: &FileRoles,
    earlier: Option<&ListingNode>,
) {
    let is_packages =
        |folder: &Path| isolation.conventions.folder(&isolation.root.join(folder)) == Some(ToolFolder::Packages);
    let is_required = |path: &Path, node: &ListingNode| match node.kind {
        ListingKind::File { .. } => match roles(path) {
            FileRole::Source => true,
            // Node finds the imports of linked code beside the original, where there is no mutant.
            FileRole::Code => !node.is_ignored || level != Level::Overlay,
            FileRole::Other => false,
        },
        // A workspace's links between its members must lead into the sandbox.
        ListingKind::Link(_) => !node.is_ignored || path.ancestors().skip(1).take(2).any(is_packages),
        ListingKind::Supplied(_) => true,
        ListingKind::Hidden => {
            earlier.and_then(|it| it.get(path)).is_some_and(|it| !matches!(it.kind, ListingKind::Hidden))
        }
        ListingKind::Folder(_) | ListingKind::Installed => false,
    };
    // The usual home of secrets stays off the disk, in case the whole machine stops before the run's folder is removed.
    let is_withheld = |path: &Path, node: &ListingNode| {
        is_dotenv(path) && node.is_ignored && level == Level::Guarded && level.copies_on_write()
    };
    let spare_bytes = if level.copies_on_write() { SPARE_BYTES } else { u64::MAX };
    CopySelection { is_required: &is_required, is_withheld: &is_withheld, spare_bytes }.apply(listing);
}

/// Writes a snapshot's copies.
struct SnapshotWriter<'a> {
    root: &'a Path,
    level: Level,
    source: &'a Path,
    copies: &'a Path,
}

impl SnapshotWriter<'_> {
    fn write(&self, node: &ListingNode, path: &Path) -> io::Result<()> {
        let (level, copy) = (self.level, self.copies.join(path));
        let original = || self.root.join(path);
        match &node.kind {
            ListingKind::Hidden if level == Level::Overlay => platform::whiteout(&copy),
            ListingKind::Hidden => Ok(()),
            ListingKind::Supplied(content) => {
                fs::write(&copy, content)?;
                fs::metadata(original()).map_or(Ok(()), |original| fs::set_permissions(&copy, original.permissions()))
            }
            ListingKind::Link(target) if target.is_absolute() && level == Level::Copy => Ok(()),
            ListingKind::Link(target) => system::symlink(target, &copy, original().is_dir()),
            ListingKind::Folder(children) if node.is_copied => {
                fs::create_dir(&copy)?;
                children.par_iter().try_for_each(|(name, child)| self.write(child, &path.join(name)))
            }
            ListingKind::File { .. } if node.is_copied => match system::copy_file(&self.source.join(path), &copy) {
                Err(error) if is_gone_or_private(&error) => Ok(()),
                copied => copied,
            },
            _ if level == Level::Guarded => system::symlink(&original(), &copy, original().is_dir()),
            _ => Ok(()),
        }
    }
}
