//! The [`TestRunner`] that runs a project's tests with its own test framework.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::frameworks::{framework_of, invocation_of};
use super::session::framework::PythonFramework;
use super::session::invocation::PythonInvocation;
use super::session::plain_runs::{self, PythonPlainRuns};
use super::session::tracer::PythonTracer;
use crate::adapter::{
    BaselineTracer, EmptySuite, InstrumentedCode, Stage, SuiteResult, TestRunner, WorkerEnv, downcast,
};
use crate::model::{FallbackReason, Project, ProjectError, RunnerName};
use crate::python::instrument::InstrumentedPython;
use crate::python::project::{PythonEnvironment, PythonLayout, PythonTestTool};
use crate::system::{Command, ProcessOutput};

/// The suite that a project's test command runs.
pub struct PythonRunner {
    environment: Arc<PythonEnvironment>,
    /// The projects inside this one, whose tests are left out.
    nested_projects: Vec<String>,
    /// Which of the project's commands it runs.
    part: usize,
    may_collect_sources: bool,
    runs: PythonPlainRuns,
    /// The tool that runs the tests, once it is known which are installed.
    tool: OnceLock<PythonTestTool>,
    /// Why the suite is left out, once it is known that it is.
    caveat: OnceLock<String>,
}

impl PythonRunner {
    /// Makes the runner for a project's own tests.
    pub fn new(layout: &PythonLayout, environment: Arc<PythonEnvironment>, part: usize) -> Self {
        let has_other_suites = !layout.dependents.is_empty() || environment.parts().len() > 1;
        Self {
            part,
            environment,
            nested_projects: layout.nested_projects.clone(),
            may_collect_sources: layout.may_collect_sources,
            runs: PythonPlainRuns::new(has_other_suites),
            tool: OnceLock::new(),
            caveat: OnceLock::new(),
        }
    }

    fn invocation(&self, env: &WorkerEnv) -> Result<PythonInvocation> {
        let python = self.environment.interpreter(&env.root, &env.project)?;
        let command = self.environment.test_command(&env.root, &env.project)?.part(self.part);
        Ok(invocation_of(command, &python.executable, &env.project, &self.nested_projects))
    }

    /// Returns whether this is a task's further command, and its tool is not installed. That can only add survivors.
    fn is_left_out(&self, root: &Path, project: &Project) -> bool {
        let (Ok(python), Ok(task)) =
            (self.environment.interpreter(root, project), self.environment.test_command(root, project))
        else {
            return false;
        };
        let (first, tool) = (task.tool, task.part(self.part).tool);
        let is_left_out = tool != first && python.describe(tool).is_none();
        if is_left_out {
            let name = framework_of(tool).name;
            self.caveat.get_or_init(|| format!("its test task also starts {name}, but those tests are left out: {name} is not installed for {python}."));
        }
        is_left_out
    }

    fn framework(&self) -> &'static PythonFramework {
        framework_of(self.tool.get().copied().unwrap_or_else(|| self.environment.preferred_tool(self.part)))
    }
}

impl TestRunner for PythonRunner {
    fn name(&self) -> RunnerName {
        self.framework().name
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        let python = self.environment.interpreter(root, project)?;
        let command = self.environment.test_command(root, project)?.part(self.part);
        let package = framework_of(*self.tool.get_or_init(|| command.tool)).name;
        if self.is_left_out(root, project) {
            return Ok(format!("{package} is not installed, so its tests are left out"));
        }
        let tool = python.describe(command.tool).ok_or_else(|| {
            let program = python.executable.to_string_lossy();
            let remedy = format!(
                "Install it with `{} -m pip install {package}`, activate the environment that has it, \
                or give the project a `command` in polymut.toml.",
                shlex::try_quote(&program).unwrap_or_default()
            );
            ProjectError::new(format!("{package} is not installed for {python}."), remedy)
        })?;
        let origin = command.origin.map(|file| format!(" as in {file}")).unwrap_or_default();
        Ok(format!("{tool}{origin}, {python}"))
    }

    fn caveat(&self) -> Option<String> {
        self.caveat.get().cloned()
    }

    fn test_files(&self, env: &mut WorkerEnv) -> Result<Vec<String>> {
        if !self.may_collect_sources && env.project.settings.args.is_empty()
            || self.is_left_out(&env.root, &env.project)
        {
            return Ok(Vec::new());
        }
        Ok(plain_runs::collect(&self.invocation(env)?, env)?.1)
    }

    fn test_command(&self, env: &mut WorkerEnv, stage: Stage) -> Result<Command> {
        if self.is_left_out(&env.root, &env.project) {
            return Ok(env.shell("exit 0", &[]));
        }
        self.runs.command(&self.invocation(env)?, env, stage)
    }

    fn read_result(&self, env: &WorkerEnv, stage: Stage, output: &ProcessOutput) -> SuiteResult {
        if self.is_left_out(&env.root, &env.project) {
            SuiteResult::NoTests
        } else {
            self.runs.result(env, stage, output)
        }
    }

    fn missing_dependency(&self, env: &WorkerEnv, output: &ProcessOutput) -> Option<String> {
        if output.output.contains("settings are not configured") {
            return Some(
                "Name Django's settings in polymut.toml: `env = { DJANGO_SETTINGS_MODULE = \"…\" }`.".to_owned(),
            );
        }
        if output.output.contains("Got an error creating the test database") {
            let remedy =
                "Each worker creates a test database of its own, so the database user needs the right to do that.";
            return Some(remedy.to_owned());
        }
        let module = plain_runs::missing_module(output)?;
        let python = self.environment.interpreter(&env.root, &env.project).ok()?;
        Some(format!(
            "{python} does not find `{module}`. Install the project and its dependencies there, \
            or activate the environment that has them."
        ))
    }

    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>> {
        Some(tests.iter().map(|test| (self.framework().argument_to_leave_out)(test)).collect())
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        None
    }

    fn start_baseline(&self, env: &mut WorkerEnv, code: &Arc<dyn InstrumentedCode>) -> Result<Box<dyn BaselineTracer>> {
        let code = downcast::<InstrumentedPython>(code)?;
        if self.is_left_out(&env.root, &env.project) {
            return Ok(Box::new(EmptySuite { mutants: code.mutants.len() }));
        }
        Ok(Box::new(PythonTracer::start(self.invocation(env)?, code, env)?))
    }
}
