//! The [`TestRunner`] that runs a project's tests with its own pytest.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::pytest::PYTEST;
use super::session::invocation::PythonInvocation;
use super::session::plain_runs::{self, PythonPlainRuns};
use super::session::tracer::PythonTracer;
use crate::adapter::{BaselineTracer, InstrumentedCode, Stage, SuiteResult, TestRunner, WorkerEnv, downcast};
use crate::model::{FallbackReason, Project, ProjectError, RunnerName};
use crate::python::project::{PythonEnvironment, PythonLayout};
use crate::system::{Command, ProcessOutput};

/// The suite that pytest collects in a project's folder.
pub struct PythonRunner {
    environment: Arc<PythonEnvironment>,
    /// The projects inside this one, whose tests are left out.
    nested_projects: Vec<String>,
    may_collect_sources: bool,
    runs: PythonPlainRuns,
}

impl PythonRunner {
    /// Makes the runner for a project's own tests.
    pub fn new(layout: &PythonLayout, environment: Arc<PythonEnvironment>) -> Self {
        Self {
            environment,
            nested_projects: layout.nested_projects.clone(),
            may_collect_sources: layout.may_collect_sources,
            runs: PythonPlainRuns::new(!layout.dependents.is_empty()),
        }
    }

    fn invocation(&self, env: &WorkerEnv) -> Result<PythonInvocation> {
        let python = self.environment.interpreter(&env.root, &env.project)?.executable.clone();
        Ok(PythonInvocation::new(&PYTEST, python, &env.project, &self.nested_projects, None))
    }
}

impl TestRunner for PythonRunner {
    fn name(&self) -> RunnerName {
        PYTEST.name
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        let python = self.environment.interpreter(root, project)?;
        let version = python.pytest.as_ref().ok_or_else(|| {
            let program = python.executable.to_string_lossy();
            let remedy = format!(
                "Install it with `{} -m pip install pytest`, activate the environment that has it, \
                or give the project a `command` in polymut.toml.",
                shlex::try_quote(&program).unwrap_or_default()
            );
            ProjectError::new(format!("pytest is not installed for {python}."), remedy)
        })?;
        Ok(format!("pytest {version}, {python}"))
    }

    fn test_files(&self, env: &mut WorkerEnv) -> Result<Vec<String>> {
        if !self.may_collect_sources && env.project.settings.args.is_empty() {
            return Ok(Vec::new());
        }
        Ok(plain_runs::collect(&self.invocation(env)?, env)?.1)
    }

    fn test_command(&self, env: &WorkerEnv, stage: Stage) -> Result<Command> {
        self.runs.command(&self.invocation(env)?, env, stage)
    }

    fn read_result(&self, env: &WorkerEnv, stage: Stage, output: &ProcessOutput) -> SuiteResult {
        self.runs.result(env, stage, output)
    }

    fn missing_dependency(&self, env: &WorkerEnv, output: &ProcessOutput) -> Option<String> {
        let module = plain_runs::missing_module(output)?;
        let python = self.environment.interpreter(&env.root, &env.project).ok()?;
        Some(format!(
            "{python} does not find `{module}`. Install the project and its dependencies there, \
            or activate the environment that has them."
        ))
    }

    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>> {
        Some(tests.iter().map(|test| (PYTEST.argument_to_leave_out)(test)).collect())
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        None
    }

    fn start_baseline(&self, env: &mut WorkerEnv, code: &Arc<dyn InstrumentedCode>) -> Result<Box<dyn BaselineTracer>> {
        Ok(Box::new(PythonTracer::start(self.invocation(env)?, downcast(code)?, env)?))
    }
}
