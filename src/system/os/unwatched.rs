//! macOS and Windows may tell of a write only some time after it, so there a sandbox is walked after every trial.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub struct WriteWatch;

impl WriteWatch {
    pub fn new() -> Self {
        Self
    }

    pub fn add(&mut self, _folder: &Path, _reported_as: &Path) -> bool {
        true
    }

    pub fn take_writes(&mut self) -> Option<BTreeSet<PathBuf>> {
        None
    }
}
