//! All that a run found: what the reports are made from, and what a stored report is read back into.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Exclusions, FileResult, Gates, KillMatrix, Mutant, Operator, ProjectError, RunScope, Source, Span, Status,
    StatusCounts, Thresholds, Timings, TriageDecision, Verdict,
};

#[derive(Debug, Default)]
pub struct Results {
    pub origin: RunOrigin,
    pub projects: Vec<ProjectResult>,
    pub file_notes: Vec<FileNote>,
    pub extent: RunScope,
    pub exclusions: Exclusions,
    pub gates: Gates,
    pub thresholds: Thresholds,
    pub baseline: Option<BaselineSummary>,
    /// How many mutants `--verify` judged again.
    pub verified: usize,
    pub disagreements: Vec<Disagreement>,
    /// The part of `seconds` before the first project began: finding, copying and mutating.
    pub start_up: f64,
    pub seconds: f64,
}

/// Which run this is, among those of many repositories and days.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RunOrigin {
    pub repository: Option<String>,
    pub commit: Option<String>,
    /// RFC 3339, in UTC.
    pub finished_at: Option<String>,
}

#[derive(Debug, Default)]
pub struct ProjectResult {
    pub path: String,
    pub language: String,
    pub runner: String,
    /// By file, then in source order.
    pub mutants: Vec<MutantResult>,
    /// By path. Every file that has a mutant is among them.
    pub files: Vec<FileResult>,
    /// The files of `--coverage` that its lines come from. With none, the baseline measured them.
    pub coverage_from: Vec<String>,
    /// Its own gate.
    pub least_score: Option<f64>,
    pub obstacle: Option<ProjectError>,
    pub is_untested: bool,
    pub warnings: Vec<String>,
    pub flaky_tests: Vec<String>,
    /// Only `polymut tests` fills it, and no report holds it.
    pub matrix: KillMatrix,
    pub timings: Timings,
    pub seconds: f64,
}

/// A mutant as a reader sees it, with its verdict.
#[derive(Clone, Debug)]
pub struct MutantResult {
    pub id: String,
    pub source: Arc<Source>,
    pub operator: Operator,
    pub span: Span,
    pub replacement: String,
    pub function: Option<String>,
    pub verdict: Verdict,
    pub change: Option<Change>,
    pub decision: Option<TriageDecision>,
}

/// How a mutant stands against a baseline or the merge base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// It survives, and did not.
    New,
    /// It survives, as before.
    Unchanged,
    /// It survived, and is now detected.
    Fixed,
}

/// What the baseline says of the code that this run has judged.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct BaselineSummary {
    pub score: Option<f64>,
    pub seconds: f64,
    /// How many of its survivors no longer exist.
    pub gone: usize,
    /// How many mutants its user had excluded.
    pub exclusions: Option<usize>,
}

/// A file, or a part of one, that has no mutants because it could not be read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileNote {
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
}

/// A verdict of the fast engine that the plain one overturned.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Disagreement {
    pub id: String,
    pub fast: Status,
    pub plain: Status,
}

impl Results {
    pub fn mutants(&self) -> impl Iterator<Item = &MutantResult> {
        self.projects.iter().flat_map(|project| &project.mutants)
    }

    pub fn mutants_mut(&mut self) -> impl Iterator<Item = &mut MutantResult> {
        self.projects.iter_mut().flat_map(|project| &mut project.mutants)
    }

    pub fn survivors(&self) -> impl Iterator<Item = &MutantResult> {
        self.mutants().filter(|mutant| mutant.verdict.status.is_survivor())
    }

    pub fn with_change(&self, change: Change) -> impl Iterator<Item = &MutantResult> {
        self.mutants().filter(move |mutant| mutant.change == Some(change))
    }

    pub fn counts(&self) -> StatusCounts {
        self.mutants().map(|mutant| mutant.verdict.status).collect()
    }
}

impl ProjectResult {
    pub fn counts(&self) -> StatusCounts {
        self.mutants.iter().map(|mutant| mutant.verdict.status).collect()
    }
}

impl MutantResult {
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

    /// Of one project's mutants, by path.
    pub fn by_file(mutants: &[Self]) -> HashMap<&str, &[Self]> {
        let files = mutants.chunk_by(|one, next| one.source.path == next.source.path);
        files.map(|own| (own[0].source.path.as_str(), own)).collect()
    }

    pub fn line(&self) -> usize {
        self.source.line_of(self.span.start)
    }

    /// `file:line`.
    pub fn place(&self) -> String {
        format!("{}:{}", self.source.path, self.line())
    }
}

impl std::fmt::Display for FileNote {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(formatter, "{}{line}: {}", self.file, self.message)
    }
}
