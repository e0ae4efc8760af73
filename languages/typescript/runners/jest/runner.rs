//! The test runner for Jest. `guest/reporter.cjs` reports its results.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::adapter::{Stage, SuiteResult, TestRunner, WorkerEnv, embedded};
use crate::model::{FallbackReason, Mutant, Omission, Project, ProjectError, RunnerName};
use crate::system::{self, Command, ProcessOutput};
use crate::typescript::runners::node::{self, NodeSuite};
use crate::typescript::runners::results::NodeTestResults;
use crate::typescript::runners::{arguments, built_imports, test_names};
use crate::typescript::shared_guest;

const GUEST_FILES: &[(&str, &str)] = embedded!["guest": "reporter.cjs"];

/// The script's flags that watch, update snapshots, choose tests by git, measure coverage, or clash with polymut's.
const DROPPED_FLAGS: &[&str] = &[
    "--bail",
    "--ci",
    "--collectCoverage",
    "--coverage",
    "--json",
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
pub struct JestRunner {
    suite: NodeSuite,
}

impl JestRunner {
    /// Makes the runner for a script's call of Jest, without the flags that do not suit mutation testing.
    pub fn new(suite: NodeSuite) -> Self {
        Self { suite: suite.without_flags(DROPPED_FLAGS) }
    }

    fn package(&self) -> &str {
        self.suite.invocation.wrapper.as_deref().unwrap_or("jest")
    }

    fn jest(&self, env: &WorkerEnv) -> Result<Command> {
        let mut command = self.suite.program(env, self.package())?;
        command.args(arguments::expanded(env, &self.suite)?).args(["--ci", "--coverage=false", "--watchman=false"]);
        // The cache is keyed by content. In the temporary folder it would be lost after each trial.
        command.arg("--cacheDirectory").arg(env.sandbox.scratch().join("jest"));
        Ok(command)
    }

    /// Runs Jest with flags that make it print JSON and run no tests.
    fn query(&self, env: &WorkerEnv, flags: &[&str]) -> Result<Value> {
        let mut command = self.jest(env)?;
        command.args(flags);
        Ok(serde_json::from_str(&system::stdout_of(command)?)?)
    }
}

impl TestRunner for JestRunner {
    fn name(&self) -> RunnerName {
        RunnerName("jest")
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        self.suite.check(root, project, self.package())
    }

    fn test_files(&self, env: &mut WorkerEnv) -> Result<Vec<String>> {
        let mut files: Vec<PathBuf> = serde_json::from_value(self.query(env, &["--listTests", "--json"])?)?;
        for config in self.query(env, &["--showConfig"])?["configs"].as_array().into_iter().flatten() {
            for value in SETUP_SETTINGS.iter().map(|setting| &config[setting]) {
                let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                files.extend(values.iter().filter_map(Value::as_str).map(PathBuf::from));
            }
        }
        Ok(files.iter().filter_map(|file| env.relative(file)).collect())
    }

    fn uncompiled_mutants(&self, env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<Omission>>> {
        built_imports::check(self, &self.suite.build, env, mutants)?;
        Ok(vec![None; mutants.len()])
    }

    fn build_command(&self, env: &WorkerEnv, _stage: Stage) -> Result<Option<Command>> {
        Ok(self.suite.build.command(env).filter(|_| self.suite.build.is_first_suite))
    }

    fn test_command(&self, env: &WorkerEnv, stage: Stage) -> Result<Command> {
        let reporter = shared_guest::install(env, "jest", GUEST_FILES)?.runner.join("reporter.cjs");
        let mut command = self.jest(env)?;
        // With no test files, Jest would otherwise exit before it loads the reporter.
        command.arg("--passWithNoTests").args((stage != Stage::Baseline).then_some("--bail=1"));
        command.arg("--reporters=default").arg(format!("--reporters={}", reporter.display()));
        NodeTestResults::request(env, &mut command)?;
        Ok(command)
    }

    fn read_result(&self, env: &WorkerEnv, stage: Stage, output: &ProcessOutput) -> SuiteResult {
        NodeTestResults::read(env).into_suite_result(stage, output)
    }

    fn missing_dependency(&self, env: &WorkerEnv, output: &ProcessOutput) -> Option<String> {
        node::missing_package(env, output)
    }

    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>> {
        Some(test_names::args_to_leave_out(tests, |file| format!("--testPathIgnorePatterns={}", regex::escape(file))))
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        Some("the fast engine runs vitest, and this is Jest".into())
    }
}
