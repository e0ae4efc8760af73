//! Groups the rows of many reports into a history for each project.

use std::collections::BTreeMap;

use serde::Serialize;

use super::row::ComparisonRow;

/// All runs of one tool on one project of one repository.
#[derive(Serialize)]
pub struct ProjectHistory {
    #[serde(flatten)]
    pub(super) latest: ComparisonRow,
    /// All runs, the earliest first. It is empty if there is only one.
    pub(super) trend: Vec<ComparisonRow>,
}

/// Groups rows by project, with the widest gap between coverage and score first. Runs that have no time keep the order
/// in which they were given.
pub fn group_by_project(rows: Vec<ComparisonRow>) -> Vec<ProjectHistory> {
    let mut runs: BTreeMap<[String; 4], Vec<ComparisonRow>> = BTreeMap::new();
    for row in rows {
        runs.entry([&row.repository, &row.project, &row.language, &row.tool].map(String::clone)).or_default().push(row);
    }
    let history = |mut trend: Vec<ComparisonRow>| {
        trend.sort_by(|one, other| one.finished_at.cmp(&other.finished_at));
        ProjectHistory {
            latest: trend[trend.len() - 1].clone(),
            trend: if trend.len() > 1 { trend } else { Vec::new() },
        }
    };
    let mut histories: Vec<ProjectHistory> = runs.into_values().map(history).collect();
    let gap = |history: &ProjectHistory| history.latest.gap.unwrap_or(f64::NEG_INFINITY);
    histories.sort_by(|one, other| gap(other).total_cmp(&gap(one)));
    histories
}
