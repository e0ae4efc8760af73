//! Runs a test framework's own command, and reads what `guest/run_log.py` has logged.
//!
//! | line of the log | meaning |
//! |---|---|
//! | `failed NAME` | This test or collector has failed. |
//! | `tests PATH` | Tests were collected from this file, in a run that only collects. |
//! | `stopped` | The run has ended at its first failure, as polymut asked. |
//! | `empty` | There were no tests. |

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use super::framework::PlainPurpose;
use super::invocation::{NO_TESTS_COLLECTED, PythonInvocation};
use crate::adapter::{Stage, SuiteResult, WorkerEnv};
use crate::python::project::bytecode;
use crate::system::{self, Command, ExitReason, Limits, ProcessOutput};

/// What the runs of one suite's own command have shown so far.
pub struct PythonPlainRuns {
    /// Whether other suites judge the project too, so that having no tests is no failure.
    has_other_suites: bool,
    /// Whether the baseline had no tests.
    is_empty: AtomicBool,
    /// Whether a hook has made a run pass although a test failed. Trials must then not stop at the first failure.
    forgives_failures: AtomicBool,
}

impl PythonPlainRuns {
    /// Starts with no runs.
    pub fn new(has_other_suites: bool) -> Self {
        Self { has_other_suites, is_empty: false.into(), forgives_failures: false.into() }
    }

    /// Returns the command for [`crate::adapter::TestRunner::test_command`].
    pub fn command(&self, invocation: &PythonInvocation, env: &WorkerEnv, stage: Stage) -> Result<Command> {
        let (purpose, may_be_empty) = match stage {
            Stage::Baseline => (PlainPurpose::Baseline, self.has_other_suites),
            Stage::Trial(changed) => {
                bytecode::remove(env, changed.iter());
                let runs_all = self.forgives_failures.load(Ordering::Relaxed);
                let purpose = if runs_all { PlainPurpose::AllFailures } else { PlainPurpose::FirstFailure };
                (purpose, self.is_empty.load(Ordering::Relaxed))
            }
        };
        let mut command = logged_command(invocation, env, purpose)?;
        command.envs((purpose == PlainPurpose::FirstFailure).then_some(("POLYMUT_STOPS_EARLY", "1")));
        command.envs(may_be_empty.then_some(("POLYMUT_MAY_BE_EMPTY", "1")));
        Ok(command)
    }

    /// Reads the result of [`Self::command`].
    pub fn result(&self, env: &WorkerEnv, stage: Stage, output: &ProcessOutput) -> SuiteResult {
        let Ok(log) = std::fs::read_to_string(log_file(env)) else {
            return SuiteResult::Inconclusive(format!("the test runner did not start: {}", output.last_lines(1)));
        };
        let mut failures = Vec::from_iter(entries(&log, "failed ").filter(|it| !it.is_empty()).map(str::to_owned));
        failures.dedup();
        let may_be_empty = stage == Stage::Baseline || self.is_empty.load(Ordering::Relaxed);
        match output.exit_reason {
            ExitReason::Exited(0) if may_be_empty && entries(&log, "empty").next().is_some() => {
                self.is_empty.store(true, Ordering::Relaxed);
                SuiteResult::NoTests
            }
            ExitReason::Exited(0) if entries(&log, "stopped").next().is_some() => {
                self.forgives_failures.store(true, Ordering::Relaxed);
                SuiteResult::Inconclusive("a hook made the run pass after it had stopped at a failure".to_owned())
            }
            ExitReason::Exited(0) => SuiteResult::Passed,
            ExitReason::Exited(NO_TESTS_COLLECTED) if stage == Stage::Baseline => SuiteResult::NoTests,
            _ => SuiteResult::Failed(failures),
        }
    }
}

/// Has the framework only collect the tests. Returns how that ended, and their files relative to the root.
pub fn collect(invocation: &PythonInvocation, env: &WorkerEnv) -> Result<(ProcessOutput, Vec<String>)> {
    let command = logged_command(invocation, env, PlainPurpose::Collect)?;
    let output = system::run(command, Limits::SETUP)?;
    let log = std::fs::read_to_string(log_file(env)).unwrap_or_default();
    Ok((output, entries(&log, "tests ").filter_map(|file| env.relative(Path::new(file))).collect()))
}

/// Returns the module that a run failed to import.
pub fn missing_module(output: &ProcessOutput) -> Option<&str> {
    Some(output.output.split_once("ModuleNotFoundError: No module named '")?.1.split_once('\'')?.0)
}

fn logged_command(invocation: &PythonInvocation, env: &WorkerEnv, purpose: PlainPurpose) -> Result<Command> {
    let _ = std::fs::remove_file(log_file(env));
    let mut command = invocation.plain_command(env, purpose)?;
    command.env("POLYMUT_RUN_LOG", log_file(env));
    command.env("PYTHONPYCACHEPREFIX", bytecode::cache_folder(env)).env_remove("PYTHONDONTWRITEBYTECODE");
    Ok(command)
}

fn log_file(env: &WorkerEnv) -> PathBuf {
    env.sandbox.scratch().join("test-run.log")
}

fn entries<'a>(log: &'a str, kind: &'a str) -> impl Iterator<Item = &'a str> {
    log.lines().filter_map(move |line| line.strip_prefix(kind))
}
