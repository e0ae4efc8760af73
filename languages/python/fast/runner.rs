//! Gives each trial to the cheapest fork that can run it truly.
//!
//! | | warm | fresh |
//! |---|---|---|
//! | code that only tests run | swapped in a long-lived fork | swapped in a new fork of the collected suite |
//! | code that an import runs | imported, with a few tests collected | imported, with all tests collected |

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::super::bytecode;
use super::Prepared;
use super::parents::Parents;
use super::protocol::{ActiveMutant, Answer, Ending, Mode, Stop, TrialRequest};
use super::routes::Lane;
use crate::language::{Bench, Isolation, Outcome, Runner, Trial};
use crate::model::TestId;

/// A warm fork cannot show that a mutant is endless, so it gives up this much earlier.
const WARM_TICK_DIVISOR: u64 = 20;
/// As the engine allows for the tests' own ticks.
const SHARED_TICK_FACTOR: u64 = 100;
/// Collecting a test function costs more than running it, so a quick try after an import takes only so many.
const FUNCTIONS_TO_COLLECT: usize = 6;

pub struct PythonRunner {
    prepared: Arc<Prepared>,
    parents: Option<Parents>,
    keeps_warm: bool,
    /// The mutants that live functions could not take.
    unswappable: HashSet<usize>,
}

impl Runner for PythonRunner {
    fn run(&mut self, bench: &mut Bench, trial: &Trial) -> Outcome {
        self.judge(bench, trial).unwrap_or_else(|error| {
            let complaint = self.parents.take().and_then(Parents::last_complaint);
            Outcome::Doubt(complaint.map_or_else(|| error.to_string(), |complaint| format!("{error}: {complaint}")))
        })
    }

    fn reset(&mut self) {
        self.keeps_warm = false;
    }
}

impl PythonRunner {
    pub fn new(prepared: Arc<Prepared>) -> Self {
        Self { prepared, parents: None, keeps_warm: true, unswappable: HashSet::new() }
    }

    fn judge(&mut self, bench: &mut Bench, trial: &Trial) -> Result<Outcome> {
        let prepared = self.prepared.clone();
        let lane = prepared.lanes[trial.mutant].as_ref().context("the mutant has no lane")?;
        if prepared.can_fork && !lane.needs_import && !self.unswappable.contains(&trial.mutant) {
            let mode = if trial.isolation == Isolation::Warm { Mode::Warm } else { Mode::Fresh };
            let answer = self.ask(bench, trial, lane, Stop::Tests, mode)?;
            if answer.outcome != Ending::Unswappable {
                return Ok(outcome(&answer, mode));
            }
            self.unswappable.insert(trial.mutant);
        }
        match trial.isolation {
            Isolation::Warm => self.import_for_a_few(bench, trial, lane),
            Isolation::Fresh => self.import_for_all(bench, trial, lane),
        }
    }

    fn import_for_a_few(&mut self, bench: &mut Bench, trial: &Trial, lane: &Lane) -> Result<Outcome> {
        let tests = self.first_functions(trial.tests);
        let trial = &Trial { tests: &tests, ..*trial };
        // Once these tests are known to pass apart, a control can only find them flaky, which any fork can.
        if !trial.active && self.prepared.can_fork && self.prepared.pass_apart.lock().unwrap().contains(&tests) {
            return Ok(outcome(&self.ask(bench, trial, lane, Stop::Tests, Mode::Warm)?, Mode::Warm));
        }
        let answer = self.ask(bench, trial, lane, Stop::Import { file: lane.file }, Mode::Partial)?;
        if !trial.active && answer.outcome == Ending::Passed {
            self.prepared.pass_apart.lock().unwrap().insert(tests);
        }
        Ok(outcome(&answer, Mode::Partial))
    }

