//! One row of a comparison.

use serde::Serialize;

use crate::model::{Metrics, ProjectResult, Results, Status, UnjudgedKind};
use crate::report::unjudged;

/// The `tool` of the rows that come from polymut.
pub(super) const OWN_TOOL: &str = "polymut";

/// The figures of one project in one report.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ComparisonRow {
    /// The repository's name, or an empty string if the report does not have it.
    pub repository: String,
    pub(super) project: String,
    pub(super) language: String,
    pub(super) tool: String,
    pub(super) line_coverage: Option<f64>,
    pub(super) score: Option<f64>,
    pub(super) covered_score: Option<f64>,
    pub(super) gap: Option<f64>,
    pub(super) detected: usize,
    pub(super) survivors: usize,
    pub(super) exclusions: Option<usize>,
    /// The number of files in the project, or in no project, that were not judged in whole or in part.
    pub(super) unjudged: Option<usize>,
    pub(super) seconds: Option<f64>,
    pub(super) sampled: bool,
    pub(super) partial: bool,
    /// Why the figures are not those of a full polymut run.
    pub(super) notes: Vec<String>,
    pub(super) finished_at: Option<String>,
    pub(super) commit: Option<String>,
}

impl ComparisonRow {
    /// Makes a row that holds only figures.
    pub(super) fn with_figures(metrics: &Metrics) -> Self {
        Self {
            line_coverage: metrics.coverage(),
            score: metrics.counts.score(),
            covered_score: metrics.counts.covered_score(),
            gap: metrics.gap(),
            detected: metrics.counts.detected(),
            survivors: metrics.counts.survivors(),
            ..Self::default()
        }
    }

    /// Makes the row for one project of a polymut report.
    pub(super) fn of(results: &Results, project: &ProjectResult) -> Self {
        let (run_scope, counts) = (&results.run_scope, project.counts());
        let is_unfinished = counts.of(Status::RuntimeError) > 0
            || counts.of(Status::Pending) > 0
                && (run_scope.is_cut_short || !run_scope.is_sample && run_scope.shard.is_none());
        let limits = [
            project.error.as_ref().map(|_| "not judged".to_owned()),
            run_scope.since.as_ref().map(|reference| format!("since {reference}")),
            run_scope.shard.as_ref().map(|shard| format!("shard {} of {}", shard.number, shard.count)),
            (!run_scope.only.is_empty()).then(|| format!("only {}", run_scope.only.join(" "))),
            (is_unfinished && project.error.is_none()).then(|| "unfinished".to_owned()),
        ];
        let limits: Vec<String> = limits.into_iter().flatten().collect();
        let margin = counts.interval().map(|[low, high]| format!(" (±{:.0})", (high - low) / 2.0)).unwrap_or_default();
        let sample = run_scope.is_sample.then(|| format!("sampled{margin}"));
        let part = (!limits.is_empty()).then(|| format!("partial: {}", limits.join(", ")));
        let left_out = results.unjudged.iter().filter(|entry| {
            let is_own =
                entry.project.as_ref() == Some(&project.path) && entry.language.as_ref() == Some(&project.language);
            is_own || entry.project.is_none()
        });
        let product =
            left_out.clone().filter(|it| it.kind.is_likely_product() && it.kind != UnjudgedKind::ProjectFailed);
        let gaps = Some(unjudged::by_kind(product)).filter(|counts| !counts.is_empty());
        Self {
            unjudged: Some(unjudged::file_count(left_out)),
            repository: results.origin.repository.clone().unwrap_or_default(),
            project: project.path.clone(),
            language: project.language.clone(),
            tool: OWN_TOOL.to_owned(),
            exclusions: Some(project.mutants.iter().filter(|mutant| mutant.is_excluded()).count()),
            seconds: Some(project.seconds),
            sampled: sample.is_some(),
            partial: part.is_some(),
            notes: sample
                .into_iter()
                .chain(part)
                .chain(gaps.map(|counts| format!("files not judged: {counts}")))
                .collect(),
            finished_at: results.origin.finished_at.clone(),
            commit: results.origin.commit.clone(),
            ..Self::with_figures(&if project.error.is_none() { project.metrics() } else { Metrics::default() })
        }
    }
}
