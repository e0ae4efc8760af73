//! One step of a mutant's plan, and what it costs.

use std::time::Duration;

use crate::adapter::StartState;
use crate::model::{TestId, Trace};

/// One trial in a mutant's plan.
#[derive(Debug, PartialEq, Eq)]
pub struct PlanStep {
    pub tests: Vec<TestId>,
    pub start_state: StartState,
    /// Whether a pass makes the mutant a survivor. Any step can give a kill.
    pub conclusive: bool,
}

impl PlanStep {
    /// Makes a step that runs these tests from fresh state, and makes a survivor if they pass.
    pub fn conclusive(tests: Vec<TestId>) -> Self {
        Self { tests, start_state: StartState::Fresh, conclusive: true }
    }
}

/// Returns the time that a fresh run of these tests should take, judging by the baseline.
pub fn duration(trace: &Trace, tests: &[TestId]) -> Duration {
    let apart: Duration = tests.iter().map(|&test| trace.tests[test].duration).sum();
    trace.start_time + apart.min(trace.suite_time)
}

/// Returns the first test, and as many more as fit into the budget.
pub fn within(trace: &Trace, budget: Duration, tests: impl Iterator<Item = TestId>) -> Vec<TestId> {
    let mut spent = Duration::ZERO;
    let affordable = |&(place, test): &(usize, TestId)| {
        spent += trace.tests[test].duration;
        place == 0 || spent <= budget
    };
    tests.enumerate().take_while(affordable).map(|(_, test)| test).collect()
}
