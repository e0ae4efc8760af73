//! Runs trials. There is nothing to keep warm: a test program starts in about a millisecond.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::page::Page;
use super::suite::{self, Selection, Suite};
use crate::adapter::{Runner, Trial, TrialOutcome, WorkerEnv, tick_limit};
use crate::model::TestId;
use crate::rust::cargo::{self, Artifact};
use crate::rust::libtest;
use crate::system::{self, ExitReason, ProcessOutput};

/// A tick takes nanoseconds here, so a long loop that does end can be given more of them.
const SPARE_TICKS: u64 = 4_000_000;
/// The test harness cannot stop at a failure, so one process gets tests for this long, plus the time spent so far.
const BATCH_TIME: Duration = Duration::from_millis(15);
/// Their names must fit on a command line.
const LARGEST_BATCH: usize = 250;

pub struct Starter {
    pub suite: Arc<Suite>,
    /// For each mutant, whether its tests must share their process.
    pub touches_state: Arc<[bool]>,
    pub page: Page,
    pub own_build: Option<Vec<Artifact>>,
}

impl Runner for Starter {
    fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        self.try_to_run(env, trial).unwrap_or_else(|error| TrialOutcome::Inconclusive(format!("{error:#}")))
    }
}

impl Starter {
    fn try_to_run(&self, env: &mut WorkerEnv, trial: &Trial) -> Result<TrialOutcome> {
        let (began, mut failures) = (Instant::now(), Vec::new());
        let usual_time = |tests: &[TestId]| tests.iter().map(|&test| self.suite.units[test].duration).sum::<Duration>();
        for batch in self.batches(trial) {
            // With the whole trial's limit, one long test would let every short one loop or wait for seconds.
            let for_others = usual_time(trial.tests).saturating_sub(usual_time(&batch)).mul_f64(trial.time_factor);
            let time_limit = trial.time_limit.saturating_sub(for_others.max(began.elapsed()));
            let usual_ticks = batch.iter().map(|&test| self.suite.units[test].ticks).sum();
            let tick_limit = tick_limit(usual_ticks).saturating_add(SPARE_TICKS);
            self.page.switch(trial.active.then_some(trial.mutant), tick_limit)?;
            let program = &self.suite.programs[self.suite.units[batch[0]].program];
            let selections: Vec<&Selection> = batch.iter().map(|&test| &self.suite.units[test].selection).collect();
            let mut command = program.command(env, &self.page, self.own_build.as_deref());
            suite::select(&mut command, program, &selections);
            cargo::empty_temporaries(env)?;
            let finished = system::run(command, env.limits(time_limit))?;
            if self.page.counters()?.ticks > tick_limit {
                return Ok(TrialOutcome::LoopLimitReached);
            }
            match self.read(&batch, &finished) {
                TrialOutcome::Passed => {}
                TrialOutcome::Failed(test) if trial.runs_all => match self.all_failures(&batch, &finished) {
                    Some(failed) => failures.extend(failed),
                    None => return Ok(TrialOutcome::Failed(test.or(Some(batch[0])))),
                },
                other => return Ok(other),
            }
        }
        Ok(if failures.is_empty() { TrialOutcome::Passed } else { TrialOutcome::Failures(failures) })
    }

    /// Of a program that has failed. `None` if it died before its last test.
    fn all_failures(&self, batch: &[TestId], finished: &ProcessOutput) -> Option<Vec<TestId>> {
        let (failed, has_ended) = (libtest::failed(&finished.output), libtest::summaries(&finished.output).count() > 0);
        let has_failed = |test: &TestId| {
            batch.len() == 1 || self.suite.units[*test].selection.name().is_some_and(|name| failed.contains(&name))
        };
        (has_ended || batch.len() == 1).then(|| batch.iter().copied().filter(has_failed).collect())
    }

    /// The likeliest killer alone, and then ever more tests of one program at a time.
    fn batches(&self, trial: &Trial) -> Vec<Vec<TestId>> {
        let units = &self.suite.units;
        let stay_together = self.touches_state[trial.mutant];
        let mut batches: Vec<(Vec<TestId>, Duration)> = Vec::new();
        let mut planned = Duration::ZERO;
        for &test in trial.tests {
            let unit = &units[test];
            let has_room = |(tests, left): &&mut (Vec<TestId>, Duration)| {
                let fits = stay_together || *left >= unit.duration && tests.len() < LARGEST_BATCH;
                fits && unit.selection.name().is_some() && units[tests[0]].program == unit.program
            };
            match batches.iter_mut().rfind(has_room) {
                Some((tests, left)) => {
                    tests.push(test);
                    *left = left.saturating_sub(unit.duration);
                }
                None => batches.push((vec![test], if planned.is_zero() { planned } else { BATCH_TIME + planned })),
            }
            planned += unit.duration;
        }
        batches.into_iter().map(|(tests, _)| tests).collect()
    }

    fn read(&self, batch: &[TestId], finished: &ProcessOutput) -> TrialOutcome {
        let unit = |test: TestId| &self.suite.units[test];
        let is_named = unit(batch[0]).selection.name().is_some();
        let output = &finished.output;
        if finished.ending == ExitReason::TimedOut {
            TrialOutcome::TimedOut
        } else if finished.ran_out_of_space() {
            TrialOutcome::Inconclusive("the disk is full".to_owned())
        } else if finished.succeeded() != unit(batch[0]).exits_with_zero {
            let mut failed = libtest::failed(output);
            if failed.is_empty() {
                failed.extend(libtest::started(output).last().map(|(name, _)| name));
            }
            let has_failed = |&test: &TestId| unit(test).selection.name().is_some_and(|name| failed.contains(&name));
            TrialOutcome::Failed(if let [only] = batch { Some(*only) } else { batch.iter().copied().find(has_failed) })
        } else if is_named && libtest::summaries(output).last().is_none_or(|summary| summary.passed != batch.len()) {
            // Whether cargo sees another test fail before one calls `exit(0)` depends on its own order.
            TrialOutcome::Inconclusive("a test program ended early, with exit code 0".to_owned())
        } else {
            TrialOutcome::Passed
        }
    }
}
