//! Many reports side by side: a row for each repository and project, with its earlier runs.

mod foreign;
mod formats;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::json;
use crate::model::{Metrics, ProjectResult, Results, Status};

pub use formats::Format;

const OWN_TOOL: &str = "polymut";

/// One project in one report.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    /// Empty if the report does not say.
    pub repository: String,
    project: String,
    language: String,
    tool: String,
    line_coverage: Option<f64>,
    score: Option<f64>,
    covered_score: Option<f64>,
    gap: Option<f64>,
    detected: usize,
    survivors: usize,
    exclusions: Option<usize>,
    seconds: Option<f64>,
    sampled: bool,
    partial: bool,
    /// Why its figures are not those of a whole run of polymut's.
    notes: Vec<String>,
    finished_at: Option<String>,
    commit: Option<String>,
}

#[derive(Serialize)]
pub struct Standing {
    #[serde(flatten)]
    latest: Row,
    /// All runs, the earliest first. Empty if there is only one.
    trend: Vec<Row>,
}

/// Tells polymut's reports and other tools' apart by their content.
pub fn read(text: &str) -> Result<Vec<Row>> {
    #[derive(Deserialize)]
    struct Marked {
        polymut: Option<serde::de::IgnoredAny>,
    }
    let text = text.trim_start_matches('\u{feff}').trim_start();
    if text.starts_with('<') {
        return foreign::pit(text);
    }
    if matches!(serde_json::from_str(text), Ok(Marked { polymut: None })) {
        return foreign::stryker(text);
    }
    let results = json::read(text)?;
    Ok(results.projects.iter().map(|project| Row::of(&results, project)).collect())
}

/// The widest gap first. Runs that have no time keep the order in which they were given.
pub fn standings(rows: Vec<Row>) -> Vec<Standing> {
    let mut runs: BTreeMap<[String; 4], Vec<Row>> = BTreeMap::new();
    for row in rows {
        runs.entry([&row.repository, &row.project, &row.language, &row.tool].map(String::clone)).or_default().push(row);
    }
    let standing = |mut trend: Vec<Row>| {
        trend.sort_by(|one, other| one.finished_at.cmp(&other.finished_at));
        Standing { latest: trend[trend.len() - 1].clone(), trend: if trend.len() > 1 { trend } else { Vec::new() } }
    };
    let mut standings: Vec<Standing> = runs.into_values().map(standing).collect();
    let gap = |standing: &Standing| standing.latest.gap.unwrap_or(f64::NEG_INFINITY);
    standings.sort_by(|one, other| gap(other).total_cmp(&gap(one)));
    standings
}

impl Row {
    fn with_figures(metrics: &Metrics) -> Self {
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

    fn of(results: &Results, project: &ProjectResult) -> Self {
        let (extent, counts) = (&results.extent, project.counts());
        let is_unfinished = counts.of(Status::RuntimeError) > 0
            || counts.of(Status::Pending) > 0 && (extent.is_cut_short || !extent.is_sample && extent.shard.is_none());
        let limits = [
            project.obstacle.as_ref().map(|_| "not judged".to_owned()),
            extent.since.as_ref().map(|reference| format!("since {reference}")),
            extent.shard.as_ref().map(|shard| format!("shard {} of {}", shard.number, shard.count)),
            (!extent.only.is_empty()).then(|| format!("only {}", extent.only.join(" "))),
            (is_unfinished && project.obstacle.is_none()).then(|| "unfinished".to_owned()),
        ];
        let limits: Vec<String> = limits.into_iter().flatten().collect();
        let margin =
            counts.interval().map(|[least, most]| format!(" (±{:.0})", (most - least) / 2.0)).unwrap_or_default();
        let sample = extent.is_sample.then(|| format!("sampled{margin}"));
        let part = (!limits.is_empty()).then(|| format!("partial: {}", limits.join(", ")));
        Self {
            repository: results.origin.repository.clone().unwrap_or_default(),
            project: project.path.clone(),
            language: project.language.clone(),
            tool: OWN_TOOL.to_owned(),
            exclusions: Some(project.mutants.iter().filter(|mutant| mutant.is_excluded()).count()),
            seconds: Some(project.seconds),
            sampled: sample.is_some(),
            partial: part.is_some(),
            notes: sample.into_iter().chain(part).collect(),
            finished_at: results.origin.finished_at.clone(),
            commit: results.origin.commit.clone(),
            ..Self::with_figures(&if project.obstacle.is_none() { project.metrics() } else { Metrics::default() })
        }
    }
}
