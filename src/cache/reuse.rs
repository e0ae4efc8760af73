//! Decides which stored verdicts a project reuses, and which of them it must discard again.

use std::collections::HashSet;

use tracing::debug;

use super::database::{CacheKey, ResultsDatabase};
use super::file_index::FileIndex;
use super::inputs::{TrialSettings, cache_inputs};
use crate::discovery::ConfiguredProject;
use crate::model::{MutantResult, ProjectResult, Status, Verdict};

/// One project's entry in the results database. The default value stands for a project with nothing to judge.
#[derive(Default)]
pub struct ProjectCache {
    pub key: CacheKey,
    /// If no earlier run had this key, the name of one input that differs from the project's last run.
    pub changed_input: Option<String>,
}

impl ProjectCache {
    /// Computes the project's cache inputs, and finds or creates their entry.
    pub fn open(
        database: &mut ResultsDatabase,
        configured: &ConfiguredProject,
        index: &FileIndex,
        settings: TrialSettings,
    ) -> Self {
        let (key, changed_input) = database.key_for(&configured.id(), &cache_inputs(configured, index, settings));
        Self { key, changed_input }
    }

    /// Gives these mutants their stored verdicts, and returns those that have one.
    pub fn reuse_verdicts(
        &self,
        database: &mut ResultsDatabase,
        result: &mut ProjectResult,
        mutants: impl Iterator<Item = usize>,
    ) -> Vec<usize> {
        let mut stored = database.verdicts(self.key);
        let reuse = |mutant: usize| {
            let judged = &mut result.mutants[mutant];
            judged.verdict = Verdict { reused: true, ..stored.remove(&judged.id)? };
            Some(mutant)
        };
        mutants.filter_map(reuse).collect()
    }

    /// Stores the tests that have just proved flaky. Then discards each reused kill among `mutants` that those tests
    /// or a clash between workers could explain, and returns the mutants that must be judged again.
    pub fn discard_unreliable_kills(
        &self,
        database: &mut ResultsDatabase,
        result: &ProjectResult,
        mutants: &[usize],
        newly_flaky: &HashSet<String>,
        has_clashed: bool,
    ) -> Vec<usize> {
        database.record_flaky_tests(self.key, &Vec::from_iter(newly_flaky.iter().cloned()));
        let is_unreliable = |mutant: &usize| {
            let verdict = &result.mutants[*mutant].verdict;
            let may_be_flaky =
                verdict.killed_by.as_ref().map_or(!newly_flaky.is_empty(), |it| newly_flaky.contains(&it.name));
            verdict.reused && verdict.status == Status::Killed && (may_be_flaky || has_clashed)
        };
        let unreliable: Vec<usize> = mutants.iter().copied().filter(is_unreliable).collect();
        for id in unreliable.iter().map(|&mutant| &result.mutants[mutant].id) {
            debug!(mutant = id, has_clashed, "discarded a reused kill, since the tests have proved unreliable");
            database.forget(self.key, id);
        }
        unreliable
    }

    /// Removes from the database the verdicts that this run has given the project.
    pub fn discard_new_verdicts(&self, database: &mut ResultsDatabase, result: &ProjectResult) {
        result.mutants.iter().filter(|it| is_new(it)).for_each(|mutant| database.forget(self.key, &mutant.id));
    }

    /// Returns whether this run has given the project any verdict that it did not reuse.
    pub fn has_new_verdicts(result: &ProjectResult) -> bool {
        result.mutants.iter().any(is_new)
    }
}

fn is_new(mutant: &MutantResult) -> bool {
    mutant.verdict.status.is_decided() && !mutant.verdict.reused
}
