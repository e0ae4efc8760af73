//! Starts a host's sessions. Where its language has none, the suite's own command runs once for each test file.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::host_session::{AfterHostTest, HostEnding, HostRun, HostSession, HostStart, HostTest, HostTestResult};
use super::host_suite::{HostLaunch, HostSuite};
use super::test_runner::{Stage, SuiteResult};
use super::worker_env::WorkerEnv;
use crate::model::{name_of, relative_to};
use crate::system::{self, ExitReason, ProcessOutput};

impl HostSuite {
    /// Returns whether all tests of a session run in one process, which can tell them apart.
    pub fn has_sessions(&self, env: &mut WorkerEnv) -> Result<bool> {
        Ok(self.loader.has_session_for(&self.command(env, Stage::Baseline, &HostLaunch::default(), &[])?))
    }

    /// Gets the tests ready to run, within a time limit.
    pub fn start(
        self: &Arc<Self>,
        env: &mut WorkerEnv,
        launch: &HostLaunch,
        time_limit: Duration,
    ) -> Result<HostStart> {
        if self.parts.get().is_none() {
            let command = self.command(env, Stage::Baseline, launch, &[])?;
            if self.loader.has_session_for(&command) {
                return self.loader.start_session(env, command, time_limit);
            }
            let parts = self.list_parts(env)?;
            self.parts.get_or_init(|| parts);
        }
        Ok(Ok(Box::new(CommandSession { host: self.clone(), launch: launch.clone() })))
    }

    /// Returns one test for each file if the runner can run a file alone, and else one for the whole suite.
    fn list_parts(&self, env: &mut WorkerEnv) -> Result<Vec<HostTest>> {
        let can_select = self.loader.args_for_file(&env.folder()).is_some();
        let files = if can_select { self.within(env, &[], |env| self.runner.test_files(env))? } else { Vec::new() };
        let part = |file: String| HostTest {
            key: file.clone(),
            name: format!("all of {}", relative_to(&file, &self.project.path)),
            file: Some(file),
        };
        let name = format!("{} in {}", self.runner.name(), self.project.path);
        let whole = files.is_empty().then(|| HostTest { key: name.clone(), name, file: None });
        Ok(files.into_iter().map(part).chain(whole).collect())
    }
}

/// A session that starts the suite's own command for each of its parts.
struct CommandSession {
    host: Arc<HostSuite>,
    launch: HostLaunch,
}

impl CommandSession {
    /// Runs one file, or else the whole suite.
    fn run_part(
        &self,
        env: &mut WorkerEnv,
        run: &HostRun,
        file: Option<&str>,
        time_limit: Duration,
    ) -> Result<Result<(SuiteResult, ProcessOutput), HostEnding>> {
        let stage = if run.is_baseline { Stage::Baseline } else { Stage::Trial(&[]) };
        let args = file.and_then(|file| self.host.loader.args_for_file(&env.path(file))).unwrap_or_default();
        let command = self.host.command(env, stage, &self.launch, &args)?;
        let output = system::run(command, env.limits(time_limit))?;
        Ok(match output.exit_reason {
            ExitReason::TimedOut { .. } => Err(HostEnding::TimedOut),
            ExitReason::Exited(_) if !output.ran_out_of_space() => {
                match self.host.runner.read_result(env, stage, &output) {
                    SuiteResult::CompileError(_) | SuiteResult::Inconclusive(_) => Err(HostEnding::Crashed),
                    result => Ok((result, output)),
                }
            }
            _ => Err(HostEnding::Crashed),
        })
    }

    /// Returns the only test whose file is named in the name of a failure.
    fn test_named_in(&self, failure: &str) -> Option<usize> {
        let is_named = |test: &usize| self.tests()[*test].file.as_ref().is_some_and(|it| failure.contains(name_of(it)));
        let named = Vec::from_iter((0..self.tests().len()).filter(is_named));
        (named.len() == 1).then(|| named[0])
    }
}

impl HostSession for CommandSession {
    fn tests(&self) -> &[HostTest] {
        self.host.parts.get().map_or(&[], Vec::as_slice)
    }

    fn run(&mut self, env: &mut WorkerEnv, run: &HostRun, after_test: &mut AfterHostTest) -> Result<HostEnding> {
        if run.is_unfiltered && self.tests().len() > 1 {
            return Ok(match self.run_part(env, run, None, run.time_limit)? {
                Ok((SuiteResult::Failed(names), output)) => {
                    if let Some(test) = names.first().and_then(|name| self.test_named_in(name)) {
                        let _ = after_test(HostTestResult { test, passed: false, duration: output.elapsed });
                    }
                    HostEnding::Failed(output)
                }
                Ok((_, output)) => HostEnding::Finished(Some(output)),
                Err(ending) => ending,
            });
        }
        let mut first_failure = None;
        for &test in run.tests {
            let (result, output) = match self.run_part(env, run, self.tests()[test].file.as_deref(), run.time_limit)? {
                // The file only sets tests up.
                Ok((SuiteResult::NoTests, _)) => continue,
                Ok(finished) => finished,
                Err(ending) => return Ok(ending),
            };
            let result = HostTestResult { test, passed: result == SuiteResult::Passed, duration: output.elapsed };
            first_failure = first_failure.or((!result.passed).then_some(output));
            if after_test(result).is_break() {
                break;
            }
        }
        Ok(HostEnding::Finished(first_failure))
    }
}
