//! Runs trials, each in new processes. A test program starts in about a millisecond, so none is reused.

use std::sync::Arc;

use anyhow::Result;

use super::batches::{self, TestBatch};
use super::programs::ProgramSelection;
use super::suite::CargoSuite;
use super::{outcomes, stack};
use crate::adapter::{CallRequest, ProbeId, RunnerFactory, Trial, TrialOutcome, TrialRunner, WorkerEnv};
use crate::model::TestId;
use crate::rust::instrument::{BuiltJob, RustCode, SharedMemory, WorkerBuild};
use crate::rust::project::job::CargoJob;
use crate::rust::runners::unswitched::{
    LARGER_FRAMES, MAX_SLOWDOWN, TrialAttempt, UNFINISHED_CONSTANT, UnswitchedBuilds,
};
use crate::system::{self, ExitReason, ProcessOutput};

const NEEDS_LARGE_STACK: &str = "its tests pass on instrumented code only with a larger stack";
const SLOW_DOCTEST: &str = "a doctest times out on instrumented code, which is far slower than optimised code";

/// Makes each worker's [`CargoTrialRunner`].
pub struct CargoRunnerFactory {
    pub code: Arc<RustCode>,
    pub built: Arc<BuiltJob>,
    pub suite: Arc<CargoSuite>,
    /// Whether the programs use paths into the sandbox in which they were built, so that workers cannot share them.
    pub needs_own_builds: bool,
}

impl RunnerFactory for CargoRunnerFactory {
    fn start(&self, env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>> {
        let (code, job, suite) = (self.code.clone(), self.built.job.clone(), self.suite.clone());
        let memory = SharedMemory::create_default(env, code.memory.capacity())?;
        let own_build = if env.sandbox.tree() == code.tree {
            None
        } else if self.needs_own_builds {
            Some(code.rebuild(env, &job, &memory)?)
        } else {
            code.share_products(env, &self.built)?;
            None
        };
        let unswitched = UnswitchedBuilds::new(code, vec![self.built.clone()]);
        Ok(Box::new(CargoTrialRunner { programs: WorkerPrograms { job, suite, memory, own_build }, unswitched }))
    }

    fn can_combine(&self, mutant: usize) -> bool {
        !self.suite.in_deep_tests.contains(&mutant)
    }

    fn can_record_calls(&self, mutant: usize) -> bool {
        self.can_combine(mutant)
    }
}

/// Runs one worker's trials.
struct CargoTrialRunner {
    programs: WorkerPrograms,
    unswitched: UnswitchedBuilds,
}

/// The instrumented test programs as one worker starts them.
struct WorkerPrograms {
    job: Arc<CargoJob>,
    suite: Arc<CargoSuite>,
    memory: SharedMemory,
    /// The instrumented programs of this worker's sandbox, if it cannot use those of the baseline.
    own_build: Option<WorkerBuild>,
}

/// One run through the batches of a trial.
struct TrialPass<'a> {
    programs: &'a WorkerPrograms,
    trial: &'a Trial<'a>,
    attempt: &'a TrialAttempt<'a>,
}

impl TrialRunner for CargoTrialRunner {
    fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        let programs = &self.programs;
        let can_use_build = trial.tests.iter().any(|&test| !programs.suite.group_of(test).program.is_doctest());
        let outcome = programs.memory.clear_hits().map_err(Into::into).and_then(|()| {
            if let Some(request) = trial.calls {
                return TrialPass { programs, trial, attempt: &TrialAttempt::new(1.0, &[]) }.record_calls(env, request);
            }
            self.unswitched
                .run(env, trial, can_use_build, |env, attempt| TrialPass { programs, trial, attempt }.run(env))
        });
        outcome.unwrap_or_else(|error| TrialOutcome::Inconclusive(format!("{error:#}").into()))
    }

    fn entered_functions(&self) -> Option<Vec<ProbeId>> {
        self.programs.memory.hits().ok().filter(|_| self.unswitched.was_probed)
    }
}

