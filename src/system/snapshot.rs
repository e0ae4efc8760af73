//! The user's tree as it was when the run began. Sandboxes are made from it, so the user can go on editing.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::mirror::{self, Entry, Layout};
use super::{ChangedFile, FolderRule, Sandbox};

const NO_ROOM: &str = "cannot copy the repository. Free some space, or set TMPDIR to a folder that has more";

pub struct Snapshot {
    tree: PathBuf,
    layout: Layout,
    rule: FolderRule,
}

impl Snapshot {
    pub fn take(root: &Path, home: &Path, rule: FolderRule) -> Result<Self> {
        let layout = mirror::layout(root, rule).with_context(|| format!("cannot read {}", root.display()))?;
        let copy = Sandbox::open(root, layout.clone(), home, rule).context(NO_ROOM)?;
        Ok(Self { tree: copy.tree().to_owned(), layout, rule })
    }

    /// Another one, in which these changes are undone.
    pub fn without(&self, changes: &[ChangedFile], home: &Path) -> Result<Self> {
        let mut layout = self.layout.clone();
        for added in changes.iter().filter_map(|change| change.new.as_ref()) {
            // Git takes installed packages and what runs leave behind for new work too, unless it is told to ignore them.
            if matches!(layout.get(Path::new(added)), Some(Entry::Copy)) {
                layout.remove(Path::new(added));
            }
        }
        for old in changes.iter().filter_map(|change| change.old.as_ref()).filter(|old| !old.is_link) {
            let folders = || Path::new(&old.path).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
            if folders().all(|folder| matches!(layout.get(folder), None | Some(Entry::Folder))) {
                layout.extend(folders().map(|folder| (folder.to_owned(), Entry::Folder)));
                layout.insert(old.path.clone().into(), Entry::Written(old.content()?.into()));
            }
        }
        let copy = Sandbox::open(&self.tree, layout.clone(), home, self.rule).context(NO_ROOM)?;
        Ok(Self { tree: copy.tree().to_owned(), layout, rule: self.rule })
    }

    pub fn tree(&self) -> &Path {
        &self.tree
    }

    /// Makes a sandbox in `home`, or brings the one that is there up to date.
    pub fn sandbox(&self, home: &Path) -> Result<Sandbox> {
        Sandbox::open(&self.tree, self.layout.clone(), home, self.rule)
    }

    /// Each file and link but git's own, with where the link leads.
    pub fn entries(&self) -> Vec<(String, Option<&Path>)> {
        let own = self.layout.iter().filter(|(path, _)| path.iter().all(|part| part != ".git"));
        own.filter_map(|(path, entry)| match entry {
            Entry::Folder => None,
            Entry::Copy | Entry::Written(_) => Some((super::with_slashes(path), None)),
            Entry::Link(target) => Some((super::with_slashes(path), Some(target.as_path()))),
        })
        .collect()
    }
}
