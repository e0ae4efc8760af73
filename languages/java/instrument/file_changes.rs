//! Puts other files into a sandbox's build folders for one run of tests, and takes them out again.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::system;

/// For each path in the baseline's sandbox, the file whose content it is to have, or `None` if it is not to exist.
pub type FileChanges = BTreeMap<PathBuf, Option<PathBuf>>;

/// What some files of one sandbox held before they were changed.
pub struct ReplacedFiles<'a> {
    tree: &'a Path,
    contents: Vec<(PathBuf, Option<Vec<u8>>)>,
}

impl<'a> ReplacedFiles<'a> {
    /// Starts with no change to the sandbox that has this root.
    pub fn new(tree: &'a Path) -> Self {
        Self { tree, contents: Vec::new() }
    }

    /// Makes the changes. `baseline_tree` is the root into which their paths lead.
    pub fn apply(&mut self, changes: &FileChanges, baseline_tree: &Path) -> Result<()> {
        for (path, source) in changes {
            let (path, content) = (self.tree.join(path.strip_prefix(baseline_tree)?), source.as_ref().map(fs::read));
            self.contents.push((path.clone(), fs::read(&path).ok()));
            self.put(&path, content.transpose()?.as_deref())?;
        }
        Ok(())
    }

    /// Undoes the changes.
    pub fn restore(self) -> Result<()> {
        self.contents.iter().rev().try_for_each(|(path, content)| self.put(path, content.as_deref()))
    }

    fn put(&self, path: &Path, content: Option<&[u8]>) -> Result<()> {
        // polymut itself is not confined, so a write through a link could change the user's files.
        let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != self.tree);
        ensure!(!folders.any(Path::is_symlink), "one of its build folders is a link");
        system::remove_all(path)?;
        if let Some(content) = content {
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(path, content)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changed_added_and_removed_files_are_put_back() {
        let (tree, baseline) = (tempfile::tempdir().unwrap(), Path::new("baseline"));
        let path = |name: &str| tree.path().join(name);
        ["changed", "removed", "source"].iter().for_each(|name| fs::write(path(name), name).unwrap());
        let changes = [("changed", Some(path("source"))), ("new/added", Some(path("source"))), ("removed", None)];
        let contents =
            || ["changed", "new/added", "removed"].map(|it| fs::read_to_string(path(it)).unwrap_or_default());
        let mut replaced = ReplacedFiles::new(tree.path());
        replaced.apply(&changes.map(|(name, source)| (baseline.join(name), source)).into(), baseline).unwrap();
        assert_eq!(contents(), ["source", "source", ""]);
        replaced.restore().unwrap();
        assert_eq!(contents(), ["changed", "", "removed"]);
    }

    #[cfg(unix)]
    #[test]
    fn nothing_is_written_through_a_link() {
        let [tree, outside] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        fs::write(outside.path().join("file"), "kept").unwrap();
        std::os::unix::fs::symlink(outside.path(), tree.path().join("link")).unwrap();
        let changes = [(tree.path().join("link/file"), None)].into();
        assert!(ReplacedFiles::new(tree.path()).apply(&changes, tree.path()).is_err());
        assert!(outside.path().join("file").exists());
    }
}
