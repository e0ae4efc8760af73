//! Uses stored traces to tell which mutants a changed test reaches, or used to reach.

use std::collections::BTreeSet;
use std::path::Path;

use crate::cache::StoredTrace;
use crate::model::{FileReach, name_of};
use crate::system::ChangedFile;

/// What stored traces say about one project's changed tests.
pub struct ChangedTestEvidence {
    /// The changed files, and the test files that mention one of them.
    pub tests: BTreeSet<String>,
    /// The traces that were taken at the merge base, and in which each changed file held tests.
    before: Vec<FileReach>,
    /// The traces of the present code.
    now: Vec<FileReach>,
    are_all_deleted: bool,
    /// Whether some file counts because it was seen to be read. Any test may use what one has read and kept.
    has_changed_inputs: bool,
    /// The changed files as a message names them: the first, and a count of the others.
    pub summary: String,
}

/// Whether the changed tests reach a mutant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChangedTestReach {
    /// They reach it now, or reached it at the merge base.
    Reached,
    /// No trace shows whether they reached it at the merge base.
    Unknown,
    /// They did not reach it at the merge base, and only a new trace can show whether they do now.
    NeedsNewTrace,
    NotReached,
}

impl ChangedTestEvidence {
    /// Combines the traces from `before` the change with those of `now`. `tree` holds the present files.
    pub(super) fn new(
        changes: &[ChangedFile],
        has_changed_inputs: bool,
        before: Vec<StoredTrace>,
        now: Vec<StoredTrace>,
        tree: &Path,
    ) -> Self {
        let held_tests = |file_reach: &FileReach| {
            changes.iter().all(|change| change.old.as_ref().is_some_and(|old| file_reach.files.contains(&old.path)))
        };
        let before: Vec<FileReach> = before.into_iter().map(|trace| trace.file_reach).filter(held_tests).collect();

        let mut tests: BTreeSet<String> = changes.iter().flat_map(ChangedFile::names).cloned().collect();
        let stems: Vec<&str> = changes.iter().flat_map(ChangedFile::names).map(|path| stem(path)).collect();
        let mentions_a_helper = |file: &&String| {
            let text = std::fs::read_to_string(tree.join(file)).unwrap_or_default();
            // Files mention a source file for its code, not for its inline tests, so only test helpers count.
            let is_helper = |stem: &&str| stem.to_lowercase().contains("test") && stem.len() > "tests".len();
            stems.iter().copied().filter(is_helper).any(|stem| text.contains(stem))
        };
        let files: BTreeSet<&String> = before.iter().flat_map(|file_reach| &file_reach.files).collect();
        tests.extend(files.into_iter().filter(mentions_a_helper).cloned());
        let are_all_deleted = tests.iter().all(|test| !tree.join(test).exists());
        Self {
            tests,
            summary: summary_of(changes),
            has_changed_inputs,
            before,
            now: now.into_iter().map(|trace| trace.file_reach).collect(),
            are_all_deleted,
        }
    }

    /// Returns whether a stored trace shows what the changed tests reached at the merge base.
    pub(super) fn has_trace_of_merge_base(&self) -> bool {
        !self.before.is_empty()
    }

    /// Returns whether the changed tests reach the mutant with this id.
    pub fn reach_of(&self, mutant: &str) -> ChangedTestReach {
        let is_reached_in =
            |traces: &[FileReach]| traces.iter().find_map(|trace| trace.is_reached_from(&self.tests, mutant));
        match (is_reached_in(&self.before), is_reached_in(&self.now)) {
            (None, _) if self.has_changed_inputs => ChangedTestReach::Reached,
            (None, _) => ChangedTestReach::Unknown,
            (Some(true), _) | (_, Some(true)) => ChangedTestReach::Reached,
            (_, None) if !self.are_all_deleted => ChangedTestReach::NeedsNewTrace,
            _ => ChangedTestReach::NotReached,
        }
    }
}

/// Names changed files for a message: the first, and a count of the others.
pub(super) fn summary_of(changes: &[ChangedFile]) -> String {
    let first = changes.iter().flat_map(ChangedFile::names).next().map_or("", String::as_str);
    if changes.len() > 1 { format!("{first} and {} more", changes.len() - 1) } else { first.to_owned() }
}

fn stem(path: &str) -> &str {
    name_of(path).rsplit_once('.').map_or(path, |(stem, _)| stem)
}
