//! The test runner for an arbitrary step of a `test` script.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use super::console;
use super::tracer::TestScriptTracer;
use crate::adapter::{BaselineTracer, InstrumentedCode, Stage, SuiteResult, TestRunner, WorkerEnv, downcast};
use crate::model::{FallbackReason, Mutant, Omission, Project, ProjectError, RunnerName, join, path_and_parents};
use crate::system::{Command, ProcessOutput};
use crate::typescript::project::installed::not_installed;
use crate::typescript::runners::built_imports;
use crate::typescript::runners::node::{self, NodeSuite};

/// Runs a step of a package's `test` script in a shell.
#[derive(Clone)]
pub struct TestScriptRunner {
    pub suite: NodeSuite,
    /// The step, without its coverage thresholds.
    pub line: String,
    /// Whether the fast engine finds out which mutants the step runs, so that known runners alone can judge the others.
    pub is_traced: bool,
}

impl TestRunner for TestScriptRunner {
    fn name(&self) -> RunnerName {
        RunnerName("test script")
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        node::check_node(project)?;
        let file = join(&self.suite.folder, "package.json");
        let text = std::fs::read_to_string(root.join(&file)).unwrap_or("{}".to_owned());
        let manifest: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| ProjectError::new(format!("{file} is not valid JSON: {error}."), "Fix that file."))?;
        let lists = ["dependencies", "devDependencies"].map(|kind| manifest[kind].as_object());
        let needs_packages = lists.into_iter().flatten().any(|list| !list.is_empty());
        if needs_packages
            && !path_and_parents(&self.suite.folder).any(|above| root.join(above).join("node_modules").is_dir())
        {
            return Err(not_installed(root, &self.suite.folder, "What package.json depends on"));
        }
        Ok(self.line.clone())
    }

    fn uncompiled_mutants(&self, env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<Omission>>> {
        built_imports::check(self, &self.suite.build, env, mutants)?;
        Ok(vec![None; mutants.len()])
    }

    fn build_commands(&self, env: &WorkerEnv, _stage: Stage) -> Result<Vec<Command>> {
        Ok(Vec::from_iter(self.suite.build.command(env).filter(|_| self.suite.build.is_first_suite)))
    }

    fn test_command(&self, env: &mut WorkerEnv, _stage: Stage) -> Result<Command> {
        let mut shell = self.suite.placed(env, env.shell(&self.line, &self.suite.arguments(env)));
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
        (!self.is_traced)
            .then(|| format!("its test script runs `{}`, which is no runner of the fast engine", self.line).into())
    }

    fn start_baseline(
        &self,
        _env: &mut WorkerEnv,
        code: &Arc<dyn InstrumentedCode>,
    ) -> Result<Box<dyn BaselineTracer>> {
        Ok(Box::new(TestScriptTracer {
            runner: Box::new(self.clone()),
            line: self.line.clone(),
            code: downcast(code)?,
            hits: Default::default(),
        }))
    }
}
