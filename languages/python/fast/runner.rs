//! Gives each trial to the cheapest fork that can run it truly.
//!
//! | the mutated code | a quick try | a fresh trial |
//! |---|---|---|
//! | runs in tests | swapped in the warm fork | swapped in a new fork of the collected suite |
//! | keeps something for later tests | swapped in a new fork | the same |
//! | runs at import | imported, with a few tests collected | imported, with all tests collected |

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::super::bytecode;
use super::parents::Parents;
use super::protocol::{ActiveMutant, Answer, Ending, Mode, Stop, TrialRequest};
use super::routes::Lane;
use super::{Prepared, WARM_BUDGET};
use crate::adapter::{Isolation, Runner, Trial, TrialOutcome, WorkerEnv};
use crate::model::TestId;

/// A warm fork cannot show that a mutant is endless, so it gives up this much earlier.
const WARM_TICK_DIVISOR: u64 = 20;
/// As the engine allows for the tests' own ticks.
const SHARED_TICK_FACTOR: u64 = 100;
/// Collecting a test function costs more than running it, so a quick try after an import takes only so many.
const FUNCTIONS_TO_COLLECT: usize = 16;

/// Where a trial is forked, and how.
pub type Way = (Stop, Mode);
const WARM: Way = (Stop::Tests, Mode::Warm);
const FRESH: Way = (Stop::Tests, Mode::Fresh);

pub struct PythonRunner {
    prepared: Arc<Prepared>,
    parents: Option<Parents>,
    keeps_warm: bool,
    /// The mutants that live functions could not take.
    unswappable: HashSet<usize>,
}

impl Runner for PythonRunner {
    fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        self.judge(env, trial).unwrap_or_else(|error| {
            let complaint = self.parents.take().and_then(Parents::end);
            TrialOutcome::Inconclusive(
                complaint.map_or_else(|| error.to_string(), |complaint| format!("{error}: {complaint}")),
            )
        })
    }

    fn reset(&mut self) {
        self.keeps_warm = false;
    }
}

impl Drop for PythonRunner {
    fn drop(&mut self) {
        self.parents.take().map(Parents::end);
    }
}

impl PythonRunner {
    pub fn new(prepared: Arc<Prepared>) -> Self {
        Self { prepared, parents: None, keeps_warm: true, unswappable: HashSet::new() }
    }

    fn judge(&mut self, env: &mut WorkerEnv, trial: &Trial) -> Result<TrialOutcome> {
        let prepared = self.prepared.clone();
        let lane = prepared.lanes[trial.mutant].as_ref().context("the mutant has no lane")?;
        let can_swap = prepared.can_fork && !lane.needs_import && !self.unswappable.contains(&trial.mutant);
        let import = if prepared.can_fork { Stop::Import { file: lane.file } } else { Stop::Start };
        let (way, tests) = match (can_swap, trial.isolation) {
            (true, Isolation::Warm) => (if lane.needs_new_fork { FRESH } else { WARM }, self.quickest(trial.tests)),
            (true, Isolation::Fresh) => (FRESH, trial.tests.to_vec()),
            (false, Isolation::Warm) => ((import, Mode::Partial), self.first_functions(trial.tests)),
            (false, Isolation::Fresh) => ((import, Mode::Fresh), trial.tests.to_vec()),
        };
        let narrowed = &Trial { tests: &tests, ..*trial };
        if !trial.active {
            return self.control(env, narrowed, lane, way);
        }
        let answer = self.ask(env, narrowed, lane, way)?;
        match outcome(&answer, way) {
            _ if can_swap && answer.outcome == Ending::Unswappable => {
                self.unswappable.insert(trial.mutant);
                self.judge(env, trial)
            }
            // The engine may trust a control of the same tests that was forked elsewhere.
            TrialOutcome::Failed(_)
                if prepared.can_fork && way == (import, Mode::Fresh) && !prepared.passes.hold(way, &tests) =>
            {
                let control = Trial { active: false, time_limit: trial.time_limit * 3, ..*narrowed };
                let passes = self.ask(env, &control, lane, way)?.outcome == Ending::Passed;
                let doubt = || {
                    TrialOutcome::Inconclusive("its tests fail when they are forked from its file's import".to_owned())
                };
                Ok(if passes { outcome(&answer, way) } else { doubt() })
            }
            outcome => Ok(outcome),
        }
    }

