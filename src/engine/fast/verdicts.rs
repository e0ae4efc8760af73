//! Gives each mutant its verdict, from the baseline alone or by following its plan of trials.

use std::time::Instant;

use super::controls::{Failure, Refutation};
use super::engine::{FastEngine, FastOutcome};
use super::runners::WorkerRunners;
use super::trials::TrialContext;
use crate::adapter::{StartState, TrialCode, TrialOutcome, WorkerEnv};
use crate::engine::diagnosis;
use crate::engine::plan::{self, MutantPlan, PlanStep, unfiltered};
use crate::engine::timeouts::Timeouts;
use crate::model::{Engine, FallbackReason, Reach, Route, Status, TestId, Verdict};

/// How often a mutant's plan may start over because a test has proved unreliable.
const MAX_PLANS: usize = 6;
/// The multiples of the time limit that a mutant gets in turn, while the original code is slow too.
const TIME_SCALES: [f64; 3] = [1.0, 4.0, 16.0];
/// How many of the tests that reach a mutant its verdict names, for a survivor and for any other.
const TESTS_NAMED_FOR_SURVIVOR: usize = 200;
const TESTS_NAMED_FOR_KILL: usize = 10;

/// The result of one step of a plan, after its kill or timeout has been checked.
enum StepResult {
    Passed,
    LeftState,
    Killed(Option<TestId>),
    /// A test failed, but it passes with the mutant after the tests that come before it in the suite.
    OnlyOutOfOrder,
    /// The mutant timed out or does not compile.
    Decided(Verdict),
    UnreliableTest,
    Inconclusive(FallbackReason),
}

/// Why some steps have given no verdict.
enum Undecided {
    Passed,
    /// The result depended on state from other tests or trials, so only a run of this mutant alone can decide.
    DependsOnState,
    UnreliableTest,
}

/// Repeats an attempt that returns `None` because a test has proved unreliable.
fn until_reliable(mut attempt: impl FnMut() -> Option<FastOutcome>) -> FastOutcome {
    (0..MAX_PLANS).find_map(|_| attempt()).unwrap_or_else(|| FastOutcome::NeedsPlain("its tests are flaky".into()))
}

impl FastEngine {
    /// Returns the judgement on a mutant that needs no trial, and `None` for one that does.
    pub fn judge_from_baseline(&self, mutant: usize) -> Option<FastOutcome> {
        self.reused.get(&mutant).cloned().map(FastOutcome::Decided).or_else(|| self.judge_by_route(mutant))
    }

    /// Returns the judgement that follows from a mutant's route alone, if any does.
    pub(super) fn judge_by_route(&self, mutant: usize) -> Option<FastOutcome> {
        let decided =
            |status, reason: &String| FastOutcome::Decided(Verdict::new(status, Engine::Fast).because(reason));
        match &self.routes[mutant] {
            Route::CompileError(message) => Some(decided(Status::CompileError, message)),
            Route::Ignored(reason) => Some(FastOutcome::Decided(Verdict::omitted(reason.clone(), Engine::Fast))),
            Route::Plain(_) if self.names.is_empty() => {
                Some(FastOutcome::Decided(self.survivor_with(mutant, &Reach::default())))
            }
            Route::Plain(reason) => Some(FastOutcome::NeedsPlain(reason.clone())),
            Route::Fast(reach) => {
                (!reach.is_reached() && reach.inspecting_tests.is_empty()).then(|| self.survivor(mutant))
            }
        }
    }

    /// Judges by trials a mutant for which [`Self::judge_from_baseline`] returned `None`.
    pub fn judge(&self, mutant: usize, runners: &mut WorkerRunners, env: &mut WorkerEnv) -> FastOutcome {
        let (began, mut trials) = (Instant::now(), TrialContext { engine: self, runners, env });
        let mut outcome = until_reliable(|| trials.follow_plan(mutant));
        if outcome.has_passed_so_far() && !self.reach_of(mutant).inspecting_tests.is_empty() {
            let inspected = until_reliable(|| trials.run_inspecting_tests(mutant));
            outcome = if inspected.has_passed_so_far() { outcome } else { inspected };
        }
        if matches!(outcome, FastOutcome::Waiting) {
            self.waiting.lock().unwrap().insert(mutant, began.elapsed());
        }
        outcome
    }

    /// Returns the outcome for a mutant that has passed all of its trials.
    pub(super) fn survivor(&self, mutant: usize) -> FastOutcome {
        let decided = || FastOutcome::Decided(self.survivor_with(mutant, self.reach_of(mutant)));
        self.untraced_reason().map_or_else(decided, FastOutcome::NeedsPlain)
    }

    /// Adds the trace's diagnosis to a survivor of the plain engine, if a traced test reaches the mutant.
    pub fn diagnose(&self, mutant: usize, plain: Verdict) -> Verdict {
        match &self.routes[mutant] {
            Route::Fast(reach) if plain.status == Status::Survived && reach.is_reached() => {
                Verdict { engine: plain.engine, ..self.survivor_with(mutant, reach) }
            }
            _ => plain,
        }
    }

