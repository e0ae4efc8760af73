//! Chooses which files the snapshot copies, so that its size follows the code and not the data. Pure.

use std::path::{Path, PathBuf};

use super::tree::{ListingKind, ListingNode};

/// What a folder or the smallest file takes on most file systems.
const BLOCK_BYTES: u64 = 4096;

/// Which entries must be copied, which must not, and how much room there is for the rest.
pub(super) struct CopySelection<'a> {
    pub is_required: &'a dyn Fn(&Path, &ListingNode) -> bool,
    pub is_withheld: &'a dyn Fn(&Path, &ListingNode) -> bool,
    pub spare_bytes: u64,
}

/// A file or a folder that holds nothing required, and is copied whole or not at all.
/// They are taken in this order: what git tracks first, and small before large.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CopyCandidate {
    is_ignored: bool,
    bytes: u64,
    path: PathBuf,
}

impl CopySelection<'_> {
    /// Sets [`ListingNode::is_copied`] and [`ListingNode::copied_bytes`] throughout the tree.
    pub fn apply(&self, root: &mut ListingNode) {
        let mut candidates = Vec::new();
        self.survey(root, Path::new(""), &mut candidates);
        candidates.sort();
        let mut spare = self.spare_bytes;
        let mut fits =
            |candidate: &CopyCandidate| spare.checked_sub(candidate.bytes).map(|left| spare = left).is_some();
        let mut chosen: Vec<PathBuf> = candidates.into_iter().filter(|it| fits(it)).map(|it| it.path).collect();
        chosen.sort();
        self.mark(root, Path::new(""), false, &chosen);
    }

    /// Marks what is required with the folders above it, collects the candidates, and returns the node's size.
    fn survey(&self, node: &mut ListingNode, path: &Path, candidates: &mut Vec<CopyCandidate>) -> u64 {
        node.is_copied = path.as_os_str().is_empty() || (self.is_required)(path, node);
        let ListingKind::Folder(children) = &mut node.kind else { return own_bytes(node) };
        let (mut total, mut optional) = (BLOCK_BYTES, Vec::new());
        for (name, child) in children {
            let path = path.join(name);
            let bytes = self.survey(child, &path, candidates);
            total += bytes;
            node.is_copied |= child.is_copied;
            if !child.is_copied {
                optional.push(CopyCandidate { is_ignored: child.is_ignored, bytes, path });
            }
        }
        if node.is_copied {
            candidates.append(&mut optional);
        }
        total
    }

    fn mark(&self, node: &mut ListingNode, path: &Path, is_in_chosen: bool, chosen: &[PathBuf]) {
        let is_chosen = is_in_chosen || !node.is_copied && chosen.binary_search_by(|it| (**it).cmp(path)).is_ok();
        node.is_copied |= is_chosen && !(self.is_withheld)(path, node);
        node.copied_bytes = if node.is_copied { own_bytes(node) } else { 0 };
        if let (ListingKind::Folder(children), true) = (&mut node.kind, node.is_copied) {
            for (name, child) in children {
                self.mark(child, &path.join(name), is_chosen, chosen);
                node.copied_bytes += child.copied_bytes;
            }
        }
    }
}

fn own_bytes(node: &ListingNode) -> u64 {
    match &node.kind {
        ListingKind::Folder(_) => BLOCK_BYTES,
        ListingKind::File { bytes, .. } => bytes.max(&1).next_multiple_of(BLOCK_BYTES),
        ListingKind::Supplied(content) => (content.len() as u64).next_multiple_of(BLOCK_BYTES),
        ListingKind::Link(_) | ListingKind::Installed | ListingKind::Hidden => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn copied(files: &[(&str, u64)], spare_blocks: u64) -> Vec<String> {
        let mut root = ListingNode::from(ListingKind::Folder(Default::default()));
        for (path, blocks) in files {
            root.insert(path.as_ref(), ListingKind::File { bytes: blocks * BLOCK_BYTES, stamp: [0; 4] });
        }
        let ListingKind::Folder(top) = &mut root.kind else { unreachable!() };
        top.iter_mut().for_each(|(name, node)| node.is_ignored = name == "log");
        let selection = CopySelection {
            is_required: &|path, _| path.extension().is_some_and(|it| it == "py"),
            is_withheld: &|path, _| path.ends_with(".env"),
            spare_bytes: spare_blocks * BLOCK_BYTES,
        };
        selection.apply(&mut root);
        let is_copied = |path: &&str| root.get(path.as_ref()).unwrap().is_copied;
        files.iter().map(|(path, _)| *path).filter(is_copied).map(str::to_owned).collect()
    }

    #[test]
    fn code_is_copied_whatever_its_size_and_data_beside_it_while_there_is_room() {
        let files = [("app/a.py", 900), ("app/big.csv", 50), ("app/small.csv", 2), ("app/images/a.png", 1)];
        assert_eq!(copied(&files, 10), ["app/a.py", "app/small.csv", "app/images/a.png"]);
        assert_eq!(copied(&files, 0), ["app/a.py"]);
    }

    #[test]
    fn a_folder_of_data_is_copied_whole_or_not_at_all() {
        assert_eq!(copied(&[("data/a", 1), ("data/b", 20), ("notes", 1)], 10), ["notes"]);
    }

    #[test]
    fn tracked_files_get_the_room_before_ignored_ones() {
        assert_eq!(copied(&[("log", 1), ("notes", 10)], 10), ["notes"]);
    }

    #[test]
    fn a_withheld_file_is_left_out_of_a_folder_that_is_copied() {
        assert_eq!(copied(&[(".env", 1), ("config/.env", 1), ("config/a", 1)], 10), ["config/a"]);
    }
}
