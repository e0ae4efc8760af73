//! One mutant in the results of a run.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::mutant::{Mutant, SKIPPED_PREFIX};
use super::operator::Operator;
use super::source::{Source, Span};
use super::triage::{TriageClass, TriageDecision};
use super::verdict::{Status, Verdict};

/// A mutant as reports show it, with its verdict.
#[derive(Clone, Debug)]
pub struct MutantResult {
    pub id: String,
    pub source: Arc<Source>,
    pub operator: Operator,
    pub span: Span,
    pub replacement: String,
    /// The name of the innermost named function around the mutant.
    pub function: Option<String>,
    pub verdict: Verdict,
    /// How the verdict compares with the baseline or the merge base, if there is one.
    pub change: Option<Change>,
    pub decision: Option<TriageDecision>,
}

/// How a mutant's verdict compares with that in the baseline or at the merge base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// The mutant survives, and did not before.
    New,
    /// The mutant survives, as it did before.
    Unchanged,
    /// The mutant survived before, and is now detected.
    Fixed,
}

impl MutantResult {
    /// Pairs a mutant with its verdict.
    pub fn new(mutant: &Mutant, verdict: Verdict) -> Self {
        Self {
            id: mutant.id.clone(),
            source: mutant.source.clone(),
            operator: mutant.operator,
            span: mutant.span,
            replacement: mutant.replacement.clone(),
            function: mutant.function_name().map(str::to_owned),
            verdict,
            change: None,
            decision: None,
        }
    }

    /// Groups one project's mutants by path. Those of one file must be next to each other.
    pub fn by_file(mutants: &[Self]) -> HashMap<&str, &[Self]> {
        let files = mutants.chunk_by(|one, next| one.source.path == next.source.path);
        files.map(|own| (own[0].source.path.as_str(), own)).collect()
    }

    /// Returns the line on which the mutant starts.
    pub fn line(&self) -> usize {
        self.source.line_of(self.span.start)
    }

    /// Returns the text that the mutant replaces.
    pub fn original(&self) -> &str {
        self.source.slice(self.span)
    }

    /// Returns the mutant's position as `file:line`.
    pub fn file_and_line(&self) -> String {
        format!("{}:{}", self.source.path, self.line())
    }

    /// Returns whether the user has taken the mutant out of the score, by skipping it or by triage.
    pub fn is_excluded(&self) -> bool {
        let is_skipped = self.verdict.reason.as_ref().is_some_and(|reason| reason.starts_with(SKIPPED_PREFIX));
        self.verdict.status == Status::Ignored && (is_skipped || self.is_triaged_out())
    }

    /// Returns whether a triage decision takes the mutant out of the score.
    pub fn is_triaged_out(&self) -> bool {
        self.decision.as_ref().is_some_and(TriageDecision::excludes) && !self.is_wrongly_equivalent()
    }

    /// Returns whether the mutant is triaged as equivalent although a test detects it.
    pub fn is_wrongly_equivalent(&self) -> bool {
        self.verdict.status.is_detected()
            && self.decision.as_ref().is_some_and(|it| it.class == TriageClass::Equivalent)
    }
}
