//! Splits a trial into requests to the guest, and works out their limits.

use std::collections::HashSet;
use std::time::Duration;

use super::launcher::JvmTuning;
use super::protocol::{JUnitSelector, LoopLimit};
use super::suite::JUnitSuite;
use crate::adapter::{StartState, Trial, tick_limit};
use crate::model::TestId;

/// JUnit cannot stop at the first failure, so a trial is split into batches. Each holds tests for this long, plus the
/// time of all batches before it.
const BATCH_TIME: Duration = Duration::from_millis(6);
/// What JUnit itself needs for a test, however short.
const LEAST_TEST_TIME: Duration = Duration::from_micros(300);

/// The tests of one request. They all run in one process.
pub struct JUnitBatch<'a> {
    /// Of the tests that run only with their whole class, one stands for that class.
    pub tests: Vec<TestId>,
    pub selectors: Vec<JUnitSelector<'a>>,
    pub loop_limit: LoopLimit,
    /// The time limit, without the time for starting and loading.
    pub time_limit: Duration,
}

/// Returns the processes of a trial's tests, in the order of their first tests.
pub fn processes(suite: &JUnitSuite, trial: &Trial) -> Vec<usize> {
    let mut seen = HashSet::new();
    trial.tests.iter().map(|&test| suite.tests[test].process).filter(|&process| seen.insert(process)).collect()
}

/// Returns the batches for a trial's tests in one process. An unfiltered trial has only one, as under Surefire.
pub fn of_process<'a>(suite: &'a JUnitSuite, trial: &Trial, process: usize, tuning: JvmTuning) -> Vec<JUnitBatch<'a>> {
    let time_limit = |usual: Duration| usual.mul_f64(trial.time_factor) + trial.time_grace;
    // Only a JVM that runs at full speed may find that a loop takes too long. Any other gives up at once.
    let loop_limit =
        |ticks, time| LoopLimit { ticks, time: if tuning == JvmTuning::Generous { time } else { Duration::ZERO } };
    let batch = |tests: Vec<TestId>, selectors, time_limit| {
        let ticks = trial.tick_limit.saturating_add(tick_limit(suite.load_cost.ticks));
        JUnitBatch { tests, selectors, loop_limit: loop_limit(ticks, time_limit), time_limit }
    };
    let tests = trial.tests.iter().copied().filter(|&test| suite.tests[test].process == process);
    let launcher = &suite.launchers[process];
    if trial.is_unfiltered {
        let classes = launcher.classes_of_whole_run().iter().map(|class| JUnitSelector::whole(class));
        return vec![batch(tests.collect(), classes.collect(), trial.time_limit)];
    }
    // With only the whole trial's limit, one long test would let every short one loop for as long.
    let selector = |&test: &TestId| {
        let test = &suite.tests[test];
        let ticks = tick_limit(test.ticks.saturating_add(suite.load_cost.ticks));
        let own = (test.id.as_str(), loop_limit(ticks, time_limit(test.duration)));
        JUnitSelector { class: &test.class, test: (!test.needs_whole_class).then_some(own) }
    };
    let with_limits = |tests: Vec<TestId>| {
        let (selectors, usual) = (tests.iter().map(selector).collect(), tests.iter().map(|&it| cost(suite, it)).sum());
        batch(tests, selectors, time_limit(usual))
    };
    let groups = growing_groups(suite, tests);
    // The set-up of a whole suite may work only once.
    if launcher.is_single_use || launcher.runs_classes_together() && trial.start_state == StartState::Fresh {
        return vec![with_limits(groups.concat())];
    }
    groups.into_iter().map(with_limits).collect()
}

/// Splits tests in the given order: the first test alone, and then ever more at a time.
fn growing_groups(suite: &JUnitSuite, tests: impl Iterator<Item = TestId>) -> Vec<Vec<TestId>> {
    let mut groups: Vec<Vec<TestId>> = Vec::new();
    let (mut planned, mut room) = (Duration::ZERO, Duration::ZERO);
    let mut whole_classes = HashSet::new();
    for test in tests.filter(|&it| !suite.tests[it].needs_whole_class || whole_classes.insert(&suite.tests[it].class)) {
        let cost = cost(suite, test);
        match groups.last_mut().filter(|_| cost <= room) {
            Some(group) => {
                group.push(test);
                room -= cost;
            }
            None => {
                groups.push(vec![test]);
                room = if planned.is_zero() { planned } else { BATCH_TIME + planned };
            }
        }
        planned += cost;
    }
    groups
}

/// Returns the usual time of a test, with whatever must run with it.
fn cost(suite: &JUnitSuite, test: TestId) -> Duration {
    let test = &suite.tests[test];
    (if test.needs_whole_class { test.class_duration } else { test.duration }).max(LEAST_TEST_TIME)
}
