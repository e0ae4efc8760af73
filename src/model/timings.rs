//! The time that a project took apart from its trials, whose time is in their verdicts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The breakdown of one project's time that `--timings` shows, in seconds summed over all workers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Timings {
    pub phases: BTreeMap<Phase, f64>,
    /// The part of the trials' time that went into controls and repeats.
    pub checks: f64,
    /// The least time in which the fast engine's build and the verdicts could have been had.
    #[serde(default)]
    pub floor: f64,
    /// The slowest tests of the baseline, the slowest first.
    pub slowest_tests: Vec<TestTime>,
}

/// A kind of work other than the trials that gave a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    /// Setting up sandboxes.
    Copy,
    /// Instrumenting and building for the fast engine.
    Build,
    /// Tracing the tests with no mutant.
    Baseline,
    /// Starting the fast engine's runners.
    Runners,
    /// The plain engine's builds and baselines.
    PlainSetUp,
    /// Fast trials that were inconclusive, so that the plain engine took the mutant.
    Abandoned,
    /// Recording the values that tests get with and without a survivor.
    Evidence,
}

/// The duration of one test in the baseline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestTime {
    pub name: String,
    pub seconds: f64,
}