impl TrialPass<'_> {
    fn run(&self, env: &mut WorkerEnv) -> Result<TrialOutcome> {
        let (trial, WorkerPrograms { job, suite, memory, .. }) = (self.trial, self.programs);
        let mutants = Vec::from_iter(trial.code.active_mutant().into_iter().chain(trial.combined.iter().copied()));
        let (mut failures, mut has_used_large_stack) = (Vec::new(), false);
        let mut batches = batches::of_trial(suite, trial);
        // A timeout takes far longer to show with switches.
        batches.sort_by_key(|batch| self.unswitched_for(batch).is_none());
        for (index, batch) in batches.iter().enumerate() {
            // Under cargo, one program finds the files that those before it have left.
            if index == 0 || !trial.is_unfiltered {
                job.clear_target_temp_dir(env);
                env.sandbox.clear_temp_dir()?;
            }
            memory.start_trial(&mutants)?;
            let (process, has_switches) = (self.run_batch(env, batch)?, self.unswitched_for(batch).is_none());
            if memory.flags()?.has_unfinished_constant {
                return Ok(TrialOutcome::Inconclusive(UNFINISHED_CONSTANT.into()));
            } else if stack::has_overflowed_with_switches(&process, memory, has_switches)? {
                return Ok(TrialOutcome::Inconclusive(LARGER_FRAMES.into()));
            }
            has_used_large_stack |= has_switches && batch.needs_large_stack;
            match outcomes::read(suite, trial, &batch.tests, &process) {
                TrialOutcome::Passed => {}
                TrialOutcome::Failed(test) if trial.runs_all => {
                    match outcomes::all_failures(suite, &batch.tests, &process) {
                        Some(failed) => failures.extend(failed),
                        None => return Ok(TrialOutcome::Failed(test.or(Some(batch.tests[0])))),
                    }
                }
                TrialOutcome::Failed(Some(killer)) if !self.fails_in_the_trials_order(env, batch, killer)? => {
                    return Ok(TrialOutcome::Inconclusive("its tests fail only in some orders".into()));
                }
                TrialOutcome::TimedOut if process.exit_reason == (ExitReason::TimedOut { is_endless: true }) => {
                    self.attempt.is_endless.set(true);
                    return Ok(TrialOutcome::TimedOut);
                }
                TrialOutcome::TimedOut
                    if has_switches && suite.is_optimised && self.attempt.grace_scale == MAX_SLOWDOWN =>
                {
                    return Ok(TrialOutcome::Inconclusive(SLOW_DOCTEST.into()));
                }
                other => return Ok(other),
            }
        }
        failures.sort_unstable();
        failures.dedup();
        Ok(if !failures.is_empty() {
            TrialOutcome::Failures(failures)
        } else if has_used_large_stack && mutants.iter().any(|mutant| suite.in_deep_tests.contains(mutant)) {
            TrialOutcome::Inconclusive(NEEDS_LARGE_STACK.into())
        } else {
            TrialOutcome::Passed
        })
    }

    /// Runs each test in a process of its own, and writes the calls that it has recorded into the log.
    fn record_calls(&self, env: &mut WorkerEnv, request: &CallRequest) -> Result<TrialOutcome> {
        let (trial, WorkerPrograms { job, suite, memory, .. }, mut log) = (self.trial, self.programs, Vec::new());
        for &test in trial.tests {
            job.clear_target_temp_dir(env);
            env.sandbox.clear_temp_dir()?;
            memory.start_trial(trial.code.active_mutant().as_slice())?;
            memory.request_calls(request.key())?;
            let batch = TestBatch { tests: vec![test], is_unfiltered: false, needs_large_stack: suite.is_deep(test) };
            if outcomes::read(suite, trial, &batch.tests, &self.run_batch(env, &batch)?).has_passed() {
                log.extend([format!("test\t{}\n", suite.tests[test].name).into_bytes(), memory.calls()?].concat());
            }
        }
        std::fs::write(&request.log, log)?;
        Ok(TrialOutcome::Passed)
    }

    /// Returns the programs without switches, if this batch can run on them.
    fn unswitched_for(&self, batch: &TestBatch) -> Option<&WorkerBuild> {
        self.attempt.builds.first().filter(|_| !self.programs.suite.group_of(batch.tests[0]).program.is_doctest())
    }

    /// Returns whether a test that has failed in a batch does so without the tests that the trial puts after it.
    /// Libtest runs a batch in its own order, so one of those may have left what the test has noticed.
    fn fails_in_the_trials_order(&self, env: &mut WorkerEnv, batch: &TestBatch, killer: TestId) -> Result<bool> {
        let place = batch.tests.iter().position(|&test| test == killer).unwrap_or_default();
        if batch.tests[place..].iter().all(|&test| test >= killer) {
            return Ok(true);
        }
        env.sandbox.reset()?;
        env.sandbox.clear_temp_dir()?;
        let shorter = TestBatch { tests: batch.tests[..=place].to_vec(), is_unfiltered: false, ..*batch };
        let process = self.run_batch(env, &shorter)?;
        Ok(outcomes::read(&self.programs.suite, self.trial, &shorter.tests, &process) != TrialOutcome::Passed)
    }

    fn run_batch(&self, env: &WorkerEnv, batch: &TestBatch) -> Result<ProcessOutput> {
        let (trial, WorkerPrograms { suite, memory, own_build, .. }) = (self.trial, self.programs);
        let (group, unswitched) = (suite.group_of(batch.tests[0]), self.unswitched_for(batch));
        let names: Vec<&str> = batch.tests.iter().filter_map(|&test| suite.libtest_name(test)).collect();
        let is_whole = batch.is_unfiltered || names.is_empty();
        let selection = if is_whole { group.selection } else { ProgramSelection::Named(&names) };
        let mut command = group.program.command(env, memory, unswitched.or(own_build.as_ref()), selection);
        if batch.needs_large_stack && unswitched.is_none() {
            stack::enlarge(&mut command);
        }
        // With the whole trial's limit, one long test would let every short one loop or wait for seconds.
        let unasked = suite.in_group_of(batch.tests[0], if is_whole { trial.ignored } else { &[] });
        let usual_time = suite.baseline_time(batch.tests.iter().copied().chain(unasked));
        let grace = trial.time_grace.mul_f64(if unswitched.is_some() { 1.0 } else { self.attempt.grace_scale });
        let limits = env.limits(usual_time.mul_f64(trial.time_factor) + grace);
        match unswitched {
            // The proof of an endless loop saves the build without switches, and the wait on it.
            None => system::run_native(command, limits, memory.path()),
            Some(_) => system::run(command, limits),
        }
    }
}