    fn import_for_all(&mut self, bench: &mut Bench, trial: &Trial, lane: &Lane) -> Result<Outcome> {
        let stop = Stop::Import { file: lane.file };
        let is_proved = self.prepared.proved_imports.lock().unwrap().contains(&lane.file);
        // Without a mutant, forks from an import and from the collected suite are alike, and the second are cheaper.
        let is_cheap_control = !trial.active && is_proved && self.prepared.can_fork;
        let answer = self.ask(bench, trial, lane, if is_cheap_control { Stop::Tests } else { stop }, Mode::Fresh)?;
        let result = outcome(&answer, Mode::Fresh);
        let is_suspect = matches!(result, Outcome::Failed(_)) && trial.active && self.prepared.can_fork;
        if !is_proved && is_suspect {
            let time_limit = self.prepared.suite_time * 5 + trial.time_limit + Duration::from_secs(10);
            let control = self.ask(bench, &Trial { active: false, time_limit, ..*trial }, lane, stop, Mode::Fresh)?;
            if control.outcome != Ending::Passed {
                return Ok(Outcome::Doubt("its tests fail when they are forked from its file's import".to_owned()));
            }
            if lane.needs_import {
                self.prepared.proved_imports.lock().unwrap().insert(lane.file);
            }
        }
        Ok(result)
    }

    /// The tests of the first few test functions, in the suite's order.
    fn first_functions(&self, tests: &[TestId]) -> Vec<TestId> {
        let mut functions = HashSet::new();
        let is_wanted = |test: &TestId| {
            let function = self.prepared.tests[*test].0.split('[').next();
            functions.contains(&function) || functions.len() < FUNCTIONS_TO_COLLECT && functions.insert(function)
        };
        let mut wanted: Vec<TestId> = tests.iter().copied().filter(is_wanted).collect();
        wanted.sort_unstable();
        wanted
    }

    fn ask(&mut self, bench: &mut Bench, trial: &Trial, lane: &Lane, stop: Stop, mode: Mode) -> Result<Answer> {
        let prepared = &self.prepared;
        let parents = match &mut self.parents {
            Some(parents) => parents,
            none => none.insert(Parents::start(prepared, bench)?),
        };
        parents.summon(stop, bench)?;

        let mutant = &prepared.mutants[trial.mutant];
        let ticks = trial.tick_limit.saturating_add(prepared.shared_ticks.saturating_mul(SHARED_TICK_FACTOR));
        let is_rest_of_suite =
            trial.tests.iter().rev().copied().eq((0..prepared.tests.len()).rev().take(trial.tests.len()));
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
            keeps_warm: stop != Stop::Tests || std::mem::replace(&mut self.keeps_warm, true),
            watches_state: trial.active && !is_rest_of_suite,
            seconds: trial.time_limit.as_secs_f64(),
            ticks: (if mode == Mode::Warm { ticks / WARM_TICK_DIVISOR } else { ticks }).min(i64::MAX.cast_unsigned()),
        };
        let file = &mutant.source.path;
        let is_written = trial.active && lane.needs_disk;
        if is_written {
            bench.sandbox.write(file, mutant.mutated_text())?;
            bytecode::forget(bench, file);
        }
        let answer = parents.ask(stop, &request, bench);
        if is_written {
            bench.sandbox.restore(file)?;
            bytecode::forget(bench, file);
        }
        let answer = answer?;
        self.keeps_warm &= !(mode == Mode::Warm && answer.outcome == Ending::Endless);
        Ok(answer)
    }
}

fn outcome(answer: &Answer, mode: Mode) -> Outcome {
    let doubt = |reason: &str| Outcome::Doubt(reason.to_owned());
    match answer.outcome {
        Ending::Endless | Ending::Crashed if mode == Mode::Warm => doubt("a warm fork ended"),
        Ending::Passed => Outcome::Passed,
        Ending::Polluted => Outcome::Polluted,
        Ending::Failed | Ending::Crashed => Outcome::Failed(answer.test),
        Ending::Endless => Outcome::Endless,
        Ending::TimedOut => Outcome::TimedOut,
        Ending::Vanished => doubt("it ends the tests' process with exit code 0"),
        Ending::Untested => doubt("its tests were not collected"),
        Ending::Untidy => doubt("its garbage gives a warning after the last test"),
        Ending::Unswappable => doubt("its code cannot be swapped in"),
    }
}
