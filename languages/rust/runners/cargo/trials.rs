//! Runs trials, each in new processes. A test program starts in about a millisecond, so none is reused.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use cargo_metadata::Artifact;

use super::groups::CargoGroup;
use super::libtest;
use super::programs::ProgramSelection;
use crate::adapter::{RunnerFactory, Trial, TrialOutcome, TrialRunner, WorkerEnv, tick_limit};
use crate::model::{Test, TestId};
use crate::rust::instrument::{RustCode, SharedMemory};
use crate::rust::project::cargo;
use crate::system::{self, ExitReason, ProcessOutput};

/// Added to the usual tick limit. A tick takes nanoseconds in Rust, so a long but finite loop can be given more.
const EXTRA_TICKS: u64 = 4_000_000;
/// The test time of one batch, on top of that of all earlier ones. Libtest cannot stop at the first failure, so a
/// larger batch would waste time after a kill.
const BATCH_TIME: Duration = Duration::from_millis(15);
/// The most tests in one batch, since their names must fit on a command line.
const LARGEST_BATCH: usize = 250;

/// What trials need to know from the baseline.
pub struct CargoSuite {
    pub groups: Vec<CargoGroup>,
    pub tests: Vec<Test>,
    /// For each mutant, whether its function uses state that outlives a test.
    pub touches_shared_state: Vec<bool>,
}

impl CargoSuite {
    fn group_of(&self, test: TestId) -> &CargoGroup {
        &self.groups[self.tests[test].group]
    }

    /// Returns the name by which libtest runs a test, or `None` if the test is a whole group.
    fn libtest_name(&self, test: TestId) -> Option<&str> {
        self.tests[test].key.as_deref().filter(|_| !self.group_of(test).named_tests.is_empty())
    }

    fn baseline_time(&self, tests: &[TestId]) -> Duration {
        tests.iter().map(|&test| self.tests[test].duration).sum()
    }

    /// Divides a trial's tests into batches, each for one process: the likeliest killer alone, and then ever more
    /// tests of one program. For a mutant that touches shared state, each program's tests stay together.
    fn batches(&self, trial: &Trial) -> Vec<Vec<TestId>> {
        let stay_together = trial.code.mutant().is_some_and(|mutant| self.touches_shared_state[mutant]);
        let mut batches: Vec<(Vec<TestId>, Duration)> = Vec::new();
        let mut planned = Duration::ZERO;
        for &id in trial.tests {
            let test = &self.tests[id];
            let has_room = |(batch, time_left): &&mut (Vec<TestId>, Duration)| {
                let fits = stay_together || *time_left >= test.duration && batch.len() < LARGEST_BATCH;
                fits && self.libtest_name(id).is_some() && self.tests[batch[0]].group == test.group
            };
            match batches.iter_mut().rfind(has_room) {
                Some((batch, time_left)) => {
                    batch.push(id);
                    *time_left = time_left.saturating_sub(test.duration);
                }
                None => batches.push((vec![id], if planned.is_zero() { planned } else { BATCH_TIME + planned })),
            }
            planned += test.duration;
        }
        batches.into_iter().map(|(batch, _)| batch).collect()
    }

    /// Reads how a batch's process ended.
    fn read_outcome(&self, batch: &[TestId], process: &ProcessOutput) -> TrialOutcome {
        let output = &process.output;
        let has_run_all = || libtest::summaries(output).last().is_some_and(|summary| summary.passed == batch.len());
        if process.exit_reason == ExitReason::TimedOut {
            TrialOutcome::TimedOut
        } else if process.ran_out_of_space() {
            TrialOutcome::Inconclusive("the disk is full".into())
        } else if !self.group_of(batch[0]).has_passed(process) {
            let mut failed = libtest::failed_tests(output);
            if failed.is_empty() {
                failed.extend(libtest::test_lines(output).last().map(|line| line.name));
            }
            TrialOutcome::Failed(self.failed_among(batch, &failed).first().copied())
        } else if self.libtest_name(batch[0]).is_some() && !has_run_all() {
            // Whether cargo sees another test fail before one calls `exit(0)` depends on its own order of tests.
            TrialOutcome::Inconclusive("a test program ended early, with exit code 0".into())
        } else {
            TrialOutcome::Passed
        }
    }

