//! The fast engine: runs a mutant's plan in a runner, and believes a kill only after its control.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, RwLock};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::plan::{self, Killers, Step};
use super::timeouts::tick_limit;
use super::{Reliability, Timeouts, diagnosis};
use crate::language::{Bench, Build, Isolation, Outcome, Runner, Switcher, Trial};
use crate::model::{Engine, Mutant, Reach, Route, Status, TestId, TestName, Trace, Verdict};

/// How often a mutant's plan starts over because a test proved unsteady.
const ATTEMPTS: usize = 6;
/// How often a failed control is repeated alone, to tell a flaky test from a clash or a broken runner.
const STEADINESS_RUNS: usize = 6;
/// How often a kill is repeated while there is time for it.
const KILL_REPEATS: usize = 2;
/// A verdict names this many of the tests that reach its mutant, at the most.
const NAMED_FOR_SURVIVOR: usize = 200;
const NAMED_FOR_KILL: usize = 10;

pub enum Judgement {
    Decided(Verdict),
    /// Holds the reason.
    NeedsPlain(String),
}

pub struct FastEngine {
    mutants: Arc<[Mutant]>,
    routes: Vec<Route>,
    /// Written only to mark a test as flaky.
    trace: RwLock<Trace>,
    names: Vec<Arc<TestName>>,
    build: Box<dyn Build>,
    timeouts: Timeouts,
    reliability: Arc<Reliability>,
    killers: Mutex<Killers>,
    /// The runs of tests that have passed from fresh state with no mutant.
    controlled: Mutex<HashSet<Vec<TestId>>>,
}

/// What one step came to, once its kill or timeout was checked.
enum Finding {
    Passed,
    Polluted,
    Killed(Option<TestId>),
    Final(Verdict),
    /// A test proved flaky or clashing, which changes the plan.
    Unsteady,
    Doubt(String),
}

impl FastEngine {
    pub fn prepare(
        switcher: &dyn Switcher,
        bench: &mut Bench,
        mutants: &Arc<[Mutant]>,
        timeouts: Timeouts,
        reliability: &Arc<Reliability>,
    ) -> Result<Self> {
        let (mut trace, build) = switcher.prepare(bench, mutants)?;
        ensure!(trace.routes.len() == mutants.len(), "the trace does not cover every mutant");
        bench.sandbox.tidy()?;
        reliability.found_flaky(trace.tests.iter().filter(|test| test.flaky).map(|test| test.name.clone()));
        let names =
            trace.tests.iter().map(|test| Arc::new(TestName { file: test.file.clone(), name: test.name.clone() }));
        Ok(Self {
            mutants: mutants.clone(),
            routes: std::mem::take(&mut trace.routes),
            names: names.collect(),
            trace: RwLock::new(trace),
            build,
            timeouts,
            reliability: reliability.clone(),
            killers: Mutex::default(),
            controlled: Mutex::default(),
        })
    }

    pub fn runner(&self, bench: &mut Bench) -> Result<Box<dyn Runner>> {
        self.build.runner(bench)
    }

    pub fn test_count(&self) -> usize {
        self.names.len()
    }

    /// Whether the trace shows that tests ran the sandbox's code.
    pub fn reached_anything(&self) -> bool {
        self.routes
            .iter()
            .any(|route| matches!(route, Route::Fast(reach) if !reach.tests.is_empty() || reach.witnesses.is_some()))
    }

    /// The judgement, if the trace alone gives it.
    pub fn judge_untried(&self, mutant: usize) -> Option<Judgement> {
        let decided = |status, reason: &String| Judgement::Decided(Verdict::new(status, Engine::Fast).because(reason));
        match &self.routes[mutant] {
            Route::Unviable(message) => Some(decided(Status::CompileError, message)),
            Route::Ignored(reason) => Some(decided(Status::Ignored, reason)),
            Route::Plain(_) if self.names.is_empty() => {
                Some(Judgement::Decided(self.survivor(mutant, &Reach::default())))
            }
            Route::Plain(reason) => Some(Judgement::NeedsPlain(reason.clone())),
            Route::Fast(reach) => (reach.tests.is_empty() && reach.witnesses.is_none())
                .then(|| Judgement::Decided(self.survivor(mutant, reach))),
        }
    }

