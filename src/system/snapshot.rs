//! The user's tree as it was when the run began. Sandboxes are made from it, so the user can go on editing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::mirror::{self, Entry, Layout};
use super::{Folder, FolderRule, Sandbox, os};

/// A link may lead to a whole disk of data.
const MOST_LINKED_FILES: usize = 500_000;

pub struct Snapshot {
    tree: PathBuf,
    layout: Layout,
    rule: FolderRule,
}

impl Snapshot {
    pub fn take(root: &Path, home: &Path, rule: FolderRule) -> Result<Self> {
        let layout = mirror::layout(root, rule).with_context(|| format!("cannot read {}", root.display()))?;
        let copy = Sandbox::open(root, layout.clone(), home, rule)
            .context("cannot copy the repository. Free some space, or set TMPDIR to a folder that has more")?;
        Ok(Self { tree: copy.tree().to_owned(), layout, rule })
    }

    pub fn tree(&self) -> &Path {
        &self.tree
    }

    /// Makes a sandbox in `home`, or brings the one that is there up to date.
    pub fn sandbox(&self, home: &Path) -> Result<Sandbox> {
        Sandbox::open(&self.tree, self.layout.clone(), home, self.rule)
    }

    /// For each file and link, a text that changes when it does.
    pub fn digests(&self) -> BTreeMap<String, String> {
        let digest = |(path, entry): (&PathBuf, &Entry)| {
            let mut hasher = blake3::Hasher::new();
            match entry {
                Entry::Folder | Entry::Written(_) => return None,
                Entry::Copy => _ = hasher.update_reader(fs::File::open(self.tree.join(path)).ok()?).ok()?,
                Entry::Link(target) => {
                    hasher.update(target.as_os_str().as_encoded_bytes());
                    if target.is_absolute() {
                        self.add_stamps(target, &mut hasher);
                    }
                }
            }
            Some((path.to_string_lossy().into_owned(), hasher.finalize().to_hex()[..32].to_owned()))
        };
        self.layout.par_iter().filter_map(digest).collect()
    }

    /// What lies behind a link is installed packages, which are too many to read.
    fn add_stamps(&self, target: &Path, hasher: &mut blake3::Hasher) {
        let rule = self.rule;
        let is_scratch = move |entry: &ignore::DirEntry| {
            entry.file_type().is_some_and(|kind| kind.is_dir()) && rule(entry.path()) == Some(Folder::Scratch)
        };
        let mut walk = ignore::WalkBuilder::new(target);
        walk.standard_filters(false).same_file_system(true).sort_by_file_name(Ord::cmp);
        for entry in walk.filter_entry(move |entry| !is_scratch(entry)).build().flatten().take(MOST_LINKED_FILES) {
            if let Some(file) = entry.metadata().ok().filter(fs::Metadata::is_file) {
                let [size, modified, ..] = os::stamp(&file);
                hasher.update(entry.path().as_os_str().as_encoded_bytes());
                hasher.update(&size.to_le_bytes()).update(&modified.to_le_bytes());
            }
        }
    }
}
