//! Gives each mutant its verdict, from the baseline alone or by following its plan of trials.

use super::controls::{Failure, Refutation};
use super::engine::{FastEngine, FastOutcome};
use super::runners::WorkerRunners;
use super::trials::TrialContext;
use crate::adapter::{StartState, TrialCode, TrialOutcome, WorkerEnv};
use crate::engine::diagnosis;
use crate::engine::plan::{self, PlanStep};
use crate::model::{Engine, FallbackReason, Reach, Route, Status, TestId, Verdict};

/// How often a mutant's plan may start over because a test has proved unreliable.
const MAX_PLANS: usize = 6;
/// How many of the tests that reach a mutant its verdict names, for a survivor and for any other.
const TESTS_NAMED_FOR_SURVIVOR: usize = 200;
const TESTS_NAMED_FOR_KILL: usize = 10;

/// The result of one step of a plan, after its kill or timeout has been checked.
enum StepResult {
    Passed,
    LeftState,
    Killed(Option<TestId>),
    /// The mutant timed out or does not compile.
    Decided(Verdict),
    UnreliableTest,
    Inconclusive(FallbackReason),
}

impl FastEngine {
    /// Returns the judgement on a mutant that needs no trial, and `None` for one that does.
    pub fn judge_from_baseline(&self, mutant: usize) -> Option<FastOutcome> {
        let decided =
            |status, reason: &String| FastOutcome::Decided(Verdict::new(status, Engine::Fast).because(reason));
        match &self.routes[mutant] {
            Route::CompileError(message) => Some(decided(Status::CompileError, message)),
            Route::Ignored(reason) => Some(decided(Status::Ignored, reason)),
            Route::Plain(_) if self.names.is_empty() => {
                Some(FastOutcome::Decided(self.survivor(mutant, &Reach::default())))
            }
            Route::Plain(reason) => Some(FastOutcome::NeedsPlain(reason.clone())),
            Route::Fast(reach) => (!reach.is_reached()).then(|| FastOutcome::Decided(self.survivor(mutant, reach))),
        }
    }

    /// Judges by trials a mutant for which [`Self::judge_from_baseline`] returned `None`.
    pub fn judge(&self, mutant: usize, runners: &mut WorkerRunners, env: &mut WorkerEnv) -> FastOutcome {
        let Route::Fast(reach) = &self.routes[mutant] else { unreachable!("only fast mutants are queued for trials") };
        let mut trials = TrialContext { engine: self, runners, env };
        let outcome = (0..MAX_PLANS).find_map(|_| trials.follow_plan(mutant, reach));
        outcome.unwrap_or_else(|| FastOutcome::NeedsPlain("its tests are flaky".into()))
    }

    fn survivor(&self, mutant: usize, reach: &Reach) -> Verdict {
        let mutant = &self.mutants[mutant];
        let test_files = || reach.tests.iter().filter_map(|&test| self.names[test].file.as_deref());
        let may_show = |number| self.secrets.may_show(number, test_files().chain([mutant.source.path.as_str()]));
        let (diagnosis, advice) = diagnosis::diagnose(mutant, reach, may_show);
        let status = if reach.is_reached() { Status::Survived } else { Status::NoCoverage };
        let verdict = self.with_reaching_tests(Verdict::new(status, Engine::Fast), reach);
        Verdict { diagnosis: Some(diagnosis), advice: Some(advice), ..verdict }
    }

    fn with_reaching_tests(&self, verdict: Verdict, reach: &Reach) -> Verdict {
        let named = if verdict.status.is_survivor() { TESTS_NAMED_FOR_SURVIVOR } else { TESTS_NAMED_FOR_KILL };
        let reached_by = reach.tests.iter().take(named).map(|&test| self.names[test].clone()).collect();
        Verdict { reached_by, reaching_tests: reach.tests.len(), ..verdict }
    }

    /// Records a kill, which is void if a test has proved unreliable since `epoch`.
    fn kill(&self, mutant: usize, killer: Option<TestId>, epoch: usize) -> Verdict {
        let killed_by = killer.map(|killer| self.names[killer].clone());
        self.reliability.record_kill(mutant, killed_by.iter().map(|test| test.name.clone()).collect(), epoch);
        killer.inspect(|&killer| self.killers.lock().unwrap().record(&self.mutants[mutant], killer));
        Verdict { killed_by, ..Verdict::new(Status::Killed, Engine::Fast) }
    }
}

