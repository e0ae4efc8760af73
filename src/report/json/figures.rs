//! The figures that `report.json` gives for each project, file and function. They are recomputed when a report is read.

use serde::Serialize;

use crate::model::{Metrics, RiskPattern};

/// The coverage, the scores and the risk pattern of some code.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ScoreFigures {
    line_coverage: Option<f64>,
    score: Option<f64>,
    covered_score: Option<f64>,
    gap: Option<f64>,
    pub pattern: Option<RiskPattern>,
}

impl ScoreFigures {
    /// Computes the figures from their counts.
    pub fn new(metrics: &Metrics) -> Self {
        Self {
            line_coverage: metrics.coverage(),
            score: metrics.counts.score(),
            covered_score: metrics.counts.covered_score(),
            gap: metrics.gap(),
            pattern: metrics.pattern(),
        }
    }
}
