//! Runs trials, each in new processes. A test program starts in about a millisecond, so none is reused.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use cargo_metadata::Artifact;

use super::batches::{self, TestBatch};
use super::programs::ProgramSelection;
use super::suite::CargoSuite;
use super::{libtest, stack};
use crate::adapter::{ProbeId, RunnerFactory, Trial, TrialOutcome, TrialRunner, WorkerEnv};
use crate::model::TestId;
use crate::rust::instrument::{RustCode, SharedMemory};
use crate::rust::project::cargo;
use crate::system::{self, ExitReason, ProcessOutput};

const LARGER_FRAMES: &str = "its tests overflow the stack of instrumented code, whose frames are larger";
const SLOWER_CODE: &str = "its tests time out on instrumented code, which is far slower than optimised code";

/// Makes each worker's [`CargoTrialRunner`].
pub struct CargoRunnerFactory {
    pub code: Arc<RustCode>,
    pub suite: Arc<CargoSuite>,
    /// The mutants that a deep test reaches, which only the plain engine can show to survive.
    pub in_deep_tests: Arc<HashSet<ProbeId>>,
    /// Whether the programs use paths into the sandbox in which they were built, so that workers cannot share them.
    pub needs_own_builds: bool,
}

impl RunnerFactory for CargoRunnerFactory {
    fn start(&self, env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>> {
        let memory = SharedMemory::create_default(env, self.code.memory.capacity())?;
        let must_build = self.needs_own_builds && env.sandbox.tree() != self.code.tree;
        let own_build = must_build.then(|| self.code.rebuild(env, &memory)).transpose()?;
        let (suite, in_deep_tests) = (self.suite.clone(), self.in_deep_tests.clone());
        Ok(Box::new(CargoTrialRunner { suite, in_deep_tests, memory, own_build }))
    }

    fn can_combine(&self, mutant: usize) -> bool {
        !self.in_deep_tests.contains(&mutant)
    }
}

/// Runs one worker's trials.
struct CargoTrialRunner {
    suite: Arc<CargoSuite>,
    in_deep_tests: Arc<HashSet<ProbeId>>,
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
        let mutants = Vec::from_iter(trial.code.active_mutant().into_iter().chain(trial.combined.iter().copied()));
        let (mut failures, mut has_used_large_stack) = (Vec::new(), false);
        for (index, batch) in batches::of_trial(&self.suite, trial).iter().enumerate() {
            // Under cargo, one program finds the files that those before it have left.
            if index == 0 || !trial.is_unfiltered {
                cargo::clear_target_temp_dir(env);
                env.sandbox.clear_temp_dir()?;
            }
            self.memory.start_trial(&mutants)?;
            let process = self.run_batch(env, trial, batch)?;
            if stack::has_overflowed(&process, &self.memory)? {
                return Ok(TrialOutcome::Inconclusive(LARGER_FRAMES.into()));
            }
            has_used_large_stack |= batch.needs_large_stack;
            match self.read_outcome(trial, &batch.tests, &process) {
                TrialOutcome::Passed => {}
                TrialOutcome::Failed(test) if trial.runs_all => match self.all_failures(&batch.tests, &process) {
                    Some(failed) => failures.extend(failed),
                    None => return Ok(TrialOutcome::Failed(test.or(Some(batch.tests[0])))),
                },
                TrialOutcome::Failed(Some(killer)) if !self.fails_in_the_trials_order(env, trial, batch, killer)? => {
                    return Ok(TrialOutcome::Inconclusive("its tests fail only in some orders".into()));
                }
                TrialOutcome::TimedOut if self.suite.is_optimised && !mutants.is_empty() => {
                    return Ok(TrialOutcome::Inconclusive(SLOWER_CODE.into()));
                }
                other => return Ok(other),
            }
        }
        failures.sort_unstable();
        failures.dedup();
        Ok(if !failures.is_empty() {
            TrialOutcome::Failures(failures)
        } else if has_used_large_stack && mutants.iter().any(|mutant| self.in_deep_tests.contains(mutant)) {
            TrialOutcome::Inconclusive(LARGER_FRAMES.into())
        } else {
            TrialOutcome::Passed
        })
    }

