//! Suites across languages: the tests of a *host* language, such as Python, judge a native extension in another one.
//!
//! The host's language finds the extensions, and makes its tests load the libraries that it is given.
//! The extension's language builds those libraries, turns mutants on, and reads its probes between two tests.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, bail};

use super::build_tool::BuildTool;
use super::host_session::{HostStart, HostTest};
use super::test_runner::{Stage, TestRunner};
use super::worker_env::WorkerEnv;
use crate::model::{Project, ProjectError, ProjectSettings};
use crate::system::{self, Command, Limits};

/// A shared library that a host's packaging tool builds from a package of another language.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NativeExtension {
    /// The name by which the host's guest recognises a load of the library.
    pub name: String,
    /// The manifest of the library's package, relative to the root.
    pub manifest: String,
    /// The arguments that the packaging tool gives to that package's build tool. An option holds its value.
    pub build_arguments: Vec<String>,
    /// The arguments that it gives to the compiler.
    pub compiler_arguments: Vec<String>,
}

/// What a host's language adds to one of its test runners, so that the tests run on other builds of their extensions.
pub trait ExtensionLoader: Send + Sync {
    /// Returns the variables that the packaging tool sets for the build of an extension. It must write nothing.
    fn build_variables(&self, _root: &Path, _project: &Project) -> Vec<(&'static str, OsString)> {
        Vec::new()
    }

    /// Returns whether the runner's own build steps must run once before its tests can look for an extension.
    fn lacks_build(&self, _env: &WorkerEnv) -> bool {
        false
    }

    /// Adds the guest that acts on [`HostLaunch`] to every process that a test command starts.
    fn install(&self, env: &WorkerEnv, command: &mut Command) -> Result<()>;

    /// Returns the `args` that make the runner run this test file alone, if it has such arguments.
    fn args_for_file(&self, _file: &Path) -> Option<Vec<String>> {
        None
    }

    /// Returns whether [`Self::start_session`] can tell the tests of this command apart within one process.
    fn has_session_for(&self, _command: &Command) -> bool {
        false
    }

    /// Starts a test command so that it loads its tests within a time limit, and then waits.
    fn start_session(&self, _env: &WorkerEnv, _command: Command, _time_limit: Duration) -> Result<HostStart> {
        bail!("its test runner has no sessions")
    }
}

/// One suite of a project, run for the mutants of the extensions that it loads.
pub struct HostSuite {
    /// The project that holds the tests, with its own settings.
    pub project: Arc<Project>,
    pub build_tool: Option<Arc<dyn BuildTool>>,
    pub runner: Arc<dyn TestRunner>,
    pub extensions: Vec<NativeExtension>,
    pub loader: Arc<dyn ExtensionLoader>,
    /// The parts in which the suite runs if it has no sessions. They are listed on first use.
    pub parts: OnceLock<Vec<HostTest>>,
}

/// The libraries and the variables with which a host's tests start.
///
/// The host's guest finds `libraries` and `receipt` as JSON in `POLYMUT_EXTENSIONS`. It creates the file `receipt` when
/// it loads one of the libraries.
#[derive(Clone, Debug, Default)]
pub struct HostLaunch {
    /// The library to load in place of the installed one, by [`NativeExtension::name`].
    pub libraries: BTreeMap<String, PathBuf>,
    /// The variables that the libraries' own guest needs. Their names start with `POLYMUT_`.
    pub variables: Vec<(&'static str, OsString)>,
}

impl HostSuite {
    /// Checks that the tests can run, and describes their tools for `doctor`.
    pub fn check(&self, root: &Path) -> Result<String, ProjectError> {
        self.runner.check(root, &self.project)
    }

    /// Returns the variables for the build of its extensions.
    pub fn build_variables(&self, root: &Path) -> Vec<(&'static str, OsString)> {
        self.loader.build_variables(root, &self.project)
    }

    /// Returns the suite's own command with `more_args`, in a sandbox of the extensions' project.
    pub fn command(
        &self,
        env: &mut WorkerEnv,
        stage: Stage,
        launch: &HostLaunch,
        more_args: &[String],
    ) -> Result<Command> {
        self.within(env, more_args, |env| {
            let mut command = self.runner.test_command(env, stage)?;
            self.loader.install(env, &mut command)?;
            let [libraries, receipt] = [serde_json::to_value(&launch.libraries), serde_json::to_value(receipt(env))];
            let order = serde_json::json!({ "libraries": libraries?, "receipt": receipt? });
            command.env("POLYMUT_EXTENSIONS", order.to_string()).envs(launch.variables.iter().cloned());
            Ok(command)
        })
    }

    /// Returns whether any command in this sandbox has loaded a library of its launch since the last call.
    pub fn take_receipt(env: &WorkerEnv) -> bool {
        std::fs::remove_file(receipt(env)).is_ok()
    }

    /// Does some work while a sandbox of the extensions' project is set up as one of the host's.
    pub fn within<T>(
        &self,
        env: &mut WorkerEnv,
        more_args: &[String],
        work: impl FnOnce(&mut WorkerEnv) -> Result<T>,
    ) -> Result<T> {
        let Project { path, language, settings, .. } = &*self.project;
        let settings = ProjectSettings { args: [&settings.args, more_args].concat(), ..settings.clone() };
        let host = Arc::new(Project { path: path.clone(), language: *language, sources: Vec::new(), settings });
        let (project, environment) = (std::mem::replace(&mut env.project, host), env.environment.clone());
        env.environment.retain(|(name, _)| project.settings.env.keys().all(|configured| name != configured.as_str()));
        let result = self.set_up(env).and_then(|()| work(env));
        (env.project, env.environment) = (project, environment);
        result
    }

    fn set_up(&self, env: &mut WorkerEnv) -> Result<()> {
        self.build_tool.iter().try_for_each(|tool| tool.set_up(env))?;
        env.relocate_variables();
        if self.loader.lacks_build(env) {
            // If a step fails, so do the tests, whose output says what is missing.
            for step in self.runner.build_commands(env, Stage::Baseline)? {
                system::run(step, Limits::SETUP)?;
            }
            env.sandbox.keep_built_files()?;
        }
        Ok(())
    }
}

fn receipt(env: &WorkerEnv) -> PathBuf {
    env.sandbox.scratch().join("extension-loaded")
}
