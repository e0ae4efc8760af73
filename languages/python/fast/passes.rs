//! Remembers the runs of tests that have passed in a new fork, so that a control need not repeat one.

use std::collections::HashMap;
use std::sync::Mutex;

use super::runner::Way;
use crate::model::TestId;

/// More runs with one first test would cost more to search than they save.
const KEPT: usize = 16;

/// By how they were forked and by their first test.
#[derive(Default)]
pub struct Passes(Mutex<HashMap<(Way, TestId), Vec<Run>>>);

type Run = Vec<TestId>;

impl Passes {
    /// Whether a run that began with these tests has passed.
    pub fn hold(&self, way: Way, tests: &[TestId]) -> bool {
        let passes = self.0.lock().unwrap();
        let runs = tests.first().and_then(|&first| passes.get(&(way, first)));
        runs.is_some_and(|runs| runs.iter().any(|run| run.starts_with(tests)))
    }

    pub fn add(&self, way: Way, tests: &[TestId]) {
        let Some(&first) = tests.first().filter(|_| !self.hold(way, tests)) else { return };
        let mut passes = self.0.lock().unwrap();
        let runs = passes.entry((way, first)).or_default();
        runs.retain(|run| !tests.starts_with(run));
        runs.truncate(KEPT - 1);
        runs.insert(0, tests.to_vec());
    }
}
