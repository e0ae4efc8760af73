//! Checks that a failure or a timeout is due to the mutant.
//!
//! A *control* runs the same tests in the same way on the original code, and must pass. Some kills are also repeated
//! with the mutant. Where either check fails, more runs tell a flaky test from a clash with another worker.

use std::time::Duration;

use super::trials::TrialContext;
use crate::adapter::{StartState, Trial, TrialCode, TrialOutcome};
use crate::engine::plan::PlanStep;
use crate::model::{FallbackReason, ProcessReuse, RequiredStartState, Test, TestId};

/// How often a failed control is repeated while no other worker runs tests.
const RUNS_ALONE: usize = 6;
/// The share of a timed-out mutant's limit within which its control must pass.
const CONTROL_SHARE: f64 = 0.5;
/// How often a kill is repeated while there is time for it.
const KILL_REPEATS: usize = 2;
/// How often a kill must repeat if an earlier pass or the plain engine has found its test flaky.
const FLAKY_KILL_REPEATS: usize = 10;
/// The time that optional checks may take before they are limited to a share of the trials' time.
const CHECK_TIME_ALLOWANCE: Duration = Duration::from_secs(1);

/// Why a failure does not count as a kill.
pub(super) enum Refutation {
    /// A test has proved flaky or clashing, so the mutant needs a new plan.
    UnreliableTest,
    /// The failure says nothing about the mutant.
    Inconclusive(FallbackReason),
}

/// A trial of a mutant in which something failed.
#[derive(Clone, Copy)]
pub(super) struct Failure<'a> {
    pub mutant: usize,
    pub tests: &'a [TestId],
    pub start_state: StartState,
    /// The test that failed, unless the failure lay outside the tests.
    pub killer: Option<TestId>,
    /// A test of the group in which the failure lay, if that is known.
    pub in_group_of: Option<TestId>,
}

