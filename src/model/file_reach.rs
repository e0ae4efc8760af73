//! Which test files reach each mutant: the part of a trace that is kept, to tell what a changed test can affect.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileReach {
    /// Every file that holds a test. The empty name stands for the tests whose file is not known.
    pub files: Vec<String>,
    /// Sets of indexes into `files`. Most mutants share theirs with their neighbours.
    pub groups: Vec<Vec<usize>>,
    /// By id, an index into `groups`.
    pub mutants: HashMap<String, usize>,
}

impl FileReach {
    /// `None` if this mutant was not traced.
    pub fn is_reached_from(&self, tests: &BTreeSet<String>, mutant: &str) -> Option<bool> {
        let group = self.groups.get(*self.mutants.get(mutant)?)?;
        Some(group.iter().any(|&file| self.files.get(file).is_none_or(|file| file.is_empty() || tests.contains(file))))
    }
}
