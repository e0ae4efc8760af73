//! The gates that a run must pass, and the thresholds by which its scores are coloured.

use serde::{Deserialize, Serialize};

/// The conditions that a run must meet to exit with success.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Gates {
    /// The minimum score of all projects together.
    #[serde(rename = "break")]
    pub min_score: Option<f64>,
    /// Whether a survivor fails the run if the baseline or the merge base does not have it.
    pub fail_on_new_survivors: bool,
    /// The highest CRAP score that a function may have.
    pub max_crap: Option<f64>,
}

/// The limits by which scores are coloured: green from `high`, yellow from `low`, and red below that.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Thresholds {
    pub high: u8,
    pub low: u8,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { high: 80, low: 60 }
    }
}
