//! Matches triage decisions with the mutants of the present code, and applies them to a run's verdicts.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::file::TriageFile;
use super::key::keyed_mutants;
use crate::discovery::{Languages, read_source};
use crate::model::{Mutant, Results, Status, TriageDecision, Verdict};

/// The triage decisions, matched with the mutants that exist now.
#[derive(Default)]
pub struct TriageDecisions {
    /// The decisions by their mutants' present ids.
    by_id: HashMap<String, TriageDecision>,
    /// The keys of the decisions whose code has changed or is gone.
    pub stale: Vec<String>,
}

/// Returns every mutant of a file in this tree, each with its key. An unreadable file has none.
pub(super) fn keyed_mutants_in(tree: &Path, file: &str, languages: Languages) -> Vec<(String, Mutant)> {
    let Some(language) = languages.of_file(file) else { return Vec::new() };
    read_source(language, tree, file).map_or(Vec::new(), |source| keyed_mutants(language.syntax(), &Arc::new(source)))
}

impl TriageDecisions {
    /// Matches the decisions on the files that `is_wanted` accepts. `awaits_review` is called with a decision's key.
    pub fn find(
        triage: &TriageFile,
        tree: &Path,
        languages: Languages,
        is_wanted: impl Fn(&str) -> bool,
        awaits_review: impl Fn(&str) -> bool,
    ) -> Self {
        let entries = || triage.entries.iter().filter(|(_, entry)| is_wanted(&entry.file));
        let files: BTreeSet<&String> = entries().map(|(_, entry)| &entry.file).collect();
        let mutants = files.into_iter().flat_map(|file| keyed_mutants_in(tree, file, languages));
        let ids: HashMap<String, String> = mutants.map(|(key, mutant)| (key, mutant.id)).collect();
        let mut decisions = Self::default();
        for (key, entry) in entries() {
            let decision = TriageDecision { awaits_review: awaits_review(key), ..entry.decision() };
            match ids.get(key) {
                Some(id) => _ = decisions.by_id.insert(id.clone(), decision),
                None => decisions.stale.push(key.clone()),
            }
        }
        decisions
    }

    /// Reads all decisions at `root`, and matches them with the user's own files.
    pub(super) fn find_all(root: &Path, languages: Languages) -> Result<Self> {
        Ok(Self::find(&TriageFile::load(root)?, root, languages, |_| true, |_| false))
    }

    /// Attaches each decision to its mutant's result.
    pub fn label(&self, results: &mut Results) {
        results.mutants_mut().for_each(|mutant| mutant.decision = self.by_id.get(&mutant.id).cloned());
    }
}

/// Turns the verdicts that a decision excludes into `Ignored`. It is done last, so that the cache keeps the real
/// verdicts. A pending mutant is left alone, since another shard may still kill it.
pub fn exclude_triaged(results: &mut Results) {
    for mutant in results.mutants_mut().filter(|mutant| mutant.is_triaged_out() && mutant.verdict.status.is_decided()) {
        let (reason, Verdict { engine, reused, .. }) =
            (mutant.decision.as_ref().map(TriageDecision::to_string), mutant.verdict.clone());
        (mutant.verdict, mutant.change) = (Verdict { reason, reused, ..Verdict::new(Status::Ignored, engine) }, None);
    }
}

/// Returns an earlier run's results with the decisions that the triage file holds now.
pub fn with_current_decisions(mut results: Results, root: &Path, languages: Languages) -> Result<Results> {
    TriageDecisions::find_all(root, languages)?.label(&mut results);
    Ok(results)
}
