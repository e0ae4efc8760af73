//! Checks that a kill also happens in the suite's own order. An earlier test may leave state that makes up for a
//! mutant, so that the killer fails only when it runs without that test.

use std::time::Instant;

use super::trials::TrialContext;
use crate::adapter::{StartState, TrialCode};
use crate::engine::plan::{PlanStep, unfiltered};
use crate::model::TestId;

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
        let (reliability, name) = (&engine.reliability, &engine.names[killer].name);
        let is_suspect = engine.reach_of(mutant).may_depend_on_order(killer) || reliability.depends_on_order(name);
        let (expected, began) = (engine.usual_time(&tests), Instant::now());
        if !is_suspect && !reliability.reserve_order_check(expected) {
            return true;
        }
        let holds =
            !reliability.check(|| self.run_tests(TrialCode::Mutant(mutant), &tests, StartState::Fresh)).has_passed();
        if !is_suspect {
            reliability.add_to_order_checks(began.elapsed().saturating_sub(expected));
        }
        if !holds {
            reliability.found_order_dependence(name);
            // Each of its kills now costs such a check, so other tests should get the first try.
            let test = &mut engine.trace.write().unwrap().tests[killer];
            (test.needs_order, test.passes_alone) = (true, Some(false));
        }
        holds
    }
}
