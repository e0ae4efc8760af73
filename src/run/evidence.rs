//! Asks stored traces which mutants a changed test reaches, or used to reach.

use std::collections::BTreeSet;
use std::path::Path;

use crate::model::{FileReach, name_of};
use crate::store::StoredTrace;
use crate::system::ChangedFile;

/// What stored traces say of one project's changed tests.
pub(super) struct Evidence {
    /// The changed files, and the tests that name one of them.
    pub tests: BTreeSet<String>,
    /// The traces that were taken at the merge base, and in which each changed file held tests.
    before: Vec<FileReach>,
    now: Vec<FileReach>,
    are_all_gone: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Reached,
    /// No trace says whether the tests used to reach it.
    Unknown,
    /// They did not, and only a new trace can say whether they do.
    Open,
    Apart,
}

impl Evidence {
    pub fn new(changes: &[ChangedFile], before: Vec<StoredTrace>, now: Vec<StoredTrace>, tree: &Path) -> Self {
        let held_tests = |reaches: &FileReach| {
            changes.iter().all(|change| change.old.as_ref().is_some_and(|old| reaches.files.contains(&old.path)))
        };
        let before: Vec<FileReach> = before.into_iter().map(|trace| trace.reaches).filter(held_tests).collect();

        let mut tests: BTreeSet<String> = changes.iter().flat_map(ChangedFile::names).cloned().collect();
        let stems: Vec<&str> = changes.iter().flat_map(ChangedFile::names).map(|path| stem(path)).collect();
        let names_one = |file: &&String| {
            let text = std::fs::read_to_string(tree.join(file)).unwrap_or_default();
            // A source is named by its users for its code, and not for its tests.
            let is_helper = |stem: &&str| stem.to_lowercase().contains("test") && stem.len() > "tests".len();
            stems.iter().copied().filter(is_helper).any(|stem| text.contains(stem))
        };
        let files: BTreeSet<&String> = before.iter().flat_map(|reaches| &reaches.files).collect();
        tests.extend(files.into_iter().filter(names_one).cloned());
        let are_all_gone = tests.iter().all(|test| !tree.join(test).exists());
        Self { tests, before, now: now.into_iter().map(|trace| trace.reaches).collect(), are_all_gone }
    }

    pub fn standing(&self, mutant: &str) -> Standing {
        let says = |traces: &[FileReach]| traces.iter().find_map(|trace| trace.is_reached_from(&self.tests, mutant));
        match (says(&self.before), says(&self.now)) {
            (None, _) => Standing::Unknown,
            (Some(true), _) | (_, Some(true)) => Standing::Reached,
            (_, None) if !self.are_all_gone => Standing::Open,
            _ => Standing::Apart,
        }
    }
}

fn stem(path: &str) -> &str {
    name_of(path).rsplit_once('.').map_or(path, |(stem, _)| stem)
}
