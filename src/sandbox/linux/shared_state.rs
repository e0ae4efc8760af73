//! What the sandboxes of one run know together about writes outside the repository.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::places::WritablePlaces;
use crate::sandbox::level::Level;

/// What the sandboxes of one run share on Linux.
pub struct SharedWriteState {
    /// The overlay level's places outside the repository.
    pub(super) places: WritablePlaces,
    /// What code with no mutant has written outside the guarded level's sandboxes.
    pub(super) usual_writes: Mutex<UsualWrites>,
}

impl SharedWriteState {
    /// Finds the places to overlay, if the level needs them.
    pub fn new(level: Level, root: &Path) -> Self {
        let places = if level == Level::Overlay { WritablePlaces::find(root) } else { Default::default() };
        Self { places, usual_writes: Mutex::default() }
    }
}

/// What code with no mutant has written outside the sandboxes of a run.
#[derive(Default)]
pub struct UsualWrites {
    /// The entries that the run has made, with all that is below them.
    pub created: HashSet<PathBuf>,
    /// The user's entries that it has changed.
    pub changed: HashSet<PathBuf>,
    /// The paths that it was denied. The tests pass without them.
    pub denied: HashSet<PathBuf>,
    /// The originals that it reached by resolving a placeholder, so that the write had to be redirected.
    pub redirected: BTreeSet<PathBuf>,
}
