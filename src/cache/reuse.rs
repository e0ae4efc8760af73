//! Decides which stored verdicts a project reuses, and which of them it must discard again.

use std::collections::HashSet;

use tracing::debug;

use super::database::{CacheKey, ResultsDatabase};
use super::file_index::{CacheInputs, FileIndex};
use super::inputs::{KnownInputs, TrialSettings};
use super::record::{InputRecord, RecordContext};
use crate::discovery::ConfiguredProject;
use crate::model::{MutantResult, ObservedInputs, ProjectResult, Status, Verdict};

/// One project's entry in the results database. The default value stands for a project with nothing to judge.
#[derive(Default)]
pub struct ProjectCache {
    pub key: CacheKey,
    /// If no earlier run had this key, the name of one input that differs from the project's last run.
    pub changed_input: Option<String>,
    known: KnownInputs,
    /// It is `None` until a baseline has passed under the key.
    record: Option<InputRecord>,
}

impl ProjectCache {
    /// Finds the entry whose inputs are all as they are now, or else creates one.
    pub fn open(
        database: &mut ResultsDatabase,
        configured: &ConfiguredProject,
        index: &FileIndex,
        settings: TrialSettings,
    ) -> Self {
        let (project, known) = (configured.id(), KnownInputs::of(configured, index, settings));
        let found = find_entry(database, &project, RecordContext { configured, known: &known, index });
        debug!(project, inputs = known.digests.len(), is_new = found.is_err(), "computed the cache key");
        match found {
            Ok((key, record)) => {
                database.touch(key);
                Self { key, changed_input: None, known, record: Some(record) }
            }
            Err(changed) => {
                changed.iter().for_each(|input| debug!(project, input, "a cache input has changed"));
                // A file's name says more than "the toolchain" does.
                let changed_input = changed.into_iter().min_by_key(|name| name.contains(' '));
                Self { key: database.add_key(&project, &known.digests), changed_input, known, record: None }
            }
        }
    }

    /// Returns what a project reads in the tree that `index` describes, if a stored record is still true of it.
    pub fn stored_reads(
        database: &mut ResultsDatabase,
        configured: &ConfiguredProject,
        index: &FileIndex,
        settings: TrialSettings,
    ) -> Option<ObservedInputs> {
        let projects = [configured.id(), reads_only_id(configured)];
        if projects.iter().all(|project| database.keys(project).is_empty()) {
            return None;
        }
        let context = RecordContext { configured, known: &KnownInputs::of(configured, index, settings), index };
        projects.iter().find_map(|project| Some(find_entry(database, project, context).ok()?.1.observed))
    }

    /// Stores what a baseline has read that ran for no other purpose, and returns it as [`Self::stored_reads`] will.
    pub fn store_reads(
        database: &mut ResultsDatabase,
        configured: &ConfiguredProject,
        index: &FileIndex,
        settings: TrialSettings,
        observed: &ObservedInputs,
    ) -> ObservedInputs {
        let known = KnownInputs::of(configured, index, settings);
        let record = InputRecord::new(observed, None, RecordContext { configured, known: &known, index });
        let key = database.add_key(&reads_only_id(configured), &known.digests);
        database.record_inputs(key, &record);
        record.observed
    }

    /// Adds what a baseline has read to the entry.
    pub fn add_observed(
        &mut self,
        database: &mut ResultsDatabase,
        configured: &ConfiguredProject,
        index: &FileIndex,
        observed: &ObservedInputs,
    ) {
        let context = RecordContext { configured, known: &self.known, index };
        let record = InputRecord::new(observed, self.record.take(), context);
        debug!(project = configured.path(), inputs = record.states.len(), "recorded what the baseline has read");
        database.record_inputs(self.key, &record);
        self.record = Some(record);
    }

    /// Returns whether the project's verdicts depend on the file at a path from the root.
    pub fn depends_on(&self, file: &str) -> bool {
        self.known.digests.contains_key(file) || self.record.as_ref().is_some_and(|it| it.states.contains_key(file))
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
            verdict.reused
                && (verdict.status == Status::Killed && may_be_flaky || verdict.status.is_detected() && has_clashed)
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

/// Returns the name under which a project's records without verdicts are kept, so that they evict no verdicts.
fn reads_only_id(configured: &ConfiguredProject) -> String {
    format!("reads of {}", configured.id())
}

/// Returns the entry whose inputs are all as they are now, or else the inputs that differ from the latest entry's.
fn find_entry(
    database: &mut ResultsDatabase,
    project: &str,
    context: RecordContext,
) -> Result<(CacheKey, InputRecord), Vec<String>> {
    let mut latest_changes = None;
    for (key, known) in database.keys(project) {
        let mut changed = changed_inputs(&context.known.digests, &known);
        if changed.is_empty() {
            let Some(record) = database.input_record(key) else { continue };
            changed = changed_inputs(&record.present_states(context), &record.states);
            if changed.is_empty() {
                return Ok((key, record));
            }
        }
        latest_changes.get_or_insert(changed);
    }
    Err(latest_changes.unwrap_or_default())
}

/// Returns the names of the inputs that are new, gone or different.
fn changed_inputs(now: &CacheInputs, before: &CacheInputs) -> Vec<String> {
    let names = now.keys().chain(before.keys().filter(|name| !now.contains_key(*name)));
    names.filter(|name| now.get(*name) != before.get(*name)).cloned().collect()
}

fn is_new(mutant: &MutantResult) -> bool {
    mutant.verdict.status.is_decided() && !mutant.verdict.reused
}
