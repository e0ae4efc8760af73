//! Fills a new copy from the snapshot, and decides which entries get only a placeholder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::backend::SandboxRequest;
use super::level::Level;
use super::mirror::{Entry, Mirror};
use super::snapshot::Snapshot;
use super::tree::{Kind, Node, is_dotenv};

/// The room for copies of files outside the project's folder.
const SPARE_BYTES: u64 = 8 << 20;
/// How many entries of the project's own data get a real folder, which tests can walk and remove as usual.
const MOST_UNFOLDED_ENTRIES: u64 = 4000;
/// A copy this small takes no more room than a link.
const SMALL_FILE_BYTES: u64 = 4096;
/// Without placeholders, a link may lead to no more than this outside the repository.
const MOST_LINKED_FILES: usize = 200_000;
const MOST_LINKED_BYTES: u64 = 4 << 30;

/// Adds the snapshot's entries to a mirror, at `tree`.
pub(super) fn copy_snapshot(
    snapshot: &Snapshot,
    request: &SandboxRequest,
    mirror: &mut Mirror,
    tree: &Path,
) -> Result<()> {
    let (skipped, unfolded) = (skipped(snapshot, request), unfolded(snapshot, request));
    Copier { snapshot, request, mirror, tree, skipped, unfolded }.copy(&snapshot.listing, Path::new(""), false)
}

/// The snapshot's entries outside the project that there is no room to copy.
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

/// The entries in the project that the snapshot has not copied, and that are few enough to be unfolded.
fn unfolded(snapshot: &Snapshot, request: &SandboxRequest) -> HashSet<PathBuf> {
    let mut uncopied = Vec::new();
    snapshot.listing.get(request.folder).into_iter().for_each(|project| {
        project.walk(request.folder, &mut |path, node| {
            uncopied.extend((!node.is_copied).then(|| (count_entries(node), path.to_owned())));
            node.is_copied
        });
    });
    split_at_budget(uncopied, MOST_UNFOLDED_ENTRIES).0
}

fn count_entries(node: &Node) -> u64 {
    let own = !matches!(node.kind, Kind::Installed | Kind::Hidden | Kind::Link(_));
    u64::from(own) + node.children().map(|(_, child)| count_entries(child)).sum::<u64>()
}

/// The smallest entries that fit the budget together, and the others.
fn split_at_budget(mut sized: Vec<(u64, PathBuf)>, budget: u64) -> (HashSet<PathBuf>, HashSet<PathBuf>) {
    sized.sort();
    let (mut total, mut fitting, mut others) = (0, HashSet::new(), HashSet::new());
    for (size, path) in sized {
        total += size;
        if total <= budget { &mut fitting } else { &mut others }.insert(path);
    }
    (fitting, others)
}

struct Copier<'a> {
    snapshot: &'a Snapshot,
    request: &'a SandboxRequest<'a>,
    mirror: &'a mut Mirror,
    tree: &'a Path,
    skipped: HashSet<PathBuf>,
    unfolded: HashSet<PathBuf>,
}

impl Copier<'_> {
    fn copy(&mut self, node: &Node, relative: &Path, is_in_unfolded: bool) -> Result<()> {
        let path: PathBuf = self.tree.components().chain(relative.components()).collect();
        let source = if node.is_copied { &self.snapshot.copies } else { &self.snapshot.isolation.root }.join(relative);
        let is_unfolded = is_in_unfolded || !node.is_copied && self.unfolded.contains(relative);
        let entry = match &node.kind {
            Kind::Hidden => return Ok(()),
            Kind::Link(target) if target.is_relative() => Entry::Link(target.clone()),
            Kind::Link(target) => {
                ensure!(
                    self.snapshot.level == Level::Guarded || is_small_enough(target),
                    "the link {} leads to more than {MOST_LINKED_FILES} files or {} GiB, and the copy level would \
                     have to copy them all. Remove the link, or run where `polymut doctor` shows a better level",
                    relative.display(),
                    MOST_LINKED_BYTES >> 30
                );
                self.mirror.entry_for_link(&path, target.clone())
            }
            Kind::Installed => return self.add_installed(&path, relative),
            _ if self.skipped.contains(relative) || !node.is_copied && !is_unfolded => Entry::Placeholder(source),
            Kind::Folder(_) => {
                self.mirror.add(&path, Entry::Folder)?;
                return node
                    .children()
                    .try_for_each(|(name, child)| self.copy(child, &relative.join(name), is_unfolded));
            }
            Kind::File { bytes, .. } if !node.is_copied && (*bytes > SMALL_FILE_BYTES || is_dotenv(relative)) => {
                Entry::Placeholder(source)
            }
            Kind::File { .. } | Kind::Supplied(_) => Entry::Copy(source),
        };
        Ok(self.mirror.add(&path, entry)?)
    }

    fn add_installed(&mut self, path: &Path, relative: &Path) -> Result<()> {
        self.mirror.add(path, Entry::Placeholder(self.snapshot.isolation.root.join(relative)))?;
        // A package manager resolves the path of its own folder, such as `node_modules/.pnpm`, so that must be no link.
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if is_hidden && self.request.runs_unknown_commands {
            self.mirror.materialize(path)?;
        }
        Ok(())
    }
}

/// Whether a folder outside the repository may be copied whole.
pub(super) fn is_small_enough(folder: &Path) -> bool {
    let mut bytes = 0;
    ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten().enumerate().all(|(count, entry)| {
        bytes += entry.metadata().map_or(0, |metadata| metadata.len());
        count < MOST_LINKED_FILES && bytes <= MOST_LINKED_BYTES
    })
}