    pub(super) fn survivor_with(&self, mutant: usize, reach: &Reach) -> Verdict {
        let mutant = &self.mutants[mutant];
        let test_files = || reach.tests.iter().filter_map(|&test| self.names[test].file.as_deref());
        let may_show = |number| self.secrets.may_show(number, test_files().chain([mutant.source.path.as_str()]));
        let (diagnosis, advice) = diagnosis::diagnose(mutant, reach, may_show);
        let status = if reach.is_reached() { Status::Survived } else { Status::NoCoverage };
        let verdict = self.with_reaching_tests(Verdict::new(status, Engine::Fast), reach);
        Verdict { diagnosis: Some(diagnosis), advice: Some(advice), ..verdict }
    }

    pub(super) fn with_reaching_tests(&self, verdict: Verdict, reach: &Reach) -> Verdict {
        let named = if verdict.status.is_survivor() { TESTS_NAMED_FOR_SURVIVOR } else { TESTS_NAMED_FOR_KILL };
        let reached_by = reach.tests.iter().take(named).map(|&test| self.names[test].clone()).collect();
        Verdict { reached_by, reaching_tests: reach.tests.len(), ..verdict }
    }

    /// Notes for later plans that a trial of these `tests` has ended at a killer.
    pub(super) fn record_killer(&self, mutant: usize, tests: &[TestId], killer: TestId) {
        let (reach, before) = (self.reach_of(mutant), tests.iter().position(|&test| test == killer).unwrap_or(0));
        let passed = Vec::from_iter(tests[..before].iter().copied().filter(|&test| reach.may_infect(test)));
        self.killers.lock().unwrap().record(&self.mutants[mutant], &passed, killer);
    }

    /// Records a kill, which is void if a test has proved unreliable since `epoch`.
    pub(super) fn kill(&self, mutant: usize, killer: Option<TestId>, epoch: usize) -> Verdict {
        let killed_by = killer.map(|killer| self.names[killer].clone());
        self.reliability.record_kill(mutant, killed_by.iter().map(|test| test.name.clone()).collect(), epoch);
        Verdict { killed_by, ..Verdict::new(Status::Killed, Engine::Fast) }
    }
}

