//! The test runner for `node --test`.

use std::path::Path;

use anyhow::Result;

use crate::adapter::{Stage, SuiteResult, TestRunner, WorkerEnv};
use crate::model::{FallbackReason, Mutant, Omission, Project, ProjectError, RunnerName};
use crate::system::{Command, ProcessOutput};
use crate::typescript::runners::node::{self, NodeSuite};
use crate::typescript::runners::script::console;
use crate::typescript::runners::{arguments, built_imports};

/// Runs one package's `node --test` suite.
pub struct NodeTestRunner {
    suite: NodeSuite,
}

impl NodeTestRunner {
    /// Makes the runner for a script's call of `node --test`.
    pub fn new(suite: NodeSuite) -> Self {
        Self { suite }
    }
}

impl TestRunner for NodeTestRunner {
    fn name(&self) -> RunnerName {
        RunnerName("node --test")
    }

    fn check(&self, _root: &Path, project: &Project) -> Result<String, ProjectError> {
        node::check_node(project).map(|()| self.name().to_string())
    }

    fn uncompiled_mutants(&self, env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<Omission>>> {
        built_imports::check(self, &self.suite.build, env, mutants)?;
        Ok(vec![None; mutants.len()])
    }

    fn build_command(&self, env: &WorkerEnv, _stage: Stage) -> Result<Option<Command>> {
        Ok(self.suite.build.command(env).filter(|_| self.suite.build.is_first_suite))
    }

    fn test_command(&self, env: &WorkerEnv, _stage: Stage) -> Result<Command> {
        let mut command = self.suite.node(env);
        command.arg("--test").args(arguments::expanded(env, &self.suite)?);
        Ok(command)
    }

    fn read_result(&self, _env: &WorkerEnv, stage: Stage, output: &ProcessOutput) -> SuiteResult {
        console::read(&output.output).into_suite_result(stage, output)
    }

    fn missing_dependency(&self, env: &WorkerEnv, output: &ProcessOutput) -> Option<String> {
        node::missing_package(env, output)
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        Some("the fast engine runs vitest, and this is node --test".into())
    }
}
