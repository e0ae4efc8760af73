//! One mutant in `report.json`.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::evidence::EvidenceFields;
use crate::model::{
    Change, Diagnosis, Engine, Location, MutantResult, Operator, Source, Status, TestName, TriageDecision, Verdict,
};

/// An element of a file's `mutants` in the report.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct JsonMutant {
    id: String,
    mutator_name: Operator,
    pub location: Location,
    replacement: String,
    status: Status,
    engine: Engine,
    reused: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    rerun_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    triage: Option<TriageDecision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diagnosis: Option<Diagnosis>,
    /// The advice for a survivor.
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(flatten)]
    evidence: EvidenceFields,
    #[serde(skip_serializing_if = "Option::is_none")]
    fallback: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    killed_by: Vec<Arc<str>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    covered_by: Vec<Arc<str>>,
    reaching_tests: usize,
    /// The time of the mutant's trials, in milliseconds.
    duration: f64,
}

impl JsonMutant {
    /// Makes the entry for a mutant. `id_of` returns a test's id in the report.
    pub fn new(mutant: &MutantResult, mut id_of: impl FnMut(&Arc<TestName>) -> Arc<str>) -> Self {
        let verdict = &mutant.verdict;
        Self {
            id: mutant.id.clone(),
            mutator_name: mutant.operator,
            location: mutant.source.location(mutant.span),
            replacement: mutant.replacement.clone(),
            status: verdict.status,
            engine: verdict.engine,
            reused: verdict.reused,
            rerun_reason: verdict.rerun_reason.clone(),
            change: mutant.change,
            triage: mutant.decision.clone(),
            function: mutant.function.clone(),
            status_reason: verdict.reason.clone(),
            diagnosis: verdict.diagnosis,
            description: verdict.advice.clone(),
            evidence: EvidenceFields::of(verdict),
            fallback: verdict.fallback.clone(),
            killed_by: verdict.killed_by.iter().map(&mut id_of).collect(),
            covered_by: verdict.reached_by.iter().map(&mut id_of).collect(),
            reaching_tests: verdict.reaching_tests,
            duration: (verdict.seconds * 1e4).round() / 10.0,
        }
    }

    /// Converts the entry back. `tests` holds the report's tests by id.
    pub fn into_result(self, source: &Arc<Source>, tests: &HashMap<Arc<str>, Arc<TestName>>) -> MutantResult {
        let verdict = Verdict {
            status: self.status,
            engine: self.engine,
            reason: self.status_reason,
            omission: None,
            diagnosis: self.diagnosis,
            advice: self.description,
            evidence: self.evidence.into_evidence().map(Arc::new),
            reached_by: self.covered_by.iter().filter_map(|id| tests.get(id).cloned()).collect(),
            reaching_tests: self.reaching_tests,
            killed_by: self.killed_by.first().and_then(|id| tests.get(id).cloned()),
            fallback: self.fallback,
            reused: self.reused,
            rerun_reason: self.rerun_reason,
            footprint: None,
            seconds: self.duration / 1e3,
        };
        let Self { id, mutator_name: operator, replacement, function, .. } = self;
        MutantResult {
            id,
            source: source.clone(),
            operator,
            span: source.span(self.location),
            replacement,
            function,
            verdict,
            change: self.change,
            decision: self.triage,
        }
    }
}
