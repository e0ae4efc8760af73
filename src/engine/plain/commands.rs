//! Runs a project's build steps and suites once, and reads how they ended.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::engine::PlainEngine;
use crate::adapter::{Stage, SuiteResult, TestRunner};
use crate::sandbox::Interference;
use crate::system::{self, Command, ExitReason, Limits, ProcessOutput};

/// Stands for the failing tests of a runner that does not name them.
pub(super) const UNNAMED: &str = "(a test that the runner did not name)";
/// A build's time varies more than a suite's, since a mutant can make it rebuild more.
const BUILD_GRACE: Duration = Duration::from_secs(60);
const OUT_OF_SPACE: &str = "the disk is full";

/// The result of building a mutant and running all suites on it once.
pub(super) enum Attempt {
    Finished(SuiteResult),
    TimedOut,
}

/// One run of all suites, up to the first that does not pass.
pub(super) struct SuitesRun {
    /// The result of all suites together. A timeout counts as a failure.
    pub result: SuiteResult,
    pub elapsed: Duration,
    /// The last suite that ran, unless the project has none.
    pub last: Option<LastSuite>,
}

/// The suite with which a [`SuitesRun`] ended.
pub(super) struct LastSuite {
    pub runner: Arc<dyn TestRunner>,
    /// The command line, for messages.
    pub command: String,
    pub output: ProcessOutput,
}

impl PlainEngine {
    /// Builds the sandbox's present code, and runs the suites.
    pub(super) fn build_and_test(&mut self, stage: Stage) -> Result<Attempt> {
        match self.build_trial(stage)? {
            Some(failure) => Ok(Attempt::Finished(failure)),
            None => self.reliability.clone().trial(|| self.test_trial(stage)),
        }
    }

    /// Builds the sandbox's present code. Returns the trial's result if the build does not succeed.
    pub(super) fn build_trial(&mut self, stage: Stage) -> Result<Option<SuiteResult>> {
        let limits = Limits { time: self.timeouts.full(self.build_time) + BUILD_GRACE, ..Limits::SETUP };
        for build in self.tools.build_commands(&self.env, stage)? {
            let built = system::run(build, limits)?;
            self.env.sandbox.keep_built_files()?;
            let interference = self.result_of_interference();
            return Ok(Some(match built.exit_reason {
                ExitReason::Exited(0) => continue,
                _ if let Some(result) = interference => result,
                _ if built.ran_out_of_space() => SuiteResult::Inconclusive(OUT_OF_SPACE.to_owned()),
                ExitReason::Exited(_) => SuiteResult::CompileError(first_error(&built)),
                ExitReason::TimedOut { .. } => SuiteResult::CompileError("the build never ends".to_owned()),
                ExitReason::Signalled(signal) => SuiteResult::Inconclusive(format!("signal {signal} ended the build")),
            }));
        }
        Ok(None)
    }

    /// Runs the suites on code that is already built, within the time limit of a trial.
    pub(super) fn test_trial(&mut self, stage: Stage) -> Result<Attempt> {
        let run = self.run_suites(stage, self.timeouts.full(self.suite_time))?;
        let ending = run.last.map_or(ExitReason::Exited(0), |last| last.output.exit_reason);
        let attempt = match self.result_of_interference() {
            Some(result) if ending != ExitReason::Exited(0) => Attempt::Finished(result),
            _ if matches!(ending, ExitReason::TimedOut { .. }) => Attempt::TimedOut,
            _ => Attempt::Finished(run.result),
        };
        self.clean_up()?;
        Ok(attempt)
    }

    /// Runs the suites in turn, within one time limit for all.
    pub(super) fn run_suites(&mut self, stage: Stage, time_limit: Duration) -> Result<SuitesRun> {
        let mut run = SuitesRun { result: SuiteResult::NoTests, elapsed: Duration::ZERO, last: None };
        for runner in self.tools.active_suites() {
            let command = runner.test_command(&mut self.env, stage)?;
            let shown = command_line(&command);
            let output = system::run(command, self.env.limits(time_limit.saturating_sub(run.elapsed)))?;
            let result = match output.exit_reason {
                ExitReason::TimedOut { .. } => SuiteResult::Failed(Vec::new()),
                _ if output.ran_out_of_space() => SuiteResult::Inconclusive(OUT_OF_SPACE.to_owned()),
                _ => runner.read_result(&self.env, stage, &output),
            };
            // The project's own command would stop here, so the other suites must not make up for this one.
            let is_failure = result == SuiteResult::NoTests && !output.succeeded() && self.tools.suites.len() > 1;
            let result = if is_failure { SuiteResult::Failed(Vec::new()) } else { result };
            run.elapsed += output.elapsed;
            run.last = Some(LastSuite { runner: runner.clone(), command: shown, output });
            match result {
                SuiteResult::NoTests => {}
                SuiteResult::Passed => run.result = result,
                _ => return Ok(SuitesRun { result, ..run }),
            }
        }
        Ok(run)
    }

    /// Returns the result for a failed command, if the sandbox interfered with it and may have caused the failure.
    fn result_of_interference(&self) -> Option<SuiteResult> {
        let (Interference::Denied(path) | Interference::Redirected(path)) = self.env.sandbox.take_interference()?;
        let path = path.display();
        Some(SuiteResult::Inconclusive(format!(
            "it was kept from writing {path}, so the failure that followed proves nothing"
        )))
    }
}

/// Returns the names of the failed tests, or [`UNNAMED`] if the runner gave none.
pub(super) fn named(failed: &[String]) -> Vec<String> {
    if failed.is_empty() { vec![UNNAMED.to_owned()] } else { failed.to_vec() }
}

/// Formats a command for a message, with the program's folder left out.
pub(super) fn command_line(command: &Command) -> String {
    let program = std::path::Path::new(command.get_program()).file_name().unwrap_or_default();
    std::iter::once(program).chain(command.get_args()).map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

fn first_error(build: &ProcessOutput) -> String {
    let is_error = |line: &&str| line.to_lowercase().contains("error") && line.chars().any(|it| it.is_ascii_digit());
    build.output.lines().find(is_error).map_or_else(|| build.last_lines(1), |line| line.trim().to_owned())
}