impl TrialContext<'_> {
    /// Returns whether the tests pass without the mutant in half of the time that it had, as a timeout requires.
    /// `scale` is the multiple of the usual limit that it had.
    pub(super) fn confirm_timeout(&mut self, mutant: usize, step: &PlanStep, scale: f64) -> bool {
        let (reliability, control) = (&self.engine.reliability, TrialCode::Control(mutant));
        let (tests, start_state) = (&step.tests[..], step.start_state);
        // In a process that other trials have used, an earlier mutant may have left a lock held.
        let is_reused = || self.start_point(control, tests, start_state).is_none();
        // A test that the warm trial has left out may make up for the mutant.
        let needs_order = || tests.iter().any(|&test| self.engine.reach_of(mutant).may_depend_on_order(test));
        !(start_state == StartState::Warm && (is_reused() || needs_order()))
            && reliability.check(|| self.run_scaled(control, tests, start_state, scale * CONTROL_SHARE)).has_passed()
    }

    /// Runs the checks that make a failure a kill.
    pub(super) fn confirm_kill(&mut self, failure: Failure) -> Result<(), Refutation> {
        let (engine, reliability) = (self.engine, &self.engine.reliability);
        let Failure { mutant, start_state, killer, .. } = failure;
        if killer.is_some_and(|killer| engine.trace.read().unwrap().tests[killer].flaky) {
            return Err(Refutation::UnreliableTest);
        }
        let (involved, can_shorten) = self.tests_involved(failure);
        let mut failure = Failure { tests: &involved, ..failure };
        if self.is_by_chance_of_a_known_flaky_test(failure) {
            killer.inspect(|&killer| engine.mark_flaky(killer));
            return Err(Refutation::UnreliableTest);
        }
        let start = self.start_point(TrialCode::Control(mutant), failure.tests, start_state);
        let is_reproducible = start_state == StartState::Fresh || start.is_some();
        let is_controlled = is_reproducible && self.runners.passed.has_control(start, failure.tests);
        let mut must_repeat = reliability.is_due_for_a_check(killer.map_or("", |killer| &engine.names[killer].name));
        // A warm trial has an order of its own, in which a test that disturbs the killer may have come first.
        must_repeat |= start_state == StartState::Warm
            && killer.is_some_and(|killer| engine.trace.read().unwrap().tests[killer].needs_order);
        let may_repeat = |round| round < KILL_REPEATS && reliability.can_afford_a_check(CHECK_TIME_ALLOWANCE);
        if is_controlled && !must_repeat && !may_repeat(0) {
            return Ok(());
        }
        if can_shorten && self.is_killed_by_the_last_alone(failure) {
            if !may_repeat(0) {
                return Ok(());
            }
            (failure.tests, must_repeat) = (&involved[involved.len() - 1..], false);
        }
        for round in 0.. {
            if !reliability.check(|| self.control_passes(failure)) {
                self.runners.reset();
                return Err(self.explain_failed_control(failure));
            }
            let repeats = may_repeat(round);
            if (repeats || must_repeat && round == 0) && !reliability.check(|| self.fails_again(failure)) {
                return Err(self.explain_unrepeated_kill(failure));
            }
            if !repeats {
                break;
            }
        }
        if is_reproducible {
            self.runners.passed.add_control(start, failure.tests);
        }
        Ok(())
    }

    /// Repeats a failure. Where that would take many tests, the killer first gets a warm trial alone, with its own control.
    fn fails_again(&mut self, failure: Failure) -> bool {
        let (engine, Failure { mutant, tests, start_state, killer, .. }) = (self.engine, failure);
        let can_run_warm = tests.len() > 1 && engine.reach_of(mutant).start_state != RequiredStartState::Fresh;
        let lone_killer = killer.filter(|&test| can_run_warm && !engine.trace.read().unwrap().tests[test].needs_order);
        let fails_alone = lone_killer.is_some_and(|killer| {
            self.run_tests(TrialCode::Mutant(mutant), &[killer], StartState::Warm) == TrialOutcome::Failed(Some(killer))
                && self.run_tests(TrialCode::Original, &[killer], StartState::Warm).has_passed()
        });
        fails_alone || !self.run_tests(TrialCode::Mutant(mutant), tests, start_state).has_passed()
    }

    /// Returns whether the killer was found flaky outside this engine, and does not fail each time. That finding alone is
    /// not enough, since it goes by the test's name and may come from a mutant that behaves by chance.
    fn is_by_chance_of_a_known_flaky_test(&mut self, failure: Failure) -> bool {
        let (engine, code) = (self.engine, TrialCode::Mutant(failure.mutant));
        let is_known = |killer: TestId| engine.reliability.are_flaky(std::slice::from_ref(&engine.names[killer].name));
        let passes =
            |_| engine.reliability.check(|| self.run_tests(code, failure.tests, failure.start_state)).has_passed();
        failure.killer.is_some_and(is_known) && (0..FLAKY_KILL_REPEATS).any(passes)
    }

    /// Returns the tests that can have played a part in a failure, and whether the last of them is a killer that
    /// might do without the others.
    fn tests_involved(&self, failure: Failure) -> (Vec<TestId>, bool) {
        let place = failure.killer.and_then(|killer| failure.tests.iter().position(|&test| test == killer));
        let mut tests = match (place, failure.start_state) {
            (Some(place), StartState::Warm) => return (vec![failure.tests[place]], false),
            (Some(place), StartState::Fresh) => failure.tests[..=place].to_vec(),
            (None, _) => failure.tests.to_vec(),
        };
        let trace = self.engine.trace.read().unwrap();
        let is_independent = |test: &TestId| trace.suite_of(*test).process_reuse == ProcessReuse::ReloadsCode;
        match failure.in_group_of.filter(is_independent).map(|member| trace.group_of(member)) {
            Some(group) => {
                tests.retain(|&test| trace.group_of(test) == group);
                (tests, false)
            }
            None => (tests, place.is_some()),
        }
    }

    fn control_passes(&mut self, failure: Failure) -> bool {
        let Failure { mutant, tests, start_state, killer, .. } = failure;
        let start = self.start_point(TrialCode::Control(mutant), tests, start_state);
        // Tests that have passed from this very state can only prove flaky, which a warm process shows more cheaply.
        if start.is_some_and(|start| self.runners.passed.has_run_beginning_with(start, tests))
            && self.run_tests(TrialCode::Original, &tests[tests.len() - 1..], StartState::Warm).has_passed()
        {
            return true;
        }
        self.run(&Trial { last: killer, ..self.describe(TrialCode::Control(mutant), tests, start_state) }).has_passed()
    }

    /// Tries the killer alone, with and without the mutant. Two short runs save the control of a long one.
    fn is_killed_by_the_last_alone(&mut self, failure: Failure) -> bool {
        let (engine, mutant, last) = (self.engine, failure.mutant, &failure.tests[failure.tests.len() - 1..]);
        let is_quicker = 3 * engine.usual_time(last) < engine.usual_time(failure.tests);
        if !is_quicker || engine.trace.read().unwrap().tests[last[0]].passes_alone == Some(false) {
            return false;
        }
        let start = self.start_point(TrialCode::Control(mutant), last, StartState::Fresh);
        let alone = engine.reliability.check(|| self.run_tests(TrialCode::Mutant(mutant), last, StartState::Fresh));
        if alone != TrialOutcome::Failed(Some(last[0])) {
            return false;
        }
        let is_shown = self.runners.passed.has_control(start, last)
            || engine.reliability.check(|| self.control_passes(Failure { tests: last, ..failure }));
        if let Test { needs_order: true, passes_alone, .. } = &mut engine.trace.write().unwrap().tests[last[0]] {
            passes_alone.get_or_insert(is_shown);
        }
        if is_shown {
            self.runners.passed.add_control(start, last);
        }
        is_shown
    }

    fn explain_failed_control(&mut self, failure: Failure) -> Refutation {
        if failure.start_state == StartState::Warm {
            return Refutation::Inconclusive("a warm control failed".into());
        }
        let reliability = &self.engine.reliability;
        match self.failures_alone(failure) {
            failures if failures.is_empty() && reliability.may_clash() => reliability.found_clash(),
            failures if failures.len() == RUNS_ALONE => {
                return Refutation::Inconclusive(
                    "its tests fail with no mutant when they run apart from the suite".into(),
                );
            }
            failures if failures.is_empty() => self.report_flaky([failure.killer]),
            failures => self.report_flaky(failures),
        }
        Refutation::UnreliableTest
    }

    /// The mutant itself may behave randomly, so a test is blamed only if it fails without the mutant too.
    fn explain_unrepeated_kill(&mut self, failure: Failure) -> Refutation {
        if failure.start_state == StartState::Warm {
            return Refutation::Inconclusive("a warm kill did not repeat".into());
        }
        let failures = self.failures_alone(failure);
        self.report_flaky(failures);
        Refutation::UnreliableTest
    }

    /// Repeats the control while no other worker runs tests, and returns the failing test of each run that fails.
    fn failures_alone(&mut self, failure: Failure) -> Vec<Option<TestId>> {
        let reliability = &self.engine.reliability;
        let control = self.describe(TrialCode::Control(failure.mutant), failure.tests, StartState::Fresh);
        let control = Trial { last: failure.killer, ..control };
        let outcomes: Vec<TrialOutcome> = reliability.alone(|| (0..RUNS_ALONE).map(|_| self.run(&control)).collect());
        let failing_test = |outcome: &TrialOutcome| if let TrialOutcome::Failed(test) = outcome { *test } else { None };
        outcomes.iter().filter(|outcome| !outcome.has_passed()).map(failing_test).collect()
    }

    fn report_flaky(&self, tests: impl IntoIterator<Item = Option<TestId>>) {
        for test in tests.into_iter().flatten() {
            self.engine.mark_flaky(test);
            self.engine.reliability.found_flaky([self.engine.names[test].name.clone()]);
        }
    }
}
