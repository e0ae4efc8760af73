//! Remembers which runs of tests have passed, so that a control need not repeat them.

use std::collections::{HashMap, HashSet};

use crate::adapter::StartPoint;
use crate::model::TestId;

/// More runs with the same first test would cost more to search than they save.
const KEPT_RUNS: usize = 16;

/// The tests of one run, in order.
type TestRun = Vec<TestId>;

/// The runs that have passed in one worker. They prove nothing for another, whose sandbox may lack a file.
#[derive(Default)]
pub struct PassedRuns {
    /// The runs from fresh state or a reproducible start that have served as a control, each with the point from which it started.
    controls: HashSet<(Option<StartPoint>, TestRun)>,
    /// The latest runs from a reproducible start, by that start and their first test.
    recent: HashMap<(StartPoint, TestId), Vec<TestRun>>,
}

impl PassedRuns {
    /// Returns whether exactly these tests have passed as a control from this start.
    pub fn has_control(&self, start: Option<StartPoint>, tests: &[TestId]) -> bool {
        self.controls.contains(&(start, tests.to_vec()))
    }

    /// Records that these tests have passed as a control from this start.
    pub fn add_control(&mut self, start: Option<StartPoint>, tests: &[TestId]) {
        self.controls.insert((start, tests.to_vec()));
    }

    /// Returns whether a run that began with these tests has passed from this start.
    pub fn has_run_beginning_with(&self, start: StartPoint, tests: &[TestId]) -> bool {
        let runs = tests.first().and_then(|&first| self.recent.get(&(start, first)));
        runs.is_some_and(|runs| runs.iter().any(|run| run.starts_with(tests)))
    }

    /// Records that these tests have passed from this start.
    pub fn add_run(&mut self, start: StartPoint, tests: &[TestId]) {
        let Some(&first) = tests.first().filter(|_| !self.has_run_beginning_with(start, tests)) else { return };
        let runs = self.recent.entry((start, first)).or_default();
        runs.retain(|run| !tests.starts_with(run));
        runs.truncate(KEPT_RUNS - 1);
        runs.insert(0, tests.to_vec());
    }
}
