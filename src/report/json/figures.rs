//! What `report.json` says alike of a project, a file and a function. It is worked out anew when a report is read.

use serde::Serialize;

use crate::model::{Metrics, RiskPattern};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Figures {
    line_coverage: Option<f64>,
    score: Option<f64>,
    covered_score: Option<f64>,
    gap: Option<f64>,
    pub pattern: Option<RiskPattern>,
}

impl Figures {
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