    /// A guess: most mutants die at an early test, and one in five must pass them all.
    pub fn expected_time(&self, mutant: usize) -> Duration {
        let Route::Fast(reach) = &self.routes[mutant] else { return Duration::ZERO };
        let tests = reach.witnesses.as_ref().unwrap_or(&reach.tests);
        let trace = self.trace.read().unwrap();
        let quickest = tests.iter().map(|&test| trace.tests[test].duration).min().unwrap_or_default();
        quickest + plan::duration(&trace, tests) / 4
    }

    pub fn suite_time(&self) -> Duration {
        self.trace.read().unwrap().suite_time
    }

    pub fn judge(&self, mutant: usize, runner: &mut dyn Runner, bench: &mut Bench) -> Judgement {
        let Route::Fast(reach) = &self.routes[mutant] else { unreachable!("only fast mutants are queued for trials") };
        let mut case = Case { engine: self, mutant, runner, bench };
        (0..ATTEMPTS)
            .find_map(|_| case.follow_plan(reach))
            .unwrap_or_else(|| Judgement::NeedsPlain("its tests are unsteady".to_owned()))
    }

    fn survivor(&self, mutant: usize, reach: &Reach) -> Verdict {
        let is_reached = !reach.tests.is_empty() || reach.witnesses.is_some();
        let (diagnosis, advice) = diagnosis::diagnose(&self.mutants[mutant], reach);
        let status = if is_reached { Status::Survived } else { Status::NoCoverage };
        Verdict {
            diagnosis: Some(diagnosis),
            advice: Some(advice),
            ..self.reached(Verdict::new(status, Engine::Fast), reach)
        }
    }

    fn reached(&self, verdict: Verdict, reach: &Reach) -> Verdict {
        let named = if verdict.status.is_survivor() { NAMED_FOR_SURVIVOR } else { NAMED_FOR_KILL };
        let reached_by = reach.tests.iter().take(named).map(|&test| self.names[test].clone()).collect();
        Verdict { reached_by, reaching_tests: reach.tests.len(), ..verdict }
    }
}

/// One mutant before one runner.
struct Case<'a> {
    engine: &'a FastEngine,
    mutant: usize,
    runner: &'a mut dyn Runner,
    bench: &'a mut Bench,
}

