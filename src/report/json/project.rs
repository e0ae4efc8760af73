//! One project in `report.json`.

use serde::{Deserialize, Serialize};

use super::figures::ScoreFigures;
use crate::model::{KillMatrix, ProjectError, ProjectResult, RunScope, Timings};

/// An element of `polymut.projects` in the report.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct JsonProject {
    path: String,
    language: String,
    runner: String,
    #[serde(flatten, skip_deserializing)]
    figures: ScoreFigures,
    #[serde(default)]
    coverage_from: Vec<String>,
    /// The 95% confidence interval of the score, if that is estimated from a sample.
    score_interval: Option<[f64; 2]>,
    #[serde(rename = "break")]
    min_score: Option<f64>,
    seconds: f64,
    #[serde(rename = "obstacle")]
    error: Option<ProjectError>,
    untested: bool,
    warnings: Vec<String>,
    flaky_tests: Vec<String>,
    timings: Timings,
}

impl JsonProject {
    /// Makes the entry for a project.
    pub fn new(project: &ProjectResult, run_scope: &RunScope) -> Self {
        Self {
            path: project.path.clone(),
            language: project.language.clone(),
            runner: project.runner.clone(),
            figures: if project.error.is_none() {
                ScoreFigures::new(&project.metrics())
            } else {
                ScoreFigures::default()
            },
            coverage_from: project.coverage_from.clone(),
            score_interval: project.counts().interval().filter(|_| project.error.is_none() && run_scope.is_sample),
            min_score: project.min_score,
            seconds: project.seconds,
            error: project.error.clone(),
            untested: project.is_untested,
            warnings: project.warnings.clone(),
            flaky_tests: project.flaky_tests.clone(),
            timings: project.timings.clone(),
        }
    }

    /// Converts the entry back. The files and mutants are added afterwards.
    pub fn into_result(self) -> ProjectResult {
        let Self { path, language, runner, seconds, error, untested, warnings, flaky_tests, timings, .. } = self;
        ProjectResult {
            path,
            language,
            runner,
            mutants: Vec::new(),
            files: Vec::new(),
            matrix: KillMatrix::default(),
            coverage_from: self.coverage_from,
            min_score: self.min_score,
            error,
            is_untested: untested,
            warnings,
            flaky_tests,
            timings,
            seconds,
        }
    }
}