impl TrialContext<'_> {
    /// Gives a mutant the verdict of its unfiltered run alone.
    pub(super) fn judge_unfiltered(&mut self, mutant: usize) -> FastOutcome {
        let engine = self.engine;
        until_reliable(|| {
            let tests = unfiltered::with_their_processes(&engine.trace.read().unwrap(), &engine.reach_of(mutant).tests);
            self.follow_steps(mutant, &[PlanStep::conclusive(tests)]).ok()
        })
    }

    /// Takes the steps of a mutant's plan, and then its unfiltered run. Returns `None` if the mutant needs a new plan.
    fn follow_plan(&mut self, mutant: usize) -> Option<FastOutcome> {
        let (engine, reach) = (self.engine, self.engine.reach_of(mutant));
        let trace = engine.trace.read().unwrap();
        let likeliest = engine.killers.lock().unwrap().rank(&trace, &engine.mutants[mutant], reach);
        let (rerun, can_combine) = (engine.reruns.get(&mutant), engine.can_combine(mutant));
        let MutantPlan { steps, unfiltered, can_wait } =
            MutantPlan::new(&trace, &engine.mutants[mutant], reach, likeliest, rerun, can_combine);
        drop(trace);

        let tests = match (self.follow_steps(mutant, &steps), unfiltered) {
            (Ok(outcome), _) => return Some(outcome),
            (Err(Undecided::UnreliableTest), _) => return None,
            (Err(Undecided::Passed), None) => return Some(self.with_footprint(&[mutant], engine.survivor(mutant))),
            (Err(Undecided::Passed), Some(_)) if can_wait => return Some(FastOutcome::Waiting),
            (Err(Undecided::Passed | Undecided::DependsOnState), Some(tests)) => tests,
            (Err(Undecided::DependsOnState), None) => {
                unfiltered::with_their_processes(&engine.trace.read().unwrap(), &reach.tests)
            }
        };
        self.follow_steps(mutant, &[PlanStep::conclusive(tests)]).ok()
    }

    /// Runs the tests that read a mutant's compiled code. Returns `None` if one has proved unreliable.
    fn run_inspecting_tests(&mut self, mutant: usize) -> Option<FastOutcome> {
        let (engine, mut tests) = (self.engine, self.engine.reach_of(mutant).inspecting_tests.clone());
        tests.retain(|&test| !engine.trace.read().unwrap().tests[test].flaky);
        if tests.is_empty() {
            return Some(engine.survivor(mutant));
        }
        match self.follow_steps(mutant, &[PlanStep::conclusive(tests)]) {
            Ok(outcome) => Some(outcome),
            Err(Undecided::UnreliableTest) => None,
            Err(Undecided::Passed | Undecided::DependsOnState) => {
                Some(FastOutcome::NeedsPlain("a test that reads its code depends on other tests".into()))
            }
        }
    }

    /// Takes steps until one gives a verdict.
    fn follow_steps(&mut self, mutant: usize, steps: &[PlanStep]) -> Result<FastOutcome, Undecided> {
        let (engine, epoch) = (self.engine, self.engine.reliability.epoch());
        let mut undecided = Undecided::Passed;
        self.runners.log.begin_step();
        for step in steps {
            let mut result = self.take_step(mutant, step);
            // With every test run, none is left that the state could fail.
            let has_run_all = step.start_state == StartState::Fresh && engine.is_whole_suite(&step.tests);
            if step.conclusive && matches!(result, StepResult::LeftState) && !has_run_all {
                let whole_suite = plan::whole_suite(&engine.trace.read().unwrap());
                result = self.take_step(mutant, &whole_suite);
            }
            let verdict = match result {
                StepResult::Passed | StepResult::LeftState if step.conclusive => {
                    return Ok(self.with_footprint(&[mutant], engine.survivor(mutant)));
                }
                StepResult::Inconclusive(reason) if step.conclusive && step.start_state == StartState::Fresh => {
                    return Ok(FastOutcome::NeedsPlain(reason));
                }
                StepResult::Passed => continue,
                StepResult::LeftState | StepResult::Inconclusive(_) => {
                    undecided = Undecided::DependsOnState;
                    continue;
                }
                StepResult::OnlyOutOfOrder => return Err(Undecided::DependsOnState),
                StepResult::UnreliableTest => return Err(Undecided::UnreliableTest),
                StepResult::Decided(verdict) if verdict.status == Status::Timeout => {
                    engine.reliability.record_timeout(mutant, epoch);
                    verdict
                }
                StepResult::Decided(verdict) => verdict,
                StepResult::Killed(killer) => {
                    killer.inspect(|&killer| engine.record_killer(mutant, &step.tests, killer));
                    engine.kill(mutant, killer, epoch)
                }
            };
            let verdict = engine.with_reaching_tests(verdict, engine.reach_of(mutant));
            return Ok(self.with_footprint(&[mutant], FastOutcome::Decided(verdict)));
        }
        Err(undecided)
    }

    fn take_step(&mut self, mutant: usize, step: &PlanStep) -> StepResult {
        let (engine, tests, start_state) = (self.engine, &step.tests[..], step.start_state);
        let decided = |status, reason: String| StepResult::Decided(Verdict::new(status, Engine::Fast).because(reason));
        let failure = |killer, in_group_of| Failure { mutant, tests, start_state, killer, in_group_of };
        for scale in TIME_SCALES {
            self.runners.log.begin_step();
            let timeout = || {
                let limit = engine.timeouts.full(engine.usual_time(tests)).mul_f64(scale);
                decided(Status::Timeout, Timeouts::reason(limit))
            };
            let run = || self.run_scaled(TrialCode::Mutant(mutant), tests, start_state, scale);
            return match engine.reliability.trial(run) {
                TrialOutcome::Passed => StepResult::Passed,
                TrialOutcome::LeftState => StepResult::LeftState,
                TrialOutcome::Failed(killer) => match (self.checked_kill(failure(killer, killer)), killer) {
                    (StepResult::Killed(_), Some(killer)) if !self.holds_in_order(mutant, step, killer) => {
                        StepResult::OnlyOutOfOrder
                    }
                    (result, _) => result,
                },
                TrialOutcome::GroupFailed(member) => self.checked_kill(failure(None, Some(member))),
                TrialOutcome::LoopLimitReached => timeout(),
                TrialOutcome::TimedOut if self.confirm_timeout(mutant, step, scale) => timeout(),
                TrialOutcome::TimedOut if start_state == StartState::Warm => {
                    StepResult::Inconclusive("a warm trial timed out".into())
                }
                TrialOutcome::TimedOut => continue,
                TrialOutcome::CompileError(message) => decided(Status::CompileError, message),
                TrialOutcome::Inconclusive(reason) => StepResult::Inconclusive(reason),
                TrialOutcome::Failures(_) | TrialOutcome::Contaminated => {
                    unreachable!("no such trial ends in that way")
                }
            };
        }
        StepResult::Inconclusive("its tests time out or fail with no mutant too".into())
    }

    fn checked_kill(&mut self, failure: Failure) -> StepResult {
        match self.confirm_kill(failure) {
            Ok(()) => StepResult::Killed(failure.killer),
            Err(Refutation::UnreliableTest) => StepResult::UnreliableTest,
            Err(Refutation::Inconclusive(reason)) => StepResult::Inconclusive(reason),
        }
    }
}
