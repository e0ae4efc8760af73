//! The test runner for a script's direct call of Jest, mocha or `node --test`. Each differs only in its [`DirectTool`].

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::built_imports;
use super::fast::driver::{DriverFiles, NodeDriver, NodeTool};
use super::fast::session::NodeSession;
use super::fast::tracer::NodeTracer;
use super::node::{self, NodeSuite};
use super::results::NodeTestResults;
use crate::adapter::{BaselineTracer, InstrumentedCode, Stage, SuiteResult, TestRunner, WorkerEnv, downcast};
use crate::model::{FallbackReason, Mutant, Omission, Project, ProjectError, RunnerName};
use crate::system::{Command, ProcessOutput};

/// One tool's way to run a suite.
pub trait DirectTool: Clone + Send + Sync + 'static {
    const NAME: RunnerName;

    /// Takes a script's call of the tool, without the flags that do not suit mutation testing.
    fn new(suite: NodeSuite) -> Self;

    /// Returns the suite, as [`Self::new`] has left it.
    fn suite(&self) -> &NodeSuite;

    /// Does what [`TestRunner::check`] does.
    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError>;

    /// Does what [`TestRunner::test_files`] does. With `None`, a driver is started for its listing.
    fn test_files(&self, _env: &WorkerEnv) -> Option<Result<Vec<String>>> {
        None
    }

    /// Returns the command that runs the whole suite, and whose guest code writes [`NodeTestResults`].
    fn command(&self, env: &WorkerEnv, run: WholeSuiteRun) -> Result<Command>;

    /// Does what [`NodeTool::start_driver`] does.
    fn start_driver(&self, env: &WorkerEnv, files: &DriverFiles) -> Result<Box<dyn NodeDriver>>;

    /// Does what [`TestRunner::args_to_leave_out`] does.
    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>>;
}

/// The kind of a run of the whole suite.
#[derive(Clone, Copy)]
pub struct WholeSuiteRun {
    pub is_instrumented: bool,
    pub stops_at_failure: bool,
}

/// Runs one suite with one tool, on both engines.
#[derive(Clone)]
pub struct DirectRunner<T>(T);

impl<T: DirectTool> DirectRunner<T> {
    /// Makes the runner for a script's call of the tool.
    pub fn new(suite: NodeSuite) -> Self {
        Self(T::new(suite))
    }

    fn reporting_command(&self, env: &WorkerEnv, run: WholeSuiteRun) -> Result<Command> {
        let mut command = self.0.command(env, run)?;
        NodeTestResults::request(env, &mut command)?;
        Ok(command)
    }
}

impl<T: DirectTool> TestRunner for DirectRunner<T> {
    fn name(&self) -> RunnerName {
        T::NAME
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        self.0.check(root, project)
    }

    fn test_files(&self, env: &mut WorkerEnv) -> Result<Vec<String>> {
        let listed = || Ok(NodeSession::new(env, Arc::new(self.clone()))?.listing(env)?.test_code(env));
        self.0.test_files(env).unwrap_or_else(listed)
    }

    fn uncompiled_mutants(&self, env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<Omission>>> {
        built_imports::check(self, &self.0.suite().build, env, mutants).map(|()| vec![None; mutants.len()])
    }

    fn build_commands(&self, env: &WorkerEnv, _stage: Stage) -> Result<Vec<Command>> {
        let build = &self.0.suite().build;
        Ok(Vec::from_iter(build.command(env).filter(|_| build.is_first_suite)))
    }

    fn test_command(&self, env: &mut WorkerEnv, stage: Stage) -> Result<Command> {
        self.reporting_command(
            env,
            WholeSuiteRun { is_instrumented: false, stops_at_failure: stage != Stage::Baseline },
        )
    }

    fn read_result(&self, env: &WorkerEnv, stage: Stage, output: &ProcessOutput) -> SuiteResult {
        NodeTestResults::read(env).into_suite_result(stage, output)
    }

    fn missing_dependency(&self, env: &WorkerEnv, output: &ProcessOutput) -> Option<String> {
        node::missing_package(env, output)
    }

    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>> {
        self.0.args_to_leave_out(tests)
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        None
    }

    fn start_baseline(&self, env: &mut WorkerEnv, code: &Arc<dyn InstrumentedCode>) -> Result<Box<dyn BaselineTracer>> {
        Ok(Box::new(NodeTracer::start(env, Arc::new(self.clone()), downcast(code)?)?))
    }
}

impl<T: DirectTool> NodeTool for DirectRunner<T> {
    fn start_driver(&self, env: &WorkerEnv, files: &DriverFiles) -> Result<Box<dyn NodeDriver>> {
        self.0.start_driver(env, files)
    }

    fn own_command(&self, env: &WorkerEnv, stops_at_failure: bool) -> Result<Command> {
        self.reporting_command(env, WholeSuiteRun { is_instrumented: true, stops_at_failure })
    }
}
