//! A `.git` for a sandbox, since builds and tests ask git for a version or for the top level.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::level::Level;
use super::tree::{ListingKind, ListingNode};
use crate::system;

/// What all worktrees of a repository share, and what each has for itself.
const SHARED: &[&str] = &["refs", "reftable", "packed-refs", "shallow", "info"];
const PER_WORKTREE: &[&str] = &["HEAD", "index", "info/sparse-checkout"];

/// Replaces each `.git` in the tree with one that has the user's references and index, and borrows their objects.
/// So git answers as it does in the user's tree, and nothing that it is told can change their repository.
pub(super) fn replace_repositories(tree: &mut ListingNode, root: &Path, level: Level) {
    let mut found = Vec::new();
    tree.walk(Path::new(""), &mut |path, node| {
        found.extend((path.ends_with(".git") && !matches!(node.kind, ListingKind::Hidden)).then(|| path.to_owned()));
        true
    });
    for path in found {
        // Where git itself could not read it, the tests do without it too.
        tree.insert(&path, stand_in(&root.join(&path), level).unwrap_or(ListingKind::Hidden));
    }
}

fn stand_in(dot_git: &Path, level: Level) -> io::Result<ListingKind> {
    let (own, shared) = system::git_folders(dot_git)?;
    let supplied = |content: &[u8]| ListingKind::Supplied(content.into());
    let mut stand_in = ListingNode::from(ListingKind::Folder(BTreeMap::new()));
    // An overlay covers the user's own folder, so the objects must show through it.
    if level == Level::Overlay && shared == dot_git {
        for entry in fs::read_dir(dot_git)?.flatten().filter(|entry| entry.path().is_dir()) {
            let is_replaced = SHARED.iter().any(|name| entry.file_name() == *name);
            let kind = if is_replaced { ListingKind::Folder(BTreeMap::new()) } else { ListingKind::Installed };
            stand_in.insert(entry.file_name().as_ref(), kind);
        }
        // The user's git may hold it just now.
        stand_in.insert("index.lock".as_ref(), ListingKind::Hidden);
    } else {
        let objects = shared.join("objects");
        stand_in.insert("objects/info/alternates".as_ref(), supplied(objects.as_os_str().as_encoded_bytes()));
    }
    // These two settings would lead git to the user's tree, or to none.
    let stays = |line: &&str| !["worktree", "bare"].contains(&line.split('=').next().unwrap_or_default().trim());
    let config = String::from_utf8_lossy(&fs::read(shared.join("config"))?).into_owned();
    let config: String = config.split_inclusive('\n').filter(stays).collect();
    stand_in.insert("config".as_ref(), supplied(config.as_bytes()));

    // A split index keeps most of its entries in a second file.
    let names = fs::read_dir(&own)?.flatten().map(|entry| entry.file_name());
    let index_parts = names.filter(|name| name.as_encoded_bytes().starts_with(b"sharedindex.")).map(PathBuf::from);
    let mut unread: Vec<(&Path, PathBuf)> =
        PER_WORKTREE.iter().map(PathBuf::from).chain(index_parts).map(|name| (&*own, name)).collect();
    unread.extend(SHARED.iter().map(|name| (&*shared, name.into())));
    while let Some((folder, path)) = unread.pop() {
        if let Ok(content) = fs::read(folder.join(&path)) {
            stand_in.insert(&path, supplied(&content));
        } else if let Ok(entries) = fs::read_dir(folder.join(&path)) {
            stand_in.insert(&path, ListingKind::Folder(BTreeMap::new()));
            unread.extend(entries.flatten().map(|entry| (folder, path.join(entry.file_name()))));
        }
    }
    Ok(stand_in.kind)
}
