//! The [`TestRunner`] for the tests of another project that uses this project's code.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::frameworks::{framework_of, invocation_of};
use super::session::invocation::PythonInvocation;
use super::session::plain_runs::{self, PythonPlainRuns};
use super::session::tracer::PythonTracer;
use crate::adapter::{
    BaselineTracer, EmptySuite, InstrumentedCode, Stage, SuiteResult, TestRunner, WorkerEnv, downcast,
    has_own_test_command,
};
use crate::model::{FallbackReason, Project, ProjectError, RunnerName};
use crate::python::instrument::InstrumentedPython;
use crate::python::project::{DependentProject, PythonDependent};
use crate::system::{Command, ProcessOutput};

/// The suite of another project, with that project's interpreter and settings.
///
/// It is left out where that project is not installed, as in a CI job for one package of many. That can only add
/// survivors, so no gate passes because of it.
pub struct DependentPythonRunner {
    other: Arc<DependentProject>,
    relation: PythonDependent,
    /// Which of that project's commands it runs.
    part: usize,
    runs: PythonPlainRuns,
    /// How to run the suite, or why it is left out if the user should know. It is set in the first baseline.
    invocation: OnceLock<Result<PythonInvocation, Option<String>>>,
}

impl DependentPythonRunner {
    /// Makes the runner for the tests of `other`.
    pub fn new(other: Arc<DependentProject>, relation: PythonDependent, part: usize) -> Self {
        Self { other, relation, part, runs: PythonPlainRuns::new(true), invocation: OnceLock::new() }
    }

    fn invocation(&self, env: &WorkerEnv) -> Option<&PythonInvocation> {
        let is_unrelated = || self.relation.needs_installation && !self.other.has_installed(env);
        let find = || if is_unrelated() { Err(None) } else { self.try_to_collect(env).map_err(Some) };
        self.invocation.get_or_init(find).as_ref().ok()
    }

    fn try_to_collect(&self, env: &WorkerEnv) -> Result<PythonInvocation, String> {
        let project = self.other.project();
        if has_own_test_command(&project.settings) {
            return Err("they have a `command`. To count them, give this project a `command` that runs both".to_owned());
        }
        let reason = |error: ProjectError| error.problem.trim_end_matches('.').to_owned();
        let python = self.other.interpreter(&env.root).map_err(reason)?;
        let missing = |module: &str| format!("{python} does not find `{module}`. To count them, install that project");
        let command = self.other.environment.test_command(&env.root, &project).map_err(reason)?.part(self.part);
        python.describe(command.tool).ok_or_else(|| missing(framework_of(command.tool).name.0))?;
        let invocation = PythonInvocation {
            dependent: Some(self.other.clone()),
            ..invocation_of(command, &python.executable, &project, &self.relation.ignored)
        };
        // Any other failure is reported by the baseline.
        let failed = plain_runs::collect(&invocation, env).ok().filter(|(output, _)| !output.succeeded());
        let module = failed.as_ref().and_then(|(output, _)| plain_runs::missing_module(output));
        module.map_or(Ok(invocation), |module| Err(missing(module)))
    }
}

impl TestRunner for DependentPythonRunner {
    fn name(&self) -> RunnerName {
        framework_of(self.other.environment.preferred_tool(self.part)).name
    }

    fn check(&self, _root: &Path, _project: &Project) -> Result<String, ProjectError> {
        Ok(format!("the tests of `{}`", self.other.path))
    }

    fn caveat(&self) -> Option<String> {
        let reason = self.invocation.get()?.as_ref().err()?.as_ref()?;
        Some(format!("the tests of `{}` may run its code, but are left out: {reason}.", self.other.path))
    }

    fn test_command(&self, env: &mut WorkerEnv, stage: Stage) -> Result<Command> {
        match self.invocation(env) {
            Some(invocation) => self.runs.command(invocation, env, stage),
            None => Ok(env.shell("exit 0", &[])),
        }
    }

    fn read_result(&self, env: &WorkerEnv, stage: Stage, output: &ProcessOutput) -> SuiteResult {
        self.invocation(env).map_or(SuiteResult::NoTests, |_| self.runs.result(env, stage, output))
    }

    fn missing_dependency(&self, _env: &WorkerEnv, _output: &ProcessOutput) -> Option<String> {
        let path = &self.other.path;
        Some(format!(
            "These are the tests of `{path}`, which run this project's code. \
            Fix them, or leave them out with `args` in the `[[project]]` table of `{path}`."
        ))
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        None
    }

    fn start_baseline(&self, env: &mut WorkerEnv, code: &Arc<dyn InstrumentedCode>) -> Result<Box<dyn BaselineTracer>> {
        let (invocation, code) = (self.invocation(env).cloned(), downcast::<InstrumentedPython>(code)?);
        env.sandbox.reset()?;
        env.sandbox.clear_temp_dir()?;
        Ok(match invocation {
            Some(invocation) => Box::new(PythonTracer::start(invocation, code, env)?),
            None => Box::new(EmptySuite { mutants: code.mutants.len() }),
        })
    }
}
