//! Plans which tests to run for one mutant, in which order, and from which state.

mod infection;
mod killers;
mod step;
pub mod unfiltered;

use std::borrow::Cow;
use std::time::Duration;

use crate::adapter::StartState;
use crate::model::{Mutant, Reach, RequiredStartState, TestId, Trace};
use crate::reuse::Rerun;
pub use killers::KillerHistory;
use step::within;
pub use step::{PlanStep, duration};

/// The trials that decide one mutant.
pub struct MutantPlan {
    /// The steps to take until one gives a verdict.
    pub steps: Vec<PlanStep>,
    /// The tests of the unfiltered run that follows them, if it needs one.
    pub unfiltered: Option<Vec<TestId>>,
    /// Whether it should wait until other mutants can share that run.
    pub can_wait: bool,
}

impl MutantPlan {
    /// Plans a mutant's trials. `likeliest` comes from [`KillerHistory::rank`], and `rerun` from its last verdict.
    pub fn new(
        trace: &Trace,
        mutant: &Mutant,
        reach: &Reach,
        mut likeliest: Vec<TestId>,
        rerun: Option<&Rerun>,
        can_combine: bool,
    ) -> Self {
        let mut judges = likeliest.iter().chain(reach.required_tests.iter().flatten());
        // The plain engine's run is unfiltered too.
        let may_need_unfiltered = judges.any(|&test| !trace.tests[test].flaky) && trace.untraced.is_none();
        let unfiltered = unfiltered::tests_for(trace, mutant, reach).filter(|_| may_need_unfiltered);
        let reach = &*if unfiltered.is_some() { unfiltered::reach_before(reach) } else { Cow::Borrowed(reach) };
        if !keeps_order(trace, reach, &likeliest) {
            infection::remove_uninfected(mutant, reach, unfiltered.is_some(), &mut likeliest);
        }
        rerun.inspect(|rerun| use_last_verdict(trace, reach, rerun, unfiltered.is_some(), &mut likeliest));
        let mut steps = steps(trace, reach, &likeliest);
        let can_wait = can_combine && unfiltered.iter().any(|tests| unfiltered::is_worth_sharing(trace, reach, tests));
        unfiltered.iter().for_each(|tests| unfiltered::lead_up(trace, &mut steps, tests, can_wait));
        // A former survivor is unlikely to have a killer. One that shares its run needs a trial of its own first.
        if !can_wait && rerun.is_some_and(|rerun| rerun.has_survived && !rerun.has_changed_tests) {
            steps.retain(|step| step.conclusive);
        }
        // A runner may load all tests of a step before it runs the first.
        if let (Some(killer), Some(first)) = (rerun.and_then(|rerun| rerun.last_killer), steps.first())
            && first.start_state == StartState::Warm
            && first.tests.len() > 1
            && first.tests[0] == killer
        {
            steps.insert(0, PlanStep { tests: vec![killer], start_state: StartState::Warm, conclusive: false });
        }
        Self { steps, unfiltered, can_wait }
    }
}

/// A step that can only kill may cost the time of the conclusive step divided by this.
const QUICK_STEP_DIVISOR: u32 = 8;

/// Returns whether the tests that decide a mutant must run in the suite's order.
fn keeps_order(trace: &Trace, reach: &Reach, likeliest: &[TestId]) -> bool {
    reach.required_tests.is_some() || likeliest.iter().any(|&test| trace.tests[test].needs_order)
}

fn steps(trace: &Trace, reach: &Reach, likeliest: &[TestId]) -> Vec<PlanStep> {
    let is_independent =
        |&test: &TestId| !trace.tests[test].needs_order || trace.tests[test].passes_alone == Some(true);
    let independent = || likeliest.iter().copied().filter(is_independent);
    let keeps_order = keeps_order(trace, reach, likeliest);
    let mut judges = reach.required_tests.clone().unwrap_or_else(|| likeliest.to_vec());
    if reach.required_tests.is_none() && keeps_order {
        judges.sort_unstable();
    }
    judges.retain(|&test| !trace.tests[test].flaky);

    let step = |tests, start_state, conclusive| PlanStep { tests, start_state, conclusive };
    let cost = duration(trace, &judges);
    let mut steps = Vec::new();
    match reach.start_state {
        RequiredStartState::Warm => steps.push(step(judges.clone(), StartState::Warm, true)),
        RequiredStartState::FreshToSurvive => {
            let budget = trace.warm_budget.map_or(Duration::MAX, |least| least.max(cost / QUICK_STEP_DIVISOR));
            steps.push(step(within(trace, budget, independent()), StartState::Warm, false));
        }
        RequiredStartState::Fresh if keeps_order && judges.len() > 1 => {
            steps.push(step(independent().take(1).collect(), StartState::Fresh, false));
            let mut guesses = within(trace, cost / QUICK_STEP_DIVISOR, independent());
            guesses.sort_unstable();
            if guesses.len() > 1 && 2 * duration(trace, &guesses) < cost {
                steps.push(step(guesses, StartState::Fresh, false));
            }
        }
        RequiredStartState::Fresh => {}
    }
    steps.push(step(judges, StartState::Fresh, true));
    steps.retain(|step| !step.tests.is_empty());
    steps
}

/// Puts a mutant's last killer first among its `likeliest` killers, and removes the tests that it has passed before.
/// If an unfiltered run will follow, that decides, so a test need not be sure to pass again.
fn use_last_verdict(trace: &Trace, reach: &Reach, rerun: &Rerun, runs_unfiltered: bool, likeliest: &mut Vec<TestId>) {
    let can_judge = |test: &TestId| reach.required_tests.as_ref().unwrap_or(&reach.tests).contains(test);
    if let Some(killer) = rerun.last_killer.filter(|killer| can_judge(killer) && !trace.tests[*killer].flaky) {
        likeliest.retain(|&test| test != killer);
        likeliest.insert(0, killer);
    }
    let passed =
        if runs_unfiltered { Some(&rerun.unaffected_tests) } else { rerun.passed.as_ref().map(|it| &it.tests) };
    if let Some(passed) = passed.filter(|_| !likeliest.iter().any(|&test| trace.tests[test].needs_order)) {
        // Only a trial shows that the mutant still compiles.
        let spare = likeliest.first().copied().filter(|_| !runs_unfiltered);
        likeliest.retain(|&test| !passed.contains(test));
        likeliest.extend(spare.filter(|_| likeliest.is_empty()));
    }
}

/// Returns the step for a mutant that has left state behind: every test that is not flaky, in order.
pub fn whole_suite(trace: &Trace) -> PlanStep {
    PlanStep::conclusive((0..trace.tests.len()).filter(|&test| !trace.tests[test].flaky).collect())
}

#[cfg(test)]
mod tests;
