//! Finds the ledger's decisions in the code, and applies them to a run's verdicts.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::Languages;
use crate::model::{Mutant, Results, Source, Status, TriageDecision, Verdict};
use crate::triage::{self, Ledger};

#[derive(Default)]
pub struct Decisions {
    /// By the mutants' present ids.
    pub by_id: HashMap<String, TriageDecision>,
    /// The keys of those whose code is gone.
    pub stale: Vec<String>,
}

/// Every mutant of a file as it is in this tree, with its key. A file that cannot be read has none.
pub fn keyed_mutants(tree: &Path, file: &str, languages: Languages) -> Vec<(String, Mutant)> {
    let language = languages.0.iter().find(|language| language.is_code(file));
    let Some((language, text)) = language.zip(std::fs::read_to_string(tree.join(file)).ok()) else { return Vec::new() };
    triage::keyed_mutants(language.syntax(), &Arc::new(Source::new(file, text)))
}

impl Decisions {
    /// Those on the files that are wanted. `is_held_back` is asked with a key.
    pub fn find(
        ledger: &Ledger,
        tree: &Path,
        languages: Languages,
        is_wanted: impl Fn(&str) -> bool,
        is_held_back: impl Fn(&str) -> bool,
    ) -> Self {
        let entries = || ledger.entries.iter().filter(|(_, entry)| is_wanted(&entry.file));
        let files: BTreeSet<&String> = entries().map(|(_, entry)| &entry.file).collect();
        let mutants = files.into_iter().flat_map(|file| keyed_mutants(tree, file, languages));
        let ids: HashMap<String, String> = mutants.map(|(key, mutant)| (key, mutant.id)).collect();
        let mut decisions = Self::default();
        for (key, entry) in entries() {
            let decision = TriageDecision { is_held_back: is_held_back(key), ..entry.decision() };
            match ids.get(key) {
                Some(id) => _ = decisions.by_id.insert(id.clone(), decision),
                None => decisions.stale.push(key.clone()),
            }
        }
        decisions
    }

    pub fn label(&self, results: &mut Results) {
        results.mutants_mut().for_each(|mutant| mutant.decision = self.by_id.get(&mutant.id).cloned());
    }
}

/// Done last, so that the store keeps the verdicts themselves. Another shard may yet kill a pending one.
pub fn exclude(results: &mut Results) {
    for mutant in results.mutants_mut().filter(|mutant| mutant.is_triaged_out() && mutant.verdict.status.is_decided()) {
        let (reason, Verdict { engine, reused, .. }) =
            (mutant.decision.as_ref().map(TriageDecision::to_string), mutant.verdict.clone());
        (mutant.verdict, mutant.change) = (Verdict { reason, reused, ..Verdict::new(Status::Ignored, engine) }, None);
    }
}
