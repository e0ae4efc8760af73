//! The results of a run. Reports are made from them, and a stored report is read back into them.

use serde::{Deserialize, Serialize};

use super::file::FileResult;
use super::gates::{Gates, Thresholds};
use super::kill_matrix::KillMatrix;
use super::mutant_result::{Change, MutantResult};
use super::project::ProjectError;
use super::run_scope::RunScope;
use super::status_counts::StatusCounts;
use super::timings::Timings;
use super::triage::Exclusions;
use super::unjudged::Unjudged;
use super::verdict::Status;

/// Everything that one run has found, in all projects.
#[derive(Debug, Default)]
pub struct Results {
    pub origin: RunOrigin,
    pub projects: Vec<ProjectResult>,
    pub file_notes: Vec<FileNote>,
    /// The code in scope that is no test and has no verdicts, by kind and then by path.
    pub unjudged: Vec<Unjudged>,
    /// The part of the repository that the run covers.
    pub run_scope: RunScope,
    pub exclusions: Exclusions,
    pub gates: Gates,
    pub thresholds: Thresholds,
    /// The earlier report that `--baseline` compares the run with.
    pub baseline: Option<BaselineSummary>,
    /// How many mutants `--verify` judged again.
    pub verified: usize,
    pub disagreements: Vec<Disagreement>,
    /// The seconds before the first project began, spent on finding, copying and mutating the code.
    pub start_up_seconds: f64,
    /// The wall-clock time of the whole run.
    pub seconds: f64,
}

/// Identifies a run among those of many repositories and days.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RunOrigin {
    pub repository: Option<String>,
    /// The user, group or folder that the repository belongs to, which tells it from others of its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    pub commit: Option<String>,
    /// The time at which the run ended, in RFC 3339 and UTC.
    pub finished_at: Option<String>,
    /// The names of the default operators in the version that made the run. A report may lack them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub default_operators: Vec<String>,
}

/// Everything that a run has found in one project.
#[derive(Debug, Default)]
pub struct ProjectResult {
    pub path: String,
    pub language: String,
    pub runner: String,
    /// The project's mutants, by file and then in source order.
    pub mutants: Vec<MutantResult>,
    /// The project's files in scope, in path order. Every file that has a mutant is among them.
    pub files: Vec<FileResult>,
    /// The `--coverage` files that the line coverage comes from. If there are none, the baseline measured it.
    pub coverage_from: Vec<String>,
    /// The score below which this project fails the run.
    pub min_score: Option<f64>,
    /// Why the project could not be judged, if it could not.
    pub error: Option<ProjectError>,
    /// Whether the project has no tests.
    pub is_untested: bool,
    pub warnings: Vec<String>,
    pub flaky_tests: Vec<String>,
    /// The kill matrix. Only `polymut tests` fills it, and no report stores it.
    pub matrix: KillMatrix,
    pub timings: Timings,
    pub seconds: f64,
}

/// What the report given to `--baseline` says about the code that this run has judged.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct BaselineSummary {
    pub score: Option<f64>,
    pub seconds: f64,
    /// The number of the baseline's survivors whose code no longer exists.
    pub gone: usize,
    /// The number of mutants that the user had excluded in the baseline.
    pub exclusions: Option<usize>,
}

/// A note on a file, or a part of one, that has no mutants because it could not be read or parsed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileNote {
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
}

/// A verdict of the fast engine that the plain engine overturned under `--verify`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Disagreement {
    pub id: String,
    pub fast: Status,
    pub plain: Status,
}

impl Results {
    /// Returns the mutants of all projects.
    pub fn mutants(&self) -> impl Iterator<Item = &MutantResult> {
        self.projects.iter().flat_map(|project| &project.mutants)
    }

    /// Returns the mutants of all projects, for changing them.
    pub fn mutants_mut(&mut self) -> impl Iterator<Item = &mut MutantResult> {
        self.projects.iter_mut().flat_map(|project| &mut project.mutants)
    }

    /// Returns the mutants that survived or that no test reaches.
    pub fn survivors(&self) -> impl Iterator<Item = &MutantResult> {
        self.mutants().filter(|mutant| mutant.verdict.status.is_survivor())
    }

    /// Returns the mutants that the user has taken out of the score.
    pub fn excluded(&self) -> impl Iterator<Item = &MutantResult> {
        self.mutants().filter(|mutant| mutant.is_excluded())
    }

    /// Returns the mutants that compare with the baseline in this way.
    pub fn with_change(&self, change: Change) -> impl Iterator<Item = &MutantResult> {
        self.mutants().filter(move |mutant| mutant.change == Some(change))
    }

    /// Returns the number of projects that could not be judged.
    pub fn failed_projects(&self) -> usize {
        self.projects.iter().filter(|project| project.error.is_some()).count()
    }

    /// Counts the mutants of all projects by status.
    pub fn counts(&self) -> StatusCounts {
        self.mutants().map(|mutant| mutant.verdict.status).collect()
    }
}

impl ProjectResult {
    /// Counts the project's mutants by status.
    pub fn counts(&self) -> StatusCounts {
        self.mutants.iter().map(|mutant| mutant.verdict.status).collect()
    }
}

impl std::fmt::Display for FileNote {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(formatter, "{}{line}: {}", self.file, self.message)
    }
}
