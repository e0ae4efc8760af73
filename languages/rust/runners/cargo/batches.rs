//! Divides a trial's tests into batches, each of which runs in one process.

use std::collections::HashMap;
use std::time::Duration;

use super::suite::CargoSuite;
use crate::adapter::Trial;
use crate::model::TestId;

/// The test time of one batch, on top of that of all earlier ones. Libtest cannot stop at the first failure, so a
/// larger batch would waste time after a kill.
const BATCH_TIME: Duration = Duration::from_millis(15);
/// The most tests in a batch that could be split, since their names must fit on a command line.
const LARGEST_BATCH: usize = 250;

/// Tests of one group that run in one process.
pub struct TestBatch {
    pub tests: Vec<TestId>,
    /// Whether the program runs as cargo starts it, with the project's own arguments and threads.
    pub is_unfiltered: bool,
    pub needs_large_stack: bool,
}

/// Returns a trial's batches in order.
pub fn of_trial(suite: &CargoSuite, trial: &Trial) -> Vec<TestBatch> {
    let mut batches = Vec::new();
    for tests in divide(suite, trial) {
        let is_unfiltered = trial.is_unfiltered && suite.group_of(tests[0]).shares_a_process();
        let shallow = Vec::from_iter(tests.iter().copied().filter(|&test| !suite.is_deep(test)));
        let needs_large_stack = shallow.len() < tests.len()
            || is_unfiltered && suite.deep_tests.hits_of(suite.tests[tests[0]].group, None).is_some();
        batches.push(TestBatch { tests, is_unfiltered, needs_large_stack });
        // The other tests must fit their real stack too.
        if needs_large_stack && !shallow.is_empty() {
            batches.push(TestBatch { tests: shallow, is_unfiltered: false, needs_large_stack: false });
        }
    }
    batches
}

/// Puts the likeliest killer alone, and then ever more tests of one program together.
/// Where the trial has a program's tests in order from the first on, they stay together, and share their state.
fn divide(suite: &CargoSuite, trial: &Trial) -> Vec<Vec<TestId>> {
    let mut by_group: HashMap<usize, Vec<TestId>> = HashMap::new();
    trial.tests.iter().for_each(|&test| by_group.entry(suite.tests[test].group).or_default().push(test));
    by_group.retain(|&group, tests| {
        let first = suite.tests.partition_point(|test| test.group < group);
        let steady =
            (first..suite.tests.len()).filter(|test| !trial.ignored.contains(test) && !suite.tests[*test].flaky);
        trial.is_unfiltered || tests.iter().copied().eq(steady.take(tests.len()))
    });

    let mut batches: Vec<(Vec<TestId>, Duration)> = Vec::new();
    let mut planned = Duration::ZERO;
    for &id in trial.tests {
        let test = &suite.tests[id];
        let has_room = |(batch, time_left): &&mut (Vec<TestId>, Duration)| {
            let fits = || *time_left >= test.duration && batch.len() < LARGEST_BATCH;
            suite.tests[batch[0]].group == test.group
                && suite.group_of(id).shares_a_process()
                && (by_group.contains_key(&test.group) || fits())
        };
        match batches.iter_mut().rfind(has_room) {
            Some((batch, time_left)) => {
                batch.push(id);
                *time_left = time_left.saturating_sub(test.duration);
            }
            None => batches.push((vec![id], if planned.is_zero() { planned } else { BATCH_TIME + planned })),
        }
        planned += test.duration;
    }
    batches.into_iter().map(|(batch, _)| batch).collect()
}
