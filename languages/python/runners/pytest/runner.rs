//! The [`TestRunner`] that runs a project's tests with its own pytest.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::invocation::PytestInvocation;
use super::plain_runs::{self, PytestPlainRuns};
use super::tracer::PytestTracer;
use crate::adapter::{BaselineTracer, InstrumentedCode, Stage, SuiteResult, TestRunner, WorkerEnv, downcast};
use crate::model::{FallbackReason, Project, ProjectError, RunnerName};
use crate::python::project::{PythonEnvironment, PythonLayout};
use crate::system::{Command, ProcessOutput};

/// The suite that pytest collects in a project's folder.
pub struct PytestRunner {
    environment: Arc<PythonEnvironment>,
    /// The projects inside this one, whose tests are left out.
    nested_projects: Vec<String>,
    may_collect_sources: bool,
    runs: PytestPlainRuns,
}

impl PytestRunner {
    /// Makes the runner for a project's own tests.
    pub fn new(layout: &PythonLayout, environment: Arc<PythonEnvironment>) -> Self {
        Self {
            environment,
            nested_projects: layout.nested_projects.clone(),
            may_collect_sources: layout.may_collect_sources,
            runs: PytestPlainRuns::new(!layout.dependents.is_empty()),
        }
    }

    fn invocation(&self, env: &WorkerEnv) -> Result<PytestInvocation> {
        let python = self.environment.interpreter(&env.root, &env.project)?.executable.clone();
        Ok(PytestInvocation::new(python, &env.project, &self.nested_projects, None))
    }
}

impl TestRunner for PytestRunner {
    fn name(&self) -> RunnerName {
        RunnerName("pytest")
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
        // A name without `::` is a file that could not be collected.
        let flag = |test: &String| format!("--{}={test}", if test.contains("::") { "deselect" } else { "ignore" });
        Some(tests.iter().map(flag).collect())
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        None
    }

    fn start_baseline(&self, env: &mut WorkerEnv, code: &Arc<dyn InstrumentedCode>) -> Result<Box<dyn BaselineTracer>> {
        Ok(Box::new(PytestTracer::start(self.invocation(env)?, downcast(code)?, env)?))
    }
}