impl TrialContext<'_> {
    /// Takes the steps of a mutant's plan until one gives a verdict. Returns `None` if the mutant needs a new plan.
    fn follow_plan(&mut self, mutant: usize, reach: &Reach) -> Option<FastOutcome> {
        let engine = self.engine;
        let epoch = engine.reliability.epoch();
        let steps = {
            let trace = engine.trace.read().unwrap();
            let likeliest = engine.killers.lock().unwrap().rank(&trace, &engine.mutants[mutant], reach);
            plan::steps(&trace, reach, &likeliest)
        };
        for step in steps {
            let mut result = self.take_step(mutant, &step);
            if step.conclusive && matches!(result, StepResult::LeftState) {
                let whole_suite = plan::whole_suite(&engine.trace.read().unwrap());
                // With every test run, none is left that the state could fail.
                if step.start_state == StartState::Warm
                    || step.tests.len() < whole_suite.tests.len()
                    || !step.tests.is_sorted()
                {
                    result = self.take_step(mutant, &whole_suite);
                }
            }
            let verdict = match result {
                StepResult::Passed | StepResult::LeftState if step.conclusive => break,
                StepResult::Inconclusive(reason) if step.conclusive && step.start_state == StartState::Fresh => {
                    return Some(FastOutcome::NeedsPlain(reason));
                }
                StepResult::Passed | StepResult::LeftState | StepResult::Inconclusive(_) => continue,
                StepResult::UnreliableTest => return None,
                StepResult::Decided(verdict) => verdict,
                StepResult::Killed(killer) => engine.kill(mutant, killer, epoch),
            };
            return Some(FastOutcome::Decided(engine.with_reaching_tests(verdict, reach)));
        }
        Some(FastOutcome::Decided(engine.survivor(mutant, reach)))
    }

    fn take_step(&mut self, mutant: usize, step: &PlanStep) -> StepResult {
        let (timeouts, reliability) = (self.engine.timeouts, &self.engine.reliability);
        let (code, tests, usual) = (TrialCode::Mutant(mutant), &step.tests[..], self.engine.usual_time(&step.tests));
        let mut start_state = step.start_state;
        let mut outcome = reliability.trial(|| self.run_within(code, tests, start_state, timeouts.first_try(usual)));
        if outcome == TrialOutcome::TimedOut && step.conclusive {
            start_state = StartState::Fresh;
            outcome = reliability.trial(|| self.run_tests(code, tests, start_state));
        }
        let decided = |status, reason: String| StepResult::Decided(Verdict::new(status, Engine::Fast).because(reason));
        let failure = |killer, in_group_of| Failure { mutant, tests, start_state, killer, in_group_of };
        match outcome {
            TrialOutcome::Passed => StepResult::Passed,
            TrialOutcome::LeftState => StepResult::LeftState,
            TrialOutcome::Failed(killer) => self.checked_kill(failure(killer, killer)),
            TrialOutcome::GroupFailed(member) => self.checked_kill(failure(None, Some(member))),
            TrialOutcome::LoopLimitReached => {
                decided(Status::Timeout, "it exceeded the limit of loop iterations and calls".to_owned())
            }
            TrialOutcome::TimedOut if !step.conclusive => StepResult::Inconclusive("a quick try timed out".into()),
            TrialOutcome::TimedOut if self.confirm_timeout(mutant, tests) => {
                decided(Status::Timeout, timeouts.reason(usual))
            }
            TrialOutcome::TimedOut => StepResult::Inconclusive("its tests time out or fail with no mutant too".into()),
            TrialOutcome::CompileError(message) => decided(Status::CompileError, message),
            TrialOutcome::Inconclusive(reason) => StepResult::Inconclusive(reason),
            TrialOutcome::Failures(_) | TrialOutcome::Contaminated => unreachable!("no such trial ends in that way"),
        }
    }

    fn checked_kill(&mut self, failure: Failure) -> StepResult {
        match self.confirm_kill(failure) {
            Ok(()) => StepResult::Killed(failure.killer),
            Err(Refutation::UnreliableTest) => StepResult::UnreliableTest,
            Err(Refutation::Inconclusive(reason)) => StepResult::Inconclusive(reason),
        }
    }
}
