//! Runs a project's tests with its own pytest.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;

use super::interpreter::Interpreter;
use super::{bytecode, guest};
use crate::adapter::{Harness, Stage, SuiteResult, Switcher, Toolchain, WorkerEnv};
use crate::model::{Project, ProjectError};
use crate::system::{Command, ExitReason, ProcessOutput};

pub const NO_TESTS_COLLECTED: i32 = 5;

pub struct Pytest {
    import_roots: Vec<String>,
    nested: Vec<String>,
    outer: Option<String>,
    interpreter: OnceLock<Result<Interpreter, ProjectError>>,
}

impl Pytest {
    pub fn new(import_roots: Vec<String>, nested: Vec<String>, outer: Option<String>) -> Self {
        Self { import_roots, nested, outer, interpreter: OnceLock::new() }
    }

    pub fn interpreter(&self, root: &Path, project: &Project) -> Result<&Interpreter, ProjectError> {
        let found = self.interpreter.get_or_init(|| Interpreter::find(root, project, &self.import_roots));
        found.as_ref().map_err(Clone::clone)
    }

    /// The arguments that choose the tests, in both engines.
    pub fn selection(&self, project: &Project) -> Vec<String> {
        let own = Path::new(&project.path);
        let ignore = |other| format!("--ignore={}", Path::new(other).strip_prefix(own).unwrap_or(other).display());
        self.nested.iter().map(Path::new).map(ignore).chain(project.settings.args.iter().cloned()).collect()
    }
}

impl Harness for Pytest {
    fn runner(&self) -> &'static str {
        "pytest"
    }

    fn caveat(&self) -> Option<String> {
        let outer = self.outer.as_ref()?;
        Some(format!(
            "only its own tests judge it, and not those of the project in `{outer}`. \
            To count both, give it a `command` in polymut.toml that runs them."
        ))
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        let python = self.interpreter(root, project)?;
        let pytest = python.pytest.as_ref().ok_or_else(|| {
            let program = python.executable.to_string_lossy();
            let remedy = format!(
                "Install it with `{} -m pip install pytest`, activate the environment that has it, \
                or give the project a `command` in polymut.toml.",
                shlex::try_quote(&program).unwrap_or_default()
            );
            ProjectError::new(format!("pytest is not installed for {python}."), remedy)
        })?;
        Ok(format!("pytest {pytest}, {python}"))
    }

    fn toolchain(&self, root: &Path, project: &Project) -> Toolchain {
        let python = self.interpreter(root, project).ok();
        Toolchain {
            versions: format!("{:?}", python.map(|python| (&python.build, &python.import_roots))),
            installed: python.map(|python| python.packages.clone()).unwrap_or_default(),
            variables: &[
                "PYTEST_ADDOPTS",
                "PYTEST_DISABLE_PLUGIN_AUTOLOAD",
                "PYTEST_PLUGINS",
                "PYTHONDEVMODE",
                "PYTHONHASHSEED",
                "PYTHONOPTIMIZE",
                "PYTHONUTF8",
                "PYTHONWARNINGS",
            ],
        }
    }

    fn set_up(&self, env: &mut WorkerEnv) -> Result<()> {
        // A project with a command of its own may bring its interpreter too.
        let python = self.interpreter(&env.root, &env.project).ok();
        let own_roots = || self.import_roots.iter().map(PathBuf::from).collect();
        let roots = python.map_or_else(own_roots, |python| python.import_roots.clone());
        let mut folders: Vec<PathBuf> = roots.iter().map(|root| env.path(&root.to_string_lossy())).collect();
        folders.push(guest::install(env)?);
        prepend(env, "PYTHONPATH", folders)?;
        if let Some((python, environment)) = python.and_then(|python| Some((python, python.environment.as_ref()?))) {
            if env.project.settings.has_custom_command() {
                env.sandbox.add_environment(environment)?;
            }
            prepend(env, "PATH", python.executable.parent().map(|folder| env.sandbox.counterpart(folder)))?;
            env.set_variable("VIRTUAL_ENV", env.sandbox.counterpart(environment));
        }
        if env.variable("PYTHONHASHSEED").is_none() {
            env.set_variable("PYTHONHASHSEED", "0");
        }
        env.set_variable("PYTHONDONTWRITEBYTECODE", "1");
        Ok(())
    }

    fn test(&self, env: &WorkerEnv, stage: Stage) -> Result<Vec<Command>> {
        let mut command = env.command(env.sandbox.counterpart(&self.interpreter(&env.root, &env.project)?.executable));
        command.args(["-m", "pytest", "-q"]);
        for plugin in ["failures", "options"] {
            command.arg("-p").arg(format!("{}.{plugin}", guest::PACKAGE));
        }
        match stage {
            Stage::Baseline => command.arg("--tb=short"),
            Stage::Trial(changed) => {
                changed.iter().for_each(|file| bytecode::forget(env, file));
                command.args(["-x", "--tb=no"])
            }
        };
        let _ = std::fs::remove_file(failures_file(env));
        command.env("POLYMUT_FAILURES", failures_file(env));
        command.env("PYTHONPYCACHEPREFIX", bytecode::cache(env)).env_remove("PYTHONDONTWRITEBYTECODE");
        command.args(self.selection(&env.project));
        Ok(vec![command])
    }

    fn read(&self, env: &WorkerEnv, stage: Stage, finished: &ProcessOutput) -> SuiteResult {
        let Ok(failures) = std::fs::read_to_string(failures_file(env)) else {
            return SuiteResult::Inconclusive(format!("pytest did not start: {}", finished.last_lines(1)));
        };
        match finished.ending {
            ExitReason::Exited(0) => SuiteResult::Passed,
            ExitReason::Exited(NO_TESTS_COLLECTED) if stage == Stage::Baseline => SuiteResult::NoTests,
            _ => {
                let mut names: Vec<String> = failures.lines().filter(|it| !it.is_empty()).map(str::to_owned).collect();
                names.dedup();
                SuiteResult::Failed(names)
            }
        }
    }

    fn missing_dependency(&self, env: &WorkerEnv, output: &str) -> Option<String> {
        let (module, _) = output.split_once("ModuleNotFoundError: No module named '")?.1.split_once('\'')?;
        let python = self.interpreter(&env.root, &env.project).ok()?;
        Some(format!(
            "{python} does not find `{module}`. Install the project and its dependencies there, \
            or activate the environment that has them."
        ))
    }

    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>> {
        // A name with no test in it is a file that could not be collected.
        let flag = |test: &String| format!("--{}={test}", if test.contains("::") { "deselect" } else { "ignore" });
        Some(tests.iter().map(flag).collect())
    }

    fn switcher(&self) -> Result<&dyn Switcher, String> {
        Ok(self)
    }
}

fn failures_file(env: &WorkerEnv) -> PathBuf {
    env.sandbox.scratch().join("failures.txt")
}

fn prepend(env: &mut WorkerEnv, variable: &str, folders: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let before: Option<OsString> = env.variable(variable).filter(|value| !value.is_empty());
    let joined = std::env::join_paths(folders.into_iter().chain(before.iter().flat_map(std::env::split_paths)))?;
    env.set_variable(variable, joined);
    Ok(())
}
