//! Checks that a kill also happens in the suite's own order. An earlier test may leave state that makes up for a
//! mutant, so that the killer fails only when it runs without that test.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::trials::{TrialContext, has_passed};
use crate::adapter::{StartState, TrialCode};
use crate::engine::plan::{PlanStep, unfiltered};
use crate::model::TestId;

/// Kills that nothing makes suspect are checked for this long, plus the trials' time divided by [`TRIALS_PER_CHECK`].
const TIME_ALLOWANCE: Duration = Duration::from_secs(1);
const TRIALS_PER_CHECK: u32 = 32;

/// What the checks of one project have cost and found.
#[derive(Default)]
pub(super) struct OrderChecks {
    /// The time spent on kills that nothing made suspect.
    spent: Duration,
    /// The tests that have made a kill which did not hold. All of their kills are checked.
    suspects: HashSet<TestId>,
}

impl TrialContext<'_> {
    /// Returns whether a kill in this step holds after the tests that come before the killer in its process.
    pub(super) fn holds_in_order(&mut self, mutant: usize, step: &PlanStep, killer: TestId) -> bool {
        let engine = self.engine;
        let mut tests = unfiltered::with_their_processes(&engine.trace.read().unwrap(), &[killer]);
        tests.retain(|&test| test <= killer);
        let has_run_in_order = || step.tests.windows(tests.len()).any(|part| part == tests);
        if tests.len() < 2 || step.start_state == StartState::Fresh && has_run_in_order() {
            return true;
        }
        let is_suspect = {
            let checks = engine.order_checks.lock().unwrap();
            let is_suspect = engine.reach_of(mutant).uses_shared_state || checks.suspects.contains(&killer);
            let allowance = TIME_ALLOWANCE + engine.reliability.time_in_trials() / TRIALS_PER_CHECK;
            if !is_suspect && checks.spent + engine.usual_time(&tests) > allowance {
                return true;
            }
            is_suspect
        };
        let began = Instant::now();
        let outcome = engine.reliability.check(|| self.run_tests(TrialCode::Mutant(mutant), &tests, StartState::Fresh));
        let mut checks = engine.order_checks.lock().unwrap();
        checks.spent += if is_suspect { Duration::ZERO } else { began.elapsed() };
        if has_passed(&outcome) && checks.suspects.insert(killer) {
            engine.reliability.void_kills_by(&engine.names[killer].name);
        }
        !has_passed(&outcome)
    }
}