    /// Tests that have passed in this way before can only prove flaky, and the warm fork shows that at a tenth of the cost.
    fn control(&mut self, env: &mut WorkerEnv, trial: &Trial, lane: &Lane, way: Way) -> Result<TrialOutcome> {
        if self.prepared.can_fork && !trial.runs_all && self.prepared.passes.hold(way, trial.tests) {
            let killer = Trial { tests: &trial.tests[trial.tests.len() - 1..], ..*trial };
            if self.ask(env, &killer, lane, WARM)?.outcome == Ending::Passed {
                return Ok(TrialOutcome::Passed);
            }
        }
        Ok(outcome(&self.ask(env, trial, lane, way)?, way))
    }

    fn quickest(&self, tests: &[TestId]) -> Vec<TestId> {
        let mut spent = Duration::ZERO;
        let is_affordable = |test: &TestId| {
            let before = spent;
            spent += self.prepared.tests[*test].duration;
            before <= WARM_BUDGET
        };
        tests.iter().copied().take_while(is_affordable).collect()
    }

    /// The tests of the first few test functions, in the suite's order.
    fn first_functions(&self, tests: &[TestId]) -> Vec<TestId> {
        let mut functions = HashSet::new();
        let is_wanted = |test: &TestId| {
            let function = super::function_of(&self.prepared.tests[*test].name);
            functions.contains(function) || functions.len() < FUNCTIONS_TO_COLLECT && functions.insert(function)
        };
        let mut wanted: Vec<TestId> = tests.iter().copied().filter(is_wanted).collect();
        wanted.sort_unstable();
        wanted
    }

    fn ask(&mut self, env: &mut WorkerEnv, trial: &Trial, lane: &Lane, way: Way) -> Result<Answer> {
        let (prepared, (stop, mode)) = (&self.prepared, way);
        let parents = match &mut self.parents {
            Some(parents) => parents,
            none => none.insert(Parents::start(prepared, env)?),
        };
        if prepared.has_fork {
            parents.summon(stop)?;
        }

        let mutant = &prepared.mutants[trial.mutant];
        let ticks = trial.tick_limit.saturating_add(prepared.shared_ticks.saturating_mul(SHARED_TICK_FACTOR));
        let rest_of_suite = prepared.tests.len() - trial.tests.len()..prepared.tests.len();
        let request = TrialRequest {
            mutant: trial.active.then(|| ActiveMutant {
                file: lane.file,
                start: mutant.span.start,
                end: mutant.span.end,
                replacement: &mutant.replacement,
                function: &lane.function,
            }),
            tests: trial.tests,
            mode,
            runs_all: trial.runs_all,
            keeps_warm: stop != Stop::Tests || std::mem::replace(&mut self.keeps_warm, true),
            watches_state: trial.active
                && trial.isolation == Isolation::Fresh
                && !rest_of_suite.eq(trial.tests.iter().copied()),
            seconds: trial.time_limit.as_secs_f64(),
            ticks: (if way == WARM { ticks / WARM_TICK_DIVISOR } else { ticks }).min(i64::MAX.cast_unsigned()),
        };
        let file = &mutant.source.path;
        let is_written = trial.active && lane.needs_disk;
        if is_written {
            env.sandbox.write(file, mutant.mutated_text())?;
            bytecode::forget(env, file);
        }
        let answer = if prepared.has_fork {
            parents.ask(stop, &request, env)
        } else {
            self.parents.take().context("no process waits")?.ask_once(&request)
        };
        if is_written {
            env.sandbox.restore(file)?;
            bytecode::forget(env, file);
        }
        let answer = answer?;
        match answer.outcome {
            Ending::LoopLimitReached if way == WARM => self.keeps_warm = false,
            Ending::Passed if way != WARM && (!trial.active || mode == Mode::Fresh) => {
                prepared.passes.add(way, trial.tests);
            }
            _ => {}
        }
        Ok(answer)
    }
}

fn outcome(answer: &Answer, way: Way) -> TrialOutcome {
    let doubt = |reason: &str| TrialOutcome::Inconclusive(reason.to_owned());
    match answer.outcome {
        Ending::LoopLimitReached | Ending::Crashed if way == WARM => doubt("the warm fork ended"),
        Ending::Passed => TrialOutcome::Passed,
        Ending::LeftState => TrialOutcome::LeftState,
        Ending::Failed if !answer.failures.is_empty() => TrialOutcome::Failures(answer.failures.clone()),
        Ending::Failed | Ending::Crashed => TrialOutcome::Failed(answer.test),
        Ending::LoopLimitReached => TrialOutcome::LoopLimitReached,
        Ending::TimedOut => TrialOutcome::TimedOut,
        Ending::Vanished => doubt("it ends the tests' process with exit code 0"),
        Ending::Untested => doubt("its tests were not collected"),
        Ending::Untidy => doubt("its garbage gives a warning after the last test"),
        Ending::Unswappable => doubt("its code cannot be swapped in"),
    }
}
