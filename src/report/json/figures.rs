//! What `report.json` says alike of a project, a file and a function. It is worked out anew when a report is read.

use serde::Serialize;

use crate::model::{Pattern, Reading};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Figures {
    line_coverage: Option<f64>,
    score: Option<f64>,
    covered_score: Option<f64>,
    gap: Option<f64>,
    pub pattern: Option<Pattern>,
}

impl Figures {
    pub fn new(reading: &Reading) -> Self {
        Self {
            line_coverage: reading.coverage(),
            score: reading.tally.score(),
            covered_score: reading.tally.covered_score(),
            gap: reading.gap(),
            pattern: reading.pattern(),
        }
    }
}