    /// Returns every failed test of a failed batch, or `None` if its process crashed before the last test.
    fn all_failures(&self, batch: &[TestId], process: &ProcessOutput) -> Option<Vec<TestId>> {
        let is_complete = batch.len() == 1 || libtest::summaries(&process.output).next().is_some();
        is_complete.then(|| self.failed_among(batch, &libtest::failed_tests(&process.output)))
    }

    /// Returns the tests of a failed batch that have one of these names. A batch's only test needs no name.
    fn failed_among(&self, batch: &[TestId], names: &[&str]) -> Vec<TestId> {
        let has_failed =
            |&test: &TestId| batch.len() == 1 || self.libtest_name(test).is_some_and(|it| names.contains(&it));
        batch.iter().copied().filter(has_failed).collect()
    }
}

/// Makes each worker's [`CargoTrialRunner`].
pub struct CargoRunnerFactory {
    pub code: Arc<RustCode>,
    pub suite: Arc<CargoSuite>,
    /// Whether the programs use paths into the sandbox in which they were built, so that workers cannot share them.
    pub needs_own_builds: bool,
}

impl RunnerFactory for CargoRunnerFactory {
    fn start(&self, env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>> {
        let memory = SharedMemory::create_default(env, self.code.memory.capacity())?;
        let must_build = self.needs_own_builds && env.sandbox.tree() != self.code.tree;
        let own_build = must_build.then(|| self.code.rebuild(env, &memory)).transpose()?;
        Ok(Box::new(CargoTrialRunner { suite: self.suite.clone(), memory, own_build }))
    }
}

/// Runs one worker's trials.
struct CargoTrialRunner {
    suite: Arc<CargoSuite>,
    memory: SharedMemory,
    /// The programs that were built in this worker's sandbox, if it cannot use those of the baseline.
    own_build: Option<Vec<Artifact>>,
}

impl TrialRunner for CargoTrialRunner {
    fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        self.run_batches(env, trial).unwrap_or_else(|error| TrialOutcome::Inconclusive(format!("{error:#}").into()))
    }
}

impl CargoTrialRunner {
    fn run_batches(&self, env: &mut WorkerEnv, trial: &Trial) -> Result<TrialOutcome> {
        let (suite, began, mut failures) = (&self.suite, Instant::now(), Vec::new());
        let baseline_time = suite.baseline_time(trial.tests);
        for batch in suite.batches(trial) {
            // With the whole trial's limits, one long test would let every short one loop or wait for seconds.
            let time_for_others = baseline_time.saturating_sub(suite.baseline_time(&batch)).mul_f64(trial.time_factor);
            let time_limit = trial.time_limit.saturating_sub(time_for_others.max(began.elapsed()));
            let baseline_ticks = batch.iter().map(|&test| suite.tests[test].ticks).sum();
            let tick_limit = tick_limit(baseline_ticks).saturating_add(EXTRA_TICKS);

            self.memory.start_trial(trial.code.active_mutant(), tick_limit)?;
            let process = self.run_batch(env, &batch, time_limit)?;
            if self.memory.counters()?.ticks > tick_limit {
                return Ok(TrialOutcome::LoopLimitReached);
            }
            match suite.read_outcome(&batch, &process) {
                TrialOutcome::Passed => {}
                TrialOutcome::Failed(test) if trial.runs_all => match suite.all_failures(&batch, &process) {
                    Some(failed) => failures.extend(failed),
                    None => return Ok(TrialOutcome::Failed(test.or(Some(batch[0])))),
                },
                other => return Ok(other),
            }
        }
        Ok(if failures.is_empty() { TrialOutcome::Passed } else { TrialOutcome::Failures(failures) })
    }

    fn run_batch(&self, env: &WorkerEnv, batch: &[TestId], time_limit: Duration) -> Result<ProcessOutput> {
        let group = self.suite.group_of(batch[0]);
        let names: Vec<&str> = batch.iter().filter_map(|&test| self.suite.libtest_name(test)).collect();
        let selection = if names.is_empty() { group.selection } else { ProgramSelection::Named(&names) };
        let command = group.program.command(env, &self.memory, self.own_build.as_deref(), selection);
        cargo::clear_target_temp_dir(env);
        env.sandbox.clear_temp_dir()?;
        system::run(command, env.limits(time_limit))
    }
}
