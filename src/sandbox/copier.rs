//! Fills a new copy from the snapshot, and decides which entries get only a placeholder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::backend::SandboxRequest;
use super::level::Level;
use super::mirror::{Mirror, MirrorEntry};
use super::snapshot::Snapshot;
use super::tree::{ListingKind, ListingNode, is_dotenv};

/// The room for copies of files outside the project's folder.
const SPARE_BYTES: u64 = 8 << 20;
/// How many entries of the project's own data get a real folder, which tests can walk and remove as usual.
const MAX_UNFOLDED_ENTRIES: u64 = 4000;
/// A copy this small takes no more room than a link.
const SMALL_FILE_BYTES: u64 = 4096;
/// Without placeholders, a link may lead to no more than this outside the repository.
const MAX_LINKED_FILES: usize = 200_000;
const MAX_LINKED_BYTES: u64 = 4 << 30;

/// Adds the snapshot's entries to a mirror, at `tree`.
pub(super) fn copy_snapshot(
    snapshot: &Snapshot,
    request: &SandboxRequest,
    mirror: &mut Mirror,
    tree: &Path,
) -> Result<()> {
    let (skipped, unfolded) = (skipped(snapshot, request), unfolded(snapshot, request));
    SnapshotCopier { snapshot, request, mirror, tree, skipped, unfolded }.copy(&snapshot.listing, Path::new(""), false)
}

/// Returns the snapshot's entries outside the project that there is no room to copy.
fn skipped(snapshot: &Snapshot, request: &SandboxRequest) -> HashSet<PathBuf> {
    if request.runs_unknown_commands || !snapshot.level.copies_on_write() {
        return HashSet::new();
    }
    let mut beside = Vec::new();
    snapshot.listing.walk(Path::new(""), &mut |path, node| {
        let is_on_the_way = request.folder.starts_with(path);
        if !is_on_the_way && !path.starts_with(request.folder) && !path.ends_with(".git") {
            beside.push((node.copied_bytes, path.to_owned()));
        }
        is_on_the_way && path != request.folder
    });
    split_at_budget(beside, SPARE_BYTES).1
}

/// Returns the entries in the project that the snapshot has not copied, and that are few enough to get real folders.
fn unfolded(snapshot: &Snapshot, request: &SandboxRequest) -> HashSet<PathBuf> {
    let mut uncopied = Vec::new();
    snapshot.listing.get(request.folder).into_iter().for_each(|project| {
        project.walk(request.folder, &mut |path, node| {
            uncopied.extend((!node.is_copied).then(|| (count_entries(node), path.to_owned())));
            node.is_copied
        });
    });
    split_at_budget(uncopied, MAX_UNFOLDED_ENTRIES).0
}

fn count_entries(node: &ListingNode) -> u64 {
    let own = !matches!(node.kind, ListingKind::Installed | ListingKind::Hidden | ListingKind::Link(_));
    u64::from(own) + node.children().map(|(_, child)| count_entries(child)).sum::<u64>()
}

/// Returns the smallest entries that fit the budget together, and the others.
fn split_at_budget(mut sized: Vec<(u64, PathBuf)>, budget: u64) -> (HashSet<PathBuf>, HashSet<PathBuf>) {
    sized.sort();
    let (mut total, mut fitting, mut others) = (0, HashSet::new(), HashSet::new());
    for (size, path) in sized {
        total += size;
        if total <= budget { &mut fitting } else { &mut others }.insert(path);
    }
    (fitting, others)
}

struct SnapshotCopier<'a> {
    snapshot: &'a Snapshot,
    request: &'a SandboxRequest<'a>,
    mirror: &'a mut Mirror,
    tree: &'a Path,
    skipped: HashSet<PathBuf>,
    unfolded: HashSet<PathBuf>,
}

impl SnapshotCopier<'_> {
    fn copy(&mut self, node: &ListingNode, relative: &Path, is_in_unfolded: bool) -> Result<()> {
        let path: PathBuf = self.tree.components().chain(relative.components()).collect();
        let source = if node.is_copied { &self.snapshot.copies } else { &self.snapshot.isolation.root }.join(relative);
        let is_unfolded = is_in_unfolded || !node.is_copied && self.unfolded.contains(relative);
        let entry = match &node.kind {
            ListingKind::Hidden => return Ok(()),
            ListingKind::Link(target) if target.is_relative() => MirrorEntry::Link(target.clone()),
            ListingKind::Link(target) => {
                ensure!(
                    self.snapshot.level == Level::Guarded || is_small_enough(target),
                    "the link {} leads to more than {MAX_LINKED_FILES} files or {} GiB, and the copy level would \
                     have to copy them all. Remove the link, or run where `polymut doctor` shows a better level",
                    relative.display(),
                    MAX_LINKED_BYTES >> 30
                );
                self.mirror.entry_for_link(&path, target.clone())
            }
            ListingKind::Installed => return self.add_installed(&path, relative),
            _ if self.skipped.contains(relative) || !node.is_copied && !is_unfolded => MirrorEntry::Placeholder(source),
            ListingKind::Folder(_) => {
                self.mirror.add(&path, MirrorEntry::Folder)?;
                return node
                    .children()
                    .try_for_each(|(name, child)| self.copy(child, &relative.join(name), is_unfolded));
            }
            ListingKind::File { bytes, .. }
                if !node.is_copied && (*bytes > SMALL_FILE_BYTES || is_dotenv(relative)) =>
            {
                MirrorEntry::Placeholder(source)
            }
            ListingKind::File { .. } | ListingKind::Supplied(_) => MirrorEntry::Copy(source),
        };
        Ok(self.mirror.add(&path, entry)?)
    }

    fn add_installed(&mut self, path: &Path, relative: &Path) -> Result<()> {
        self.mirror.add_installed(path, self.snapshot.isolation.root.join(relative))?;
        // A package manager resolves the path of its own folder, such as `node_modules/.pnpm`, so that must be no link.
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if is_hidden && self.request.runs_unknown_commands {
            self.mirror.materialize(path)?;
        }
        Ok(())
    }
}

/// Returns whether a folder outside the repository may be copied whole.
pub(super) fn is_small_enough(folder: &Path) -> bool {
    let mut bytes = 0;
    ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten().enumerate().all(|(count, entry)| {
        bytes += entry.metadata().map_or(0, |metadata| metadata.len());
        count < MAX_LINKED_FILES && bytes <= MAX_LINKED_BYTES
    })
}