impl Case<'_> {
    /// `None` asks for a new plan.
    fn follow_plan(&mut self, reach: &Reach) -> Option<Judgement> {
        let engine = self.engine;
        let mutant = &engine.mutants[self.mutant];
        let epoch = engine.reliability.epoch();
        let steps = {
            let trace = engine.trace.read().unwrap();
            let likeliest = engine.killers.lock().unwrap().rank(&trace, mutant, &reach.tests);
            plan::steps(&trace, reach, &likeliest)
        };
        for step in steps {
            let mut finding = self.take(&step);
            if step.conclusive && matches!(finding, Finding::Polluted) {
                let whole_suite = plan::whole_suite(&engine.trace.read().unwrap());
                finding = self.take(&whole_suite);
            }
            let verdict = match finding {
                Finding::Passed | Finding::Polluted if step.conclusive => break,
                Finding::Doubt(reason) if step.conclusive && step.isolation == Isolation::Fresh => {
                    return Some(Judgement::NeedsPlain(reason));
                }
                Finding::Passed | Finding::Polluted | Finding::Doubt(_) => continue,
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
        if outcome == Outcome::TimedOut && step.conclusive {
            isolation = Isolation::Fresh;
            outcome = reliability.trial(|| self.run(true, &step.tests, isolation, timeouts.last(usual)));
        }
        let verdict = |status, reason: String| Finding::Final(Verdict::new(status, Engine::Fast).because(reason));
        match outcome {
            Outcome::Passed => Finding::Passed,
            Outcome::Polluted => Finding::Polluted,
            Outcome::Failed(killer) => self.check_kill(&step.tests, isolation, killer),
            Outcome::Endless => verdict(Status::Timeout, "it went past the limit of loop turns and calls".to_owned()),
            Outcome::TimedOut if step.conclusive => self.check_timeout(&step.tests, timeouts.last(usual)),
            Outcome::TimedOut => Finding::Doubt("a quick try timed out".to_owned()),
            Outcome::Unviable(message) => verdict(Status::CompileError, message),
            Outcome::Doubt(reason) => Finding::Doubt(reason),
        }
    }

    /// On a busy machine the original may be as slow, and then the clock proves nothing.
    fn check_timeout(&mut self, tests: &[TestId], limit: Duration) -> Finding {
        match self.engine.reliability.check(|| self.run(false, tests, Isolation::Fresh, limit)) {
            Outcome::Passed | Outcome::Polluted => {
                let reason = format!("its tests ran past {:.1} s, on a second try too", limit.as_secs_f64());
                Finding::Final(Verdict::new(Status::Timeout, Engine::Fast).because(reason))
            }
            _ => Finding::Doubt("its tests time out or fail without it too".to_owned()),
        }
    }

    fn check_kill(&mut self, tests: &[TestId], isolation: Isolation, killer: Option<TestId>) -> Finding {
        let (engine, reliability) = (self.engine, &self.engine.reliability);
        if killer.is_some_and(|killer| engine.trace.read().unwrap().tests[killer].flaky) {
            return Finding::Unsteady;
        }
        let place = killer.and_then(|killer| tests.iter().position(|&test| test == killer));
        let run_up = match (place, isolation) {
            (Some(place), Isolation::Warm) => &tests[place..=place],
            (Some(place), Isolation::Fresh) => &tests[..=place],
            (None, _) => tests,
        };
        let is_trusted = isolation == Isolation::Fresh && engine.controlled.lock().unwrap().contains(run_up);
        if is_trusted && !reliability.can_afford_a_check() {
            return Finding::Killed(killer);
        }
        for round in 0..=KILL_REPEATS {
            if !passed(&reliability.check(|| self.rerun(false, run_up, isolation))) {
                self.runner.reset();
                return match isolation {
                    Isolation::Warm => Finding::Doubt("a warm control failed".to_owned()),
                    Isolation::Fresh => self.explain_failed_control(run_up, killer),
                };
            }
            if round == KILL_REPEATS || !reliability.can_afford_a_check() {
                break;
            }
            if passed(&reliability.check(|| self.rerun(true, run_up, isolation))) {
                return match isolation {
                    Isolation::Warm => Finding::Doubt("a warm kill did not repeat".to_owned()),
                    Isolation::Fresh => self.explain_unrepeated_kill(run_up),
                };
            }
        }
        if isolation == Isolation::Fresh {
            engine.controlled.lock().unwrap().insert(run_up.to_vec());
        }
        Finding::Killed(killer)
    }

    fn explain_failed_control(&mut self, tests: &[TestId], suspect: Option<TestId>) -> Finding {
        let reliability = &self.engine.reliability;
        match self.failures_alone(tests) {
            failures if failures.is_empty() && reliability.may_clash() => reliability.found_clash(),
            failures if failures.len() == STEADINESS_RUNS => {
                return Finding::Doubt("its tests fail without it when run apart from the suite".to_owned());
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
        let outcomes: Vec<Outcome> =
            reliability.alone(|| (0..STEADINESS_RUNS).map(|_| self.rerun(false, tests, Isolation::Fresh)).collect());
        let failure = |outcome: &Outcome| if let Outcome::Failed(test) = outcome { *test } else { None };
        outcomes.iter().filter(|outcome| !passed(outcome)).map(failure).collect()
    }

    fn mark_flaky(&self, tests: impl IntoIterator<Item = Option<TestId>>) {
        for test in tests.into_iter().flatten() {
            self.engine.trace.write().unwrap().tests[test].flaky = true;
            self.engine.reliability.found_flaky([self.engine.names[test].name.clone()]);
        }
    }

    fn rerun(&mut self, active: bool, tests: &[TestId], isolation: Isolation) -> Outcome {
        let usual = plan::duration(&self.engine.trace.read().unwrap(), tests);
        self.run(active, tests, isolation, self.engine.timeouts.last(usual))
    }

    fn run(&mut self, active: bool, tests: &[TestId], isolation: Isolation, time_limit: Duration) -> Outcome {
        let ticks = {
            let trace = self.engine.trace.read().unwrap();
            tests.iter().fold(0, |sum: u64, &test| sum.saturating_add(trace.tests[test].ticks))
        };
        let trial = Trial { mutant: self.mutant, active, tests, isolation, time_limit, tick_limit: tick_limit(ticks) };
        let outcome = self.runner.run(self.bench, &trial);
        match self.bench.sandbox.tidy() {
            Ok(()) => outcome,
            Err(error) => Outcome::Doubt(format!("{error:#}")),
        }
    }
}

fn passed(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Passed | Outcome::Polluted)
}
