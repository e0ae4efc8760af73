//! Runs one mutant's plan in a runner, and believes a kill or a timeout only after its control.

use std::time::Duration;

use anyhow::Result;

use super::{FastEngine, Judgement};
use crate::adapter::{Isolation, Runner, Trial, TrialOutcome, WorkerEnv, tick_limit};
use crate::engine::plan::{self, Step};
use crate::model::{Engine, Reach, Status, TestId, Verdict};

/// How often a failed control is repeated alone, to tell a flaky test from a clash or a broken runner.
const STEADINESS_RUNS: usize = 6;
/// How often a kill is repeated while there is time for it.
const KILL_REPEATS: usize = 2;
const FREE_CHECKING: Duration = Duration::from_secs(1);

/// What one step came to, once its kill or timeout was checked.
enum Finding {
    Passed,
    LeftState,
    Killed(Option<TestId>),
    Final(Verdict),
    /// A test proved flaky or clashing, which changes the plan.
    Unsteady,
    Inconclusive(String),
}

/// One mutant before one runner.
pub(super) struct Case<'a> {
    pub engine: &'a FastEngine,
    pub mutant: usize,
    pub runner: &'a mut dyn Runner,
    pub env: &'a mut WorkerEnv,
}

impl Case<'_> {
    /// `None` asks for a new plan.
    pub(super) fn follow_plan(&mut self, reach: &Reach) -> Option<Judgement> {
        let engine = self.engine;
        let mutant = &engine.mutants[self.mutant];
        let epoch = engine.reliability.epoch();
        let steps = {
            let trace = engine.trace.read().unwrap();
            let likeliest = engine.killers.lock().unwrap().rank(&trace, mutant, reach);
            plan::steps(&trace, reach, &likeliest)
        };
        for step in steps {
            let mut finding = self.take(&step);
            if step.conclusive && matches!(finding, Finding::LeftState) {
                let whole_suite = plan::whole_suite(&engine.trace.read().unwrap());
                finding = self.take(&whole_suite);
            }
            let verdict = match finding {
                Finding::Passed | Finding::LeftState if step.conclusive => break,
                Finding::Inconclusive(reason) if step.conclusive && step.isolation == Isolation::Fresh => {
                    return Some(Judgement::NeedsPlain(reason));
                }
                Finding::Passed | Finding::LeftState | Finding::Inconclusive(_) => continue,
                Finding::Unsteady => return None,
                Finding::Final(verdict) => verdict,
                Finding::Killed(killer) => {
                    let killed_by = killer.map(|killer| engine.names[killer].clone());
                    engine.reliability.record_kill(
                        self.mutant,
                        killed_by.iter().map(|test| test.name.clone()).collect(),
                        epoch,
                    );
                    killer.inspect(|&killer| engine.killers.lock().unwrap().record(mutant, killer));
                    Verdict { killed_by, ..Verdict::new(Status::Killed, Engine::Fast) }
                }
            };
            return Some(Judgement::Decided(engine.reached(verdict, reach)));
        }
        Some(Judgement::Decided(engine.survivor(self.mutant, reach)))
    }

    fn take(&mut self, step: &Step) -> Finding {
        let (timeouts, reliability) = (self.engine.timeouts, &self.engine.reliability);
        let usual = plan::duration(&self.engine.trace.read().unwrap(), &step.tests);
        let mut isolation = step.isolation;
        let mut outcome = reliability.trial(|| self.run(true, &step.tests, isolation, timeouts.first(usual)));
        if outcome == TrialOutcome::TimedOut && step.conclusive {
            isolation = Isolation::Fresh;
            outcome = reliability.trial(|| self.run(true, &step.tests, isolation, timeouts.last(usual)));
        }
        let verdict = |status, reason: String| Finding::Final(Verdict::new(status, Engine::Fast).because(reason));
        match outcome {
            TrialOutcome::Passed => Finding::Passed,
            TrialOutcome::LeftState => Finding::LeftState,
            TrialOutcome::Failed(killer) => self.check_kill(&step.tests, isolation, killer),
            TrialOutcome::Failures(_) => unreachable!("this trial stops at the first"),
            TrialOutcome::LoopLimitReached => {
                verdict(Status::Timeout, "it went past the limit of loop turns and calls".to_owned())
            }
            TrialOutcome::TimedOut if step.conclusive => self.check_timeout(&step.tests, timeouts.last(usual)),
            TrialOutcome::TimedOut => Finding::Inconclusive("a quick try timed out".to_owned()),
            TrialOutcome::Unviable(message) => verdict(Status::CompileError, message),
            TrialOutcome::Inconclusive(reason) => Finding::Inconclusive(reason),
        }
    }

    /// On a busy machine the original may be as slow, and then the clock proves nothing.
    fn check_timeout(&mut self, tests: &[TestId], limit: Duration) -> Finding {
        match self.engine.reliability.check(|| self.run(false, tests, Isolation::Fresh, limit)) {
            TrialOutcome::Passed | TrialOutcome::LeftState => {
                let reason = format!("its tests ran past {:.1} s, on a second try too", limit.as_secs_f64());
                Finding::Final(Verdict::new(Status::Timeout, Engine::Fast).because(reason))
            }
            _ => Finding::Inconclusive("its tests time out or fail without it too".to_owned()),
        }
    }

    fn check_kill(&mut self, tests: &[TestId], isolation: Isolation, killer: Option<TestId>) -> Finding {
        let (engine, reliability) = (self.engine, &self.engine.reliability);
        if killer.is_some_and(|killer| engine.trace.read().unwrap().tests[killer].flaky) {
            return Finding::Unsteady;
        }
        let place = killer.and_then(|killer| tests.iter().position(|&test| test == killer));
        let mut run_up = match (place, isolation) {
            (Some(place), Isolation::Warm) => &tests[place..=place],
            (Some(place), Isolation::Fresh) => &tests[..=place],
            (None, _) => tests,
        };
        let is_trusted = isolation == Isolation::Fresh && engine.controlled.lock().unwrap().contains(run_up);
        let mut is_due = reliability.is_due_for_a_check(killer.map_or("", |killer| &engine.names[killer].name));
        let may_repeat = |round| round < KILL_REPEATS && reliability.can_afford_a_check(FREE_CHECKING);
        if is_trusted && !is_due && !may_repeat(0) {
            return Finding::Killed(killer);
        }
        if isolation == Isolation::Fresh && place.is_some() && self.is_killed_by_the_last_alone(run_up) {
            if !may_repeat(0) {
                return Finding::Killed(killer);
            }
            (run_up, is_due) = (&run_up[run_up.len() - 1..], false);
        }
        for round in 0.. {
            if !passed(&reliability.check(|| self.rerun(false, run_up, isolation))) {
                self.runner.reset();
                return match isolation {
                    Isolation::Warm => Finding::Inconclusive("a warm control failed".to_owned()),
                    Isolation::Fresh => self.explain_failed_control(run_up, killer),
                };
            }
            let runs_all = may_repeat(round);
            if (runs_all || is_due && round == 0) && passed(&reliability.check(|| self.rerun(true, run_up, isolation)))
            {
                return match isolation {
                    Isolation::Warm => Finding::Inconclusive("a warm kill did not repeat".to_owned()),
                    Isolation::Fresh => self.explain_unrepeated_kill(run_up),
                };
            }
            if !runs_all {
                break;
            }
        }
        if isolation == Isolation::Fresh {
            engine.controlled.lock().unwrap().insert(run_up.to_vec());
        }
        Finding::Killed(killer)
    }

    /// Two short runs of the killer, with and without the mutant, spare the control of a long run-up.
    fn is_killed_by_the_last_alone(&mut self, run_up: &[TestId]) -> bool {
        let (engine, last) = (self.engine, &run_up[run_up.len() - 1..]);
        let is_worth_it = {
            let trace = engine.trace.read().unwrap();
            3 * plan::duration(&trace, last) < plan::duration(&trace, run_up) && !trace.tests[last[0]].needs_order
        };
        let mut alone = |active| engine.reliability.check(|| self.rerun(active, last, Isolation::Fresh));
        let is_trusted = engine.controlled.lock().unwrap().contains(last);
        let is_shown =
            is_worth_it && alone(true) == TrialOutcome::Failed(Some(last[0])) && (is_trusted || passed(&alone(false)));
        if is_shown {
            engine.controlled.lock().unwrap().insert(last.to_vec());
        }
        is_shown
    }

    fn explain_failed_control(&mut self, tests: &[TestId], suspect: Option<TestId>) -> Finding {
        let reliability = &self.engine.reliability;
        match self.failures_alone(tests) {
            failures if failures.is_empty() && reliability.may_clash() => reliability.found_clash(),
            failures if failures.len() == STEADINESS_RUNS => {
                return Finding::Inconclusive("its tests fail without it when run apart from the suite".to_owned());
            }
            failures if failures.is_empty() => self.mark_flaky([suspect]),
            failures => self.mark_flaky(failures),
        }
        Finding::Unsteady
    }

    /// The mutant itself may behave by chance, so a test is blamed only if it fails without the mutant too.
    fn explain_unrepeated_kill(&mut self, tests: &[TestId]) -> Finding {
        let failures = self.failures_alone(tests);
        self.mark_flaky(failures);
        Finding::Unsteady
    }

    fn failures_alone(&mut self, tests: &[TestId]) -> Vec<Option<TestId>> {
        let reliability = &self.engine.reliability;
        let outcomes: Vec<TrialOutcome> =
            reliability.alone(|| (0..STEADINESS_RUNS).map(|_| self.rerun(false, tests, Isolation::Fresh)).collect());
        let failure = |outcome: &TrialOutcome| if let TrialOutcome::Failed(test) = outcome { *test } else { None };
        outcomes.iter().filter(|outcome| !passed(outcome)).map(failure).collect()
    }

    fn mark_flaky(&self, tests: impl IntoIterator<Item = Option<TestId>>) {
        for test in tests.into_iter().flatten() {
            self.engine.trace.write().unwrap().tests[test].flaky = true;
            self.engine.reliability.found_flaky([self.engine.names[test].name.clone()]);
        }
    }

    fn rerun(&mut self, active: bool, tests: &[TestId], isolation: Isolation) -> TrialOutcome {
        let usual = plan::duration(&self.engine.trace.read().unwrap(), tests);
        self.run(active, tests, isolation, self.engine.timeouts.last(usual))
    }

    fn run(&mut self, active: bool, tests: &[TestId], isolation: Isolation, time_limit: Duration) -> TrialOutcome {
        self.attempt(&Trial { active, ..self.trial(tests, isolation, time_limit) })
    }

    /// One with the mutant on, which stops at the first failure.
    pub(super) fn trial<'t>(&self, tests: &'t [TestId], isolation: Isolation, time_limit: Duration) -> Trial<'t> {
        let trace = self.engine.trace.read().unwrap();
        let ticks = tests.iter().fold(0, |sum: u64, &test| sum.saturating_add(trace.tests[test].ticks));
        Trial {
            mutant: self.mutant,
            active: true,
            tests,
            isolation,
            runs_all: false,
            time_limit,
            time_factor: self.engine.timeouts.factor,
            tick_limit: tick_limit(ticks),
        }
    }

    pub(super) fn attempt(&mut self, trial: &Trial) -> TrialOutcome {
        self.try_to_attempt(trial).unwrap_or_else(|error| TrialOutcome::Inconclusive(format!("{error:#}")))
    }

    fn try_to_attempt(&mut self, trial: &Trial) -> Result<TrialOutcome> {
        self.env.sandbox.admit_mutants()?;
        let outcome = self.runner.run(self.env, trial);
        self.env.sandbox.reset()?;
        Ok(match self.env.sandbox.take_interference() {
            Some(_) if !passed(&outcome) => TrialOutcome::Inconclusive("it writes outside the sandbox".to_owned()),
            _ => outcome,
        })
    }
}

fn passed(outcome: &TrialOutcome) -> bool {
    matches!(outcome, TrialOutcome::Passed | TrialOutcome::LeftState)
}
