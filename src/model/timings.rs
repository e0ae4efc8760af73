//! Where a project's time went, apart from its trials, whose time is in their verdicts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Seconds, summed over all workers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Timings {
    pub phases: BTreeMap<Phase, f64>,
    /// The part of the trials that went into controls and repeats.
    pub checks: f64,
    /// In the baseline, the slowest first.
    pub slowest_tests: Vec<TestTime>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    Copy,
    Build,
    Baseline,
    /// Readying the fast engine's runners.
    Runners,
    /// The plain engine's builds and baselines.
    PlainSetUp,
    /// Fast trials that ended in doubt.
    Abandoned,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestTime {
    pub name: String,
    pub seconds: f64,
}