    /// Returns whether a test that has failed in a batch does so without the tests that the trial puts after it.
    /// Libtest runs a batch in its own order, so one of those may have left what the test has noticed.
    fn fails_in_the_trials_order(
        &self,
        env: &mut WorkerEnv,
        trial: &Trial,
        batch: &TestBatch,
        killer: TestId,
    ) -> Result<bool> {
        let place = batch.tests.iter().position(|&test| test == killer).unwrap_or_default();
        if batch.tests[place..].iter().all(|&test| test >= killer) {
            return Ok(true);
        }
        env.sandbox.reset()?;
        env.sandbox.clear_temp_dir()?;
        let shorter = TestBatch { tests: batch.tests[..=place].to_vec(), is_unfiltered: false, ..*batch };
        let process = self.run_batch(env, trial, &shorter)?;
        Ok(self.read_outcome(trial, &shorter.tests, &process) != TrialOutcome::Passed)
    }

    fn run_batch(&self, env: &WorkerEnv, trial: &Trial, batch: &TestBatch) -> Result<ProcessOutput> {
        let group = self.suite.group_of(batch.tests[0]);
        let names: Vec<&str> = batch.tests.iter().filter_map(|&test| self.suite.libtest_name(test)).collect();
        let is_whole = batch.is_unfiltered || names.is_empty();
        let selection = if is_whole { group.selection } else { ProgramSelection::Named(&names) };
        let mut command = group.program.command(env, &self.memory, self.own_build.as_deref(), selection);
        if batch.needs_large_stack {
            stack::enlarge(&mut command);
        }
        // With the whole trial's limit, one long test would let every short one loop or wait for seconds.
        let mut usual_time = self.suite.baseline_time(&batch.tests);
        if is_whole {
            let is_in_group = |test: &&TestId| self.suite.tests[**test].group == self.suite.tests[batch.tests[0]].group;
            usual_time += self.suite.baseline_time(&Vec::from_iter(trial.ignored.iter().filter(is_in_group).copied()));
        }
        system::run(command, env.limits(usual_time.mul_f64(trial.time_factor) + trial.time_grace))
    }

    /// Reads how a batch's process ended.
    fn read_outcome(&self, trial: &Trial, batch: &[TestId], process: &ProcessOutput) -> TrialOutcome {
        let (suite, output) = (&self.suite, &process.output);
        let has_run_all = || libtest::summaries(output).last().is_some_and(|summary| summary.passed >= batch.len());
        if process.exit_reason == ExitReason::TimedOut {
            TrialOutcome::TimedOut
        } else if process.ran_out_of_space() {
            TrialOutcome::Inconclusive("the disk is full".into())
        } else if !suite.group_of(batch[0]).has_passed(process) {
            let mut failed = libtest::failed_tests(output);
            let is_ignored = |name: &&str| {
                let is_named = |&test: &TestId| !batch.contains(&test) && suite.libtest_name(test) == Some(name);
                trial
                    .ignored
                    .iter()
                    .filter(|&&test| suite.tests[test].group == suite.tests[batch[0]].group)
                    .any(is_named)
            };
            if !failed.is_empty() && failed.iter().all(is_ignored) {
                return TrialOutcome::Passed;
            } else if failed.is_empty() {
                failed.extend(libtest::crashed_test(output));
            }
            TrialOutcome::Failed(self.failed_among(batch, &failed).first().copied())
        } else if suite.libtest_name(batch[0]).is_some() && !has_run_all() {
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
            |&test: &TestId| batch.len() == 1 || self.suite.libtest_name(test).is_some_and(|it| names.contains(&it));
        batch.iter().copied().filter(has_failed).collect()
    }
}
