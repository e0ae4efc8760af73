//! The [`TestRunner`] that runs a project's tests with its own pytest.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::invocation::{NO_TESTS_COLLECTED, PytestInvocation};
use super::tracer::PytestTracer;
use crate::adapter::{BaselineTracer, InstrumentedCode, Stage, SuiteResult, TestRunner, WorkerEnv, downcast};
use crate::model::{FallbackReason, Project, ProjectError, RunnerName};
use crate::python::project::{PythonBuildTool, bytecode};
use crate::system::{Command, ExitReason, ProcessOutput};

/// The suite that pytest collects in a project's folder.
pub struct PytestRunner {
    build_tool: Arc<PythonBuildTool>,
    /// The projects inside this one, whose tests are left out.
    nested_projects: Vec<String>,
    /// A project around this one that has tests too.
    outer_project: Option<String>,
}

impl PytestRunner {
    /// Makes the runner for one project. The other projects are named by their folders, relative to the root.
    pub fn new(build_tool: Arc<PythonBuildTool>, nested_projects: Vec<String>, outer_project: Option<String>) -> Self {
        Self { build_tool, nested_projects, outer_project }
    }

    fn invocation(&self, env: &WorkerEnv) -> Result<PytestInvocation> {
        let python = self.build_tool.interpreter(&env.root, &env.project)?.executable.clone();
        let own = Path::new(&env.project.path);
        let ignore = |other: &Path| format!("--ignore={}", other.strip_prefix(own).unwrap_or(other).display());
        let ignored = self.nested_projects.iter().map(Path::new).map(ignore);
        Ok(PytestInvocation { python, arguments: ignored.chain(env.project.settings.args.iter().cloned()).collect() })
    }
}

impl TestRunner for PytestRunner {
    fn name(&self) -> RunnerName {
        RunnerName("pytest")
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        let python = self.build_tool.interpreter(root, project)?;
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

    fn caveat(&self) -> Option<String> {
        let outer = self.outer_project.as_ref()?;
        Some(format!(
            "only its own tests judge it, and not those of the project in `{outer}`. \
            To count both, give it a `command` in polymut.toml that runs them."
        ))
    }

    fn test_command(&self, env: &WorkerEnv, stage: Stage) -> Result<Command> {
        let options: &[&str] = match stage {
            Stage::Baseline => &["--tb=short"],
            Stage::Trial(changed) => {
                changed.iter().for_each(|file| bytecode::remove(env, file));
                &["-x", "--tb=no"]
            }
        };
        let _ = std::fs::remove_file(failure_log(env));
        let mut command = self.invocation(env)?.plain_command(env, options)?;
        command.env("POLYMUT_FAILURES", failure_log(env));
        command.env("PYTHONPYCACHEPREFIX", bytecode::cache_folder(env)).env_remove("PYTHONDONTWRITEBYTECODE");
        Ok(command)
    }

    fn read_result(&self, env: &WorkerEnv, stage: Stage, output: &ProcessOutput) -> SuiteResult {
        let Ok(failures) = std::fs::read_to_string(failure_log(env)) else {
            return SuiteResult::Inconclusive(format!("pytest did not start: {}", output.last_lines(1)));
        };
        match output.exit_reason {
            ExitReason::Exited(0) => SuiteResult::Passed,
            ExitReason::Exited(NO_TESTS_COLLECTED) if stage == Stage::Baseline => SuiteResult::NoTests,
            _ => {
                let mut names: Vec<String> = failures.lines().filter(|it| !it.is_empty()).map(str::to_owned).collect();
                names.dedup();
                SuiteResult::Failed(names)
            }
        }
    }

    fn missing_dependency(&self, env: &WorkerEnv, output: &ProcessOutput) -> Option<String> {
        let (module, _) = output.output.split_once("ModuleNotFoundError: No module named '")?.1.split_once('\'')?;
        let python = self.build_tool.interpreter(&env.root, &env.project).ok()?;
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

/// Returns the file into which `guest/failure_log.py` writes the names of the tests that fail.
fn failure_log(env: &WorkerEnv) -> PathBuf {
    env.sandbox.scratch().join("failures.txt")
}
