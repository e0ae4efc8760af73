//! The test runner for an arbitrary `test` script.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::console;
use crate::adapter::{Stage, SuiteResult, TestRunner, WorkerEnv};
use crate::model::{FallbackReason, Mutant, Omission, Project, ProjectError, RunnerName, join, path_and_parents};
use crate::system::{Command, ProcessOutput};
use crate::typescript::project::build_steps::SuiteBuild;
use crate::typescript::project::build_tool::in_package;
use crate::typescript::project::installed::not_installed;
use crate::typescript::runners::{built_imports, node};

/// Runs a package's `test` script in a shell.
pub struct TestScriptRunner {
    /// The package's folder, relative to the root.
    pub folder: String,
    /// The script, without its linters and coverage thresholds.
    pub line: String,
    pub build: SuiteBuild,
}

impl TestRunner for TestScriptRunner {
    fn name(&self) -> RunnerName {
        RunnerName("test script")
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        node::check_node(project)?;
        let file = join(&self.folder, "package.json");
        let text = std::fs::read_to_string(root.join(&file)).unwrap_or_default();
        let manifest: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| ProjectError::new(format!("{file} is not valid JSON: {error}."), "Fix that file."))?;
        let lists = ["dependencies", "devDependencies"].map(|kind| manifest[kind].as_object());
        let needs_packages = lists.into_iter().flatten().any(|list| !list.is_empty());
        if needs_packages && !path_and_parents(&self.folder).any(|above| root.join(above).join("node_modules").is_dir())
        {
            return Err(not_installed(root, &self.folder, "What package.json depends on"));
        }
        Ok(self.line.clone())
    }

    fn uncompiled_mutants(&self, env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<Omission>>> {
        built_imports::check(self, &self.build, env, mutants)?;
        Ok(vec![None; mutants.len()])
    }

    fn build_command(&self, env: &WorkerEnv, _stage: Stage) -> Result<Option<Command>> {
        Ok(self.build.command(env).filter(|_| self.build.is_first_suite))
    }

    fn test_command(&self, env: &WorkerEnv, _stage: Stage) -> Result<Command> {
        let mut shell = in_package(env, &self.folder, env.shell(&self.line, &env.project.settings.args));
        env.sandbox.move_to_own_path(&mut shell);
        Ok(shell)
    }

    fn read_result(&self, _env: &WorkerEnv, stage: Stage, output: &ProcessOutput) -> SuiteResult {
        console::read(&output.output).into_suite_result(stage, output)
    }

    fn missing_dependency(&self, env: &WorkerEnv, output: &ProcessOutput) -> Option<String> {
        node::missing_package(env, output)
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        Some("the fast engine runs vitest, and its test script is not a direct call of vitest".into())
    }
}
