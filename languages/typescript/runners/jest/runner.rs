//! The test runner for Jest. `guest/reporter.cjs` reports the results of a whole run, and `guest/worker.mjs` runs trials.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::adapter::{WorkerEnv, embedded};
use crate::model::{Project, ProjectError, RunnerName};
use crate::system::{self, Command};
use crate::typescript::runners::arguments;
use crate::typescript::runners::direct::{DirectRunner, DirectTool, WholeSuiteRun};
use crate::typescript::runners::fast::driver::{DriverFiles, NodeDriver};
use crate::typescript::runners::fast::own_worker::OwnWorkerDriver;
use crate::typescript::runners::node::NodeSuite;
use crate::typescript::runners::results::NodeTestResults;
use crate::typescript::runners::test_names::NamedTests;
use crate::typescript::shared_guest;

const GUEST_FILES: &[(&str, &str)] =
    embedded!["guest": "circus.mjs", "modules.cjs", "own_reporters.cjs", "preload.cjs", "reporter.cjs", "worker.mjs"];

/// The script's flags that watch, update snapshots, choose tests by git, measure coverage, or clash with polymut's.
const DROPPED_FLAGS: &[&str] = &[
    "--bail",
    "--changedFilesWithAncestor",
    "--ci",
    "--collectCoverage",
    "--coverage",
    "--json",
    "--lastCommit",
    "--onlyChanged",
    "--updateSnapshot",
    "--watch",
    "--watchAll",
    "-b",
    "-o",
    "-u",
];
/// The settings that name files which set tests up.
const SETUP_SETTINGS: &[&str] =
    &["setupFiles", "setupFilesAfterEnv", "globalSetup", "globalTeardown", "testEnvironment"];

/// Runs one package's Jest suite.
pub type JestRunner = DirectRunner<Jest>;

/// The [`DirectTool`] for Jest, and for the programs that configure it and then start it.
#[derive(Clone)]
pub struct Jest {
    suite: NodeSuite,
}

impl Jest {
    fn package(&self) -> &str {
        self.suite.invocation.wrapper.as_deref().unwrap_or("jest")
    }

    fn jest(&self, env: &WorkerEnv, arguments: Vec<String>, is_instrumented: bool) -> Result<Command> {
        let mut command = self.suite.program(env, self.package())?;
        command.args(arguments).args(["--ci", "--coverage=false", "--watchman=false"]);
        // The cache is keyed by content. In the temporary folder it would be lost after each trial.
        // What was compiled with no type check must not stand in for what has one.
        command.arg("--cacheDirectory").arg(env.sandbox.scratch().join(if is_instrumented {
            "jest-fast"
        } else {
            "jest"
        }));
        Ok(command)
    }

    /// Returns a command that runs tests, and writes [`NodeTestResults`].
    fn with_reporter(&self, env: &WorkerEnv, arguments: Vec<String>, is_instrumented: bool) -> Result<Command> {
        let guest = shared_guest::install(env, "jest", GUEST_FILES)?.runner;
        let mut command = self.jest(env, arguments, is_instrumented)?;
        // With no test files, Jest would otherwise exit before it loads the reporter.
        command.arg("--passWithNoTests").arg(format!("--reporters={}", guest.join("reporter.cjs").display()));
        if !self.suite.arguments(env).iter().any(|argument| argument.starts_with("--reporters")) {
            shared_guest::preload(env, &mut command, &guest.join("own_reporters.cjs"));
        }
        if is_instrumented {
            shared_guest::preload(env, &mut command, &guest.join("preload.cjs"));
        }
        Ok(command)
    }

    /// Runs Jest with flags that make it print JSON and run no tests.
    fn query(&self, env: &WorkerEnv, flags: &[&str]) -> Result<Value> {
        let mut command = self.jest(env, arguments::expanded(env, &self.suite)?, false)?;
        command.args(flags);
        let printed = system::stdout_of(command)?;
        // A configuration, or a program around Jest, may have printed lines of its own.
        let starts = std::iter::once(0).chain(printed.match_indices('\n').map(|(at, _)| at));
        let parse = |start: usize| serde_json::from_str(&printed[start..]);
        Ok(starts.map(parse).find(Result::is_ok).unwrap_or_else(|| parse(0))?)
    }

    fn list_test_code(&self, env: &WorkerEnv) -> Result<Vec<String>> {
        let mut files: Vec<PathBuf> = serde_json::from_value(self.query(env, &["--listTests", "--json"])?)?;
        for config in self.query(env, &["--showConfig"])?["configs"].as_array().into_iter().flatten() {
            for value in SETUP_SETTINGS.iter().map(|setting| &config[setting]) {
                let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                files.extend(values.iter().filter_map(Value::as_str).map(PathBuf::from));
            }
        }
        Ok(files.iter().filter_map(|file| env.relative(file)).collect())
    }
}

impl DirectTool for Jest {
    const NAME: RunnerName = RunnerName("jest");

    fn new(suite: NodeSuite) -> Self {
        Self { suite: suite.without_flags(DROPPED_FLAGS) }
    }

    fn suite(&self) -> &NodeSuite {
        &self.suite
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        self.suite.check(root, project, self.package())
    }

    fn test_files(&self, env: &WorkerEnv) -> Option<Result<Vec<String>>> {
        Some(self.list_test_code(env))
    }

    fn command(&self, env: &WorkerEnv, run: WholeSuiteRun) -> Result<Command> {
        let mut command = self.with_reporter(env, arguments::expanded(env, &self.suite)?, run.is_instrumented)?;
        command.arg("--reporters=default").args(run.stops_at_failure.then_some("--bail=1"));
        Ok(command)
    }

    fn start_driver(&self, env: &WorkerEnv, files: &DriverFiles) -> Result<Box<dyn NodeDriver>> {
        let mut arguments = arguments::expanded(env, &self.suite)?;
        arguments::remove_options(&mut arguments, |option| matches!(option, "--maxWorkers" | "--max-workers" | "-w"));
        arguments.retain(|flag| !matches!(flag.as_str(), "--runInBand" | "--run-in-band" | "-i"));
        let mut command = self.with_reporter(env, arguments, true)?;
        command.arg("--runInBand").env("POLYMUT_SERVE", "true");
        files.instrument(env, &mut command)?;
        NodeTestResults::request(env, &mut command)?;
        Ok(Box::new(OwnWorkerDriver::start(env, Self::NAME, command)?))
    }

    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>> {
        let tests = NamedTests::new(tests);
        let files =
            Vec::from_iter(tests.files.iter().map(|file| regex::escape(file.trim_start_matches("../")))).join("|");
        let skip = usize::from(self.suite.invocation.wrapper.is_some());
        // The option replaces the configuration's own list, and a pattern would add to any that the script has.
        let exclusion = match self.suite.invocation.arguments.iter().skip(skip).all(|word| word.starts_with('-')) {
            true => format!(r"^(?=/|\w:)(?!.*/({files})$)"),
            false => format!("--testPathIgnorePatterns=/node_modules/|/({files})$"),
        };
        Some((!files.is_empty()).then_some(exclusion).into_iter().chain(tests.name_filter()).collect())
    }
}
