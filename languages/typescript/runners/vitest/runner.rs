//! The test runner for vitest. On the plain engine, `guest/reporter.mjs` reports its results.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::driver::VitestDriver;
use super::own_command;
use crate::adapter::{BaselineTracer, InstrumentedCode, Stage, SuiteResult, TestRunner, WorkerEnv, downcast};
use crate::model::{FallbackReason, Mutant, Omission, Project, ProjectError, RunnerName};
use crate::system::{Command, ProcessOutput};
use crate::typescript::runners::fast::driver::{DriverFiles, NodeDriver, NodeTool};
use crate::typescript::runners::fast::session::NodeSession;
use crate::typescript::runners::fast::tracer::NodeTracer;
use crate::typescript::runners::node::{self, NodeSuite};
use crate::typescript::runners::results::NodeTestResults;
use crate::typescript::runners::{built_imports, test_names};

/// The script's flags that watch, update snapshots, measure coverage or check types.
const DROPPED_FLAGS: &[&str] = &[
    "--coverage",
    "--coverage.enabled",
    "--open",
    "--run",
    "--typecheck",
    "--typecheck.enabled",
    "--ui",
    "--update",
    "--watch",
    "-u",
    "-w",
];

/// Runs one package's vitest suite.
#[derive(Clone)]
pub struct VitestRunner {
    /// Its arguments are those that follow `vitest run`.
    suite: NodeSuite,
}

impl VitestRunner {
    /// Makes the runner for a script's call of vitest, without the flags that do not suit mutation testing.
    pub fn new(mut suite: NodeSuite) -> Self {
        let arguments = &mut suite.invocation.arguments;
        if arguments.first().is_some_and(|subcommand| matches!(subcommand.as_str(), "run" | "watch" | "dev")) {
            arguments.remove(0);
        }
        Self { suite: suite.without_flags(DROPPED_FLAGS) }
    }
}

impl TestRunner for VitestRunner {
    fn name(&self) -> RunnerName {
        RunnerName("vitest")
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        self.suite.check(root, project, "vitest")
    }

    fn test_files(&self, env: &mut WorkerEnv) -> Result<Vec<String>> {
        Ok(NodeSession::new(env, Arc::new(self.clone()))?.listing(env)?.test_code(env))
    }

    fn uncompiled_mutants(&self, env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<Omission>>> {
        built_imports::check(self, &self.suite.build, env, mutants)?;
        Ok(vec![None; mutants.len()])
    }

    fn build_commands(&self, env: &WorkerEnv, _stage: Stage) -> Result<Vec<Command>> {
        Ok(Vec::from_iter(self.suite.build.command(env).filter(|_| self.suite.build.is_first_suite)))
    }

    fn test_command(&self, env: &mut WorkerEnv, stage: Stage) -> Result<Command> {
        own_command::command(env, &self.suite, stage != Stage::Baseline)
    }

    fn read_result(&self, env: &WorkerEnv, stage: Stage, output: &ProcessOutput) -> SuiteResult {
        NodeTestResults::read(env).into_suite_result(stage, output)
    }

    fn missing_dependency(&self, env: &WorkerEnv, output: &ProcessOutput) -> Option<String> {
        node::missing_package(env, output)
    }

    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>> {
        let arguments = test_names::args_to_leave_out(tests, |file| format!("--exclude=**/{file}"));
        // Vitest 5 puts ` > ` between the titles of a test and its suites, where earlier versions put a space.
        let for_all_versions = |argument: String| match argument.starts_with("--testNamePattern=") {
            true => argument.replace(' ', " (> )?"),
            false => argument,
        };
        self.suite.takes_args.then(|| arguments.into_iter().map(for_all_versions).collect())
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        None
    }

    fn start_baseline(&self, env: &mut WorkerEnv, code: &Arc<dyn InstrumentedCode>) -> Result<Box<dyn BaselineTracer>> {
        Ok(Box::new(NodeTracer::start(env, Arc::new(self.clone()), downcast(code)?)?))
    }
}

impl NodeTool for VitestRunner {
    fn start_driver(&self, env: &WorkerEnv, files: &DriverFiles) -> Result<Box<dyn NodeDriver>> {
        Ok(Box::new(VitestDriver::start(env, &self.suite, files)?))
    }

    fn own_command(&self, env: &WorkerEnv, stops_at_failure: bool) -> Result<Command> {
        own_command::command(env, &self.suite, stops_at_failure)
    }
}
