//! Which test files reach each mutant. This part of a trace is stored, to tell what a changed test can affect.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

/// The test files that reach each mutant of one project.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileReach {
    /// Every file that holds a test. The empty name stands for the tests whose file is not known.
    pub files: Vec<String>,
    /// Sets of indexes into `files`. Most mutants share theirs with their neighbours.
    pub groups: Vec<Vec<usize>>,
    /// For each mutant's id, an index into `groups`.
    pub mutants: HashMap<String, usize>,
}

impl FileReach {
    /// Returns whether any of these test files may reach the mutant, or `None` if the mutant was not traced.
    pub fn is_reached_from(&self, tests: &BTreeSet<String>, mutant: &str) -> Option<bool> {
        let group = self.groups.get(*self.mutants.get(mutant)?)?;
        Some(group.iter().any(|&file| self.files.get(file).is_none_or(|file| file.is_empty() || tests.contains(file))))
    }
}
