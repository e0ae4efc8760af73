//! Stand-ins for the file watchers on macOS and Windows. Their file events can arrive late, so the whole sandbox is
//! scanned after every trial.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A write watch that never knows what was written.
pub struct NoWatch;

impl NoWatch {
    /// Makes the watch.
    pub fn new() -> Self {
        Self
    }

    /// Returns true, which tells the caller to examine the folder itself.
    pub fn add(&mut self, _folder: &Path, _reported_as: &Path) -> bool {
        true
    }

    /// Returns `None`, which means that any path may have been written.
    pub fn take_writes(&mut self) -> Option<BTreeSet<PathBuf>> {
        None
    }
}

/// A watch for opened files that counts each as opened.
pub struct NoOpenWatch(Vec<String>);

impl NoOpenWatch {
    /// Makes the watch for these files.
    pub fn new<'a>(_folder: &Path, files: impl IntoIterator<Item = &'a String>) -> Self {
        Self(files.into_iter().cloned().collect())
    }

    /// Returns all files the first time, and then none.
    pub fn take_opened(&mut self) -> Vec<String> {
        std::mem::take(&mut self.0)
    }
}
