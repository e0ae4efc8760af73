//! How a project is tested with its own runners.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use super::script::{Call, Runner};
use super::{Suite, installed, results, suite};
use crate::adapter::{Harness, Stage, SuiteResult, Switcher, Toolchain, WorkerEnv, version_of};
use crate::model::{Mutant, Project, ProjectError, join, pattern, upwards};
use crate::system::{self, Command, ProcessOutput};
use crate::typescript::fast;

/// All suites of one project. A project with no tests has none.
pub struct Suites(pub Vec<Suite>);

impl Harness for Suites {
    fn runner(&self) -> &'static str {
        match self.0.first().map(|suite| &suite.runner) {
            Some(Runner::Vitest(_)) => "vitest",
            Some(Runner::Jest(_)) => "jest",
            Some(Runner::Script(_)) => "test script",
            None => "none",
        }
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        if self.0.is_empty() {
            return Ok("package.json names no test runner".to_owned());
        }
        if which::which("node").is_err() && !project.settings.env.contains_key("PATH") {
            return Err(ProjectError::new("node is not on PATH.", "Install Node.js, and put it on PATH."));
        }
        let mut tools = Vec::new();
        for Suite { folder, runner } in &self.0 {
            let version = |name| installed(root, folder, name).map(|package| format!("{name} {}", package.version()));
            tools.push(match runner {
                Runner::Vitest(_) => version("vitest")?,
                Runner::Jest(_) => version("jest")?,
                Runner::Script(line) => check_script(root, folder, line)?,
            });
        }
        tools.dedup();
        Ok(tools.join(", "))
    }

    fn toolchain(&self, root: &Path, project: &Project) -> Toolchain {
        let variables = &["NODE_ENV", "NODE_OPTIONS", "NODE_PATH", "VITEST_", "VITE_"];
        Toolchain { versions: version_of("node", "--version", root, project), installed: Vec::new(), variables }
    }

    fn set_up(&self, env: &mut WorkerEnv) -> Result<()> {
        env.set_variable("PATH", suite::search_path(env, &env.project.path));
        Ok(())
    }

    fn rule_out(&self, env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<String>>> {
        let mut test_code = HashSet::new();
        for suite in &self.0 {
            match &suite.runner {
                // An error here is the configuration's, and the baseline explains those better.
                Runner::Vitest(_) => test_code.extend(fast::test_code_of(env, suite).unwrap_or_default()),
                Runner::Jest(call) => test_code.extend(jest_test_code(env, suite, call).unwrap_or_default()),
                Runner::Script(_) => {}
            }
        }
        env.sandbox.reset()?;
        Ok(mutants.iter().map(|mutant| fast::as_test_code(mutant, &test_code)).collect())
    }

    fn test(&self, env: &WorkerEnv, stage: Stage) -> Result<Vec<Command>> {
        self.0.iter().map(|suite| suite.test(env, stage)).collect()
    }

    fn read(&self, _bench: &WorkerEnv, stage: Stage, finished: &ProcessOutput) -> SuiteResult {
        if self.0.is_empty() { SuiteResult::NoTests } else { results::read(stage, finished) }
    }

    fn missing_dependency(&self, env: &WorkerEnv, output: &str) -> Option<String> {
        static NOT_FOUND: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)['/]"));
        let package = NOT_FOUND.captures(output)?;
        installed(&env.root, &env.project.path, &package[1]).err().map(|obstacle| obstacle.to_string())
    }

    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>> {
        results::args_to_leave_out(&self.0.first()?.runner, tests)
    }

    fn switcher(&self) -> Result<&dyn Switcher, String> {
        match self.0.iter().map(|suite| &suite.runner).find(|runner| !matches!(runner, Runner::Vitest(_))) {
            Some(Runner::Jest(_)) => Err("the fast engine runs vitest, and this is Jest".to_owned()),
            Some(_) => Err("the fast engine runs vitest, and its test script is no plain call of that".to_owned()),
            None => Ok(self),
        }
    }
}

fn check_script(root: &Path, folder: &str, line: &str) -> Result<String, ProjectError> {
    let manifest = std::fs::read_to_string(root.join(folder).join("package.json")).unwrap_or_default();
    let manifest: Value = serde_json::from_str(manifest.trim_start_matches('\u{feff}')).map_err(|error| {
        ProjectError::new(format!("{} is not valid JSON: {error}.", join(folder, "package.json")), "Mend that file.")
    })?;
    let lists = ["dependencies", "devDependencies"].map(|kind| manifest[kind].as_object());
    let needs_packages = lists.into_iter().flatten().any(|list| !list.is_empty());
    if needs_packages && !upwards(folder).any(|above| root.join(above).join("node_modules").is_dir()) {
        return Err(installed::missing(root, folder, "What package.json depends on"));
    }
    Ok(line.to_owned())
}

/// The tests and the set-up files, relative to the root.
fn jest_test_code(env: &WorkerEnv, suite: &Suite, call: &Call) -> Result<Vec<String>> {
    let ask = |flags: &[&str]| -> Result<Value> {
        let mut command = suite.jest(env, call)?;
        command.args(flags);
        let answer = system::stdout_of(command)?;
        Ok(serde_json::from_str(&answer)?)
    };
    let mut files: Vec<PathBuf> = serde_json::from_value(ask(&["--listTests", "--json"])?)?;
    for config in ask(&["--showConfig"])?["configs"].as_array().into_iter().flatten() {
        for setting in ["setupFiles", "setupFilesAfterEnv", "globalSetup", "globalTeardown", "testEnvironment"] {
            let values = config[setting].as_array().map_or(std::slice::from_ref(&config[setting]), Vec::as_slice);
            files.extend(values.iter().filter_map(Value::as_str).map(PathBuf::from));
        }
    }
    Ok(files.iter().filter_map(|file| env.relative(file)).collect())
}
