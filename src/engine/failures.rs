//! The one rule that tells a failing test from a flaky one in a baseline.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// A failing test is run at least this often before it counts as always failing.
const LEAST_RUNS: usize = 3;
/// More runs are made only within this time. A test that fails by chance may well do so three times in a row.
const TIME_FOR_MORE_RUNS: Duration = Duration::from_secs(10);

/// The tests that failed in each of several runs under the same conditions, with no mutant.
pub struct FailureHistory {
    runs: Vec<BTreeSet<String>>,
    began: Instant,
}

impl FailureHistory {
    /// Starts a history with no runs.
    pub fn new() -> Self {
        Self { runs: Vec::new(), began: Instant::now() }
    }

    /// Adds a run in which exactly these tests failed.
    pub fn record(&mut self, failed: impl IntoIterator<Item = String>) {
        self.runs.push(failed.into_iter().collect());
    }

    /// Returns the number of runs in which some test failed.
    pub fn failed_runs(&self) -> usize {
        self.runs.iter().filter(|failed| !failed.is_empty()).count()
    }

    /// Returns the tests that failed in every run.
    pub fn always_failing(&self) -> BTreeSet<String> {
        let in_first = self.runs.first().into_iter().flatten();
        in_first.filter(|test| self.runs.iter().all(|failed| failed.contains(*test))).cloned().collect()
    }

    /// Returns the tests that failed in some runs and not in others.
    pub fn flaky(&self) -> BTreeSet<String> {
        let always = self.always_failing();
        self.runs.iter().flatten().filter(|test| !always.contains(*test)).cloned().collect()
    }

    /// Returns whether `runs` failed runs are enough to give up, where `most_runs` are allowed if they are quick.
    pub fn should_give_up(&self, runs: usize, most_runs: usize) -> bool {
        runs >= most_runs || runs >= LEAST_RUNS && self.began.elapsed() > TIME_FOR_MORE_RUNS
    }
}
