//! Plans the unfiltered run: every test of the processes that reach a mutant, in their own order.
//!
//! A mutant can leave state where no probe sees it, such as in a database connection, for a later test to notice.
//! Some runners also check more when no test is left out. So a survivor must pass this run too.

use std::borrow::Cow;
use std::collections::HashSet;
use std::time::Duration;

use super::step::{PlanStep, duration, within};
use crate::adapter::StartState;
use crate::model::{Infection, Mutant, Reach, TestId, Trace};

/// A quicker unfiltered run is not worth sharing with other mutants.
const SHORTEST_SHARED_RUN: Duration = Duration::from_millis(100);
/// A mutant's only search for a killer may cost the time of its unfiltered run divided by this.
const SEARCH_DIVISOR: u32 = 4;
/// The most mutants that share one run. A failure costs up to twice the logarithm of this in further runs.
const MAX_COMBINED: usize = 64;

/// Returns the tests of a mutant's unfiltered run, or `None` if it needs none.
pub fn tests_for(trace: &Trace, mutant: &Mutant, reach: &Reach) -> Option<Vec<TestId>> {
    // Both operands are still evaluated, and the result is always the same, so the tests do exactly what they did.
    let changes_nothing = mutant.comparison.is_some() && matches!(reach.infection, Infection::Never(_));
    let judges = reach.required_tests.as_ref().unwrap_or(&reach.tests);
    let shares_a_process = judges.iter().any(|&test| trace.process_of(test).is_some());
    (shares_a_process && !changes_nothing).then(|| with_their_processes(trace, judges))
}

/// Returns these tests and all that share a process with one, in order and without the flaky ones.
pub fn with_their_processes(trace: &Trace, tests: &[TestId]) -> Vec<TestId> {
    let processes: HashSet<_> = tests.iter().filter_map(|&test| trace.process_of(test)).collect();
    let tests: HashSet<&TestId> = tests.iter().collect();
    let is_wanted = |test: &TestId| {
        !trace.tests[*test].flaky
            && trace.process_of(*test).map_or_else(|| tests.contains(test), |it| processes.contains(&it))
    };
    (0..trace.tests.len()).filter(is_wanted).collect()
}

/// Returns the reach by which to plan the steps before an unfiltered run. That run includes every test that needs
/// earlier ones, so those steps need not.
pub fn reach_before(reach: &Reach) -> Cow<'_, Reach> {
    if reach.is_order_incidental && reach.required_tests.is_some() {
        Cow::Owned(Reach { required_tests: None, ..reach.clone() })
    } else {
        Cow::Borrowed(reach)
    }
}

/// Returns whether a trial of these tests leaves none of their processes' tests out, and keeps their order.
pub fn is_unfiltered(trace: &Trace, tests: &[TestId], start_state: StartState) -> bool {
    start_state == StartState::Fresh && tests.is_sorted() && with_their_processes(trace, tests).len() <= tests.len()
}

/// Makes the steps of a plan lead up to an unfiltered run. None of them can then make a survivor, so the last one is
/// dropped or cut short unless it saves time as a search for a killer, or keeps a shared run from failing.
pub fn lead_up(trace: &Trace, steps: &mut Vec<PlanStep>, unfiltered: &[TestId], is_shared: bool) {
    steps.iter_mut().for_each(|step| step.conclusive = false);
    let Some((last, earlier)) = steps.split_last_mut() else { return };
    let cost = duration(trace, unfiltered);
    let is_long = 2 * duration(trace, &last.tests) >= cost;
    let is_redundant = match earlier.last() {
        Some(before) => before.tests.len() == last.tests.len() || is_long,
        None => last.tests == unfiltered,
    };
    if is_redundant {
        steps.pop();
    } else if is_long && !is_shared && cost > SHORTEST_SHARED_RUN {
        last.tests = within(trace, cost / SEARCH_DIVISOR, last.tests.iter().copied());
    }
}

/// Returns whether a mutant should wait until other mutants can share its unfiltered run.
pub fn is_worth_sharing(trace: &Trace, reach: &Reach, unfiltered: &[TestId]) -> bool {
    // A mutant that most tests reach can share a run with few others.
    let leaves_room = 2 * reach.tests.len() <= unfiltered.len();
    reach.required_tests.is_none() && leaves_room && duration(trace, unfiltered) > SHORTEST_SHARED_RUN
}

/// Chooses mutants that can share one run, beginning with the first. Each comes with its index and its reach.
///
/// One mutant must not hide what another does, as the removal of a set-up would hide the removal of its clean-up.
/// So no test may reach two of them, and no two may be in one class, or at the top level of one file.
pub fn combinable<'a>(candidates: impl IntoIterator<Item = (usize, &'a Mutant, &'a Reach)>) -> Vec<usize> {
    let (mut tests, mut owners) = (HashSet::<TestId>::new(), HashSet::new());
    let fits = |(_, mutant, reach): &(usize, &'a Mutant, &'a Reach)| {
        let class = mutant.functions().last().and_then(|function| function.container);
        let fits = reach.tests.iter().all(|test| !tests.contains(test)) && owners.insert((&mutant.source.path, class));
        if fits {
            tests.extend(&reach.tests);
        }
        fits
    };
    candidates.into_iter().filter(fits).take(MAX_COMBINED).map(|(index, ..)| index).collect()
}
