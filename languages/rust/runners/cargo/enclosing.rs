//! The tests of a workspace that holds a project in its folder and depends on it, without making it a member.
//!
//! The fast engine traces them as one test. A mutant that they reach, and that the project's own tests do not kill,
//! goes to the plain engine.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::runner::CargoTestRunner;
use crate::adapter::{
    BaselineTracer, GroupRun, InstrumentedCode, Observation, RunRequest, RunnerFactory, SiteFindings, Stage,
    SuiteCosts, SuiteFindings, SuiteResult, SuiteTrace, TestGroup, TestRunner, Trial, TrialOutcome, TrialRunner,
    WorkerEnv, downcast,
};
use crate::model::{FallbackReason, Mutant, Omission, ProcessReuse, Project, ProjectError, RunnerName};
use crate::rust::instrument::{RustCode, SharedMemory};
use crate::rust::project::cargo;
use crate::system::{self, Command, Limits, ProcessOutput};

/// How many lines of a failing run's output the user sees.
const SHOWN_LINES: usize = 20;

/// The suite that `cargo test` runs for the workspace around a project.
pub struct EnclosingSuite {
    /// The workspace's folder, relative to the root.
    pub workspace: String,
}

impl TestRunner for EnclosingSuite {
    fn name(&self) -> RunnerName {
        CargoTestRunner.name()
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        CargoTestRunner.check(root, project)
    }

    /// Brings no code in, so that the project's own build decides what is compiled, as on the fast engine.
    fn uncompiled_mutants(&self, _env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<Omission>>> {
        Ok(vec![Some(Omission::NotBuilt("the project's own build leaves it out".to_owned())); mutants.len()])
    }

    fn build_command(&self, env: &WorkerEnv, _stage: Stage) -> Result<Option<Command>> {
        Ok(Some(cargo::test_in(env, &self.workspace, &["--no-run"])))
    }

    fn test_command(&self, env: &WorkerEnv, stage: Stage) -> Result<Command> {
        Ok(cargo::test_in(env, &self.workspace, if stage == Stage::Baseline { &["--no-fail-fast"] } else { &[] }))
    }

    fn read_result(&self, env: &WorkerEnv, stage: Stage, process: &ProcessOutput) -> SuiteResult {
        CargoTestRunner.read_result(env, stage, process)
    }

    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>> {
        CargoTestRunner.args_to_leave_out(tests)
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        None
    }

    fn start_baseline(
        &self,
        _env: &mut WorkerEnv,
        code: &Arc<dyn InstrumentedCode>,
    ) -> Result<Box<dyn BaselineTracer>> {
        Ok(Box::new(EnclosingTracer { workspace: self.workspace.clone(), code: downcast(code)? }))
    }
}

/// Runs the whole suite through cargo, so the hits of a procedural macro count too.
struct EnclosingTracer {
    workspace: String,
    code: Arc<RustCode>,
}

impl EnclosingTracer {
    fn test_name(&self) -> String {
        format!("cargo test in {}", self.workspace)
    }
}

impl BaselineTracer for EnclosingTracer {
    fn groups(&self) -> Vec<TestGroup> {
        vec![TestGroup { name: self.test_name(), file: None, traced_process: 0, shared_process: None, modes: &[] }]
    }

    fn run(&mut self, env: &mut WorkerEnv, _request: &RunRequest) -> Result<GroupRun> {
        let (memory, mut command) = (&self.code.memory, cargo::test_in(env, &self.workspace, &[]));
        command.env(SharedMemory::VARIABLE, memory.path());
        memory.start_trace()?;
        let process = system::run(command, Limits::SETUP)?;
        let test = Observation {
            key: self.test_name(),
            name: self.test_name(),
            passed: process.succeeded(),
            duration: process.elapsed,
            hits: memory.hits()?.into_iter().map(|probe| (probe, 1)).collect(),
            ..Observation::default()
        };
        Ok(GroupRun { tests: vec![test], message: process.last_lines(SHOWN_LINES), ..GroupRun::default() })
    }

    fn findings(&mut self, _env: &mut WorkerEnv) -> Result<SuiteFindings> {
        let site = |mutant| Ok(SiteFindings { infection: self.code.infection(mutant)?, ..SiteFindings::default() });
        let sites = (0..self.code.mutants.len()).map(site).collect::<Result<_>>()?;
        Ok(SuiteFindings { process_reuse: ProcessReuse::None, sites, ..SuiteFindings::default() })
    }

    fn finish(
        self: Box<Self>,
        _env: &mut WorkerEnv,
        trace: SuiteTrace,
    ) -> Result<(SuiteCosts, Box<dyn RunnerFactory>)> {
        let suite_time = trace.tests.iter().map(|test| test.duration).sum();
        Ok((SuiteCosts { suite_time, ..SuiteCosts::default() }, Box::new(PlainOnlyRunner)))
    }
}

/// Leaves every trial to the plain engine.
struct PlainOnlyRunner;

impl RunnerFactory for PlainOnlyRunner {
    fn start(&self, _env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>> {
        Ok(Box::new(Self))
    }
}

impl TrialRunner for PlainOnlyRunner {
    fn run(&mut self, _env: &mut WorkerEnv, _trial: &Trial) -> TrialOutcome {
        TrialOutcome::Inconclusive("the tests of the workspace around its package reach it".into())
    }
}
