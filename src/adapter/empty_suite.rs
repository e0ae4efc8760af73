//! A suite with no tests, for a runner that has nothing to run in this project or on this machine.

use anyhow::{Result, bail};

use super::baseline::{
    BaselineTracer, GroupRun, RunRequest, SiteFindings, SuiteCosts, SuiteFindings, SuiteTrace, TestGroup,
};
use super::trial::{RunnerFactory, Trial, TrialOutcome, TrialRunner};
use super::worker_env::WorkerEnv;

/// A suite with no tests, in each of its roles in the fast engine.
#[derive(Clone, Copy)]
pub struct EmptySuite {
    /// The number of the project's mutants.
    pub mutants: usize,
}

impl BaselineTracer for EmptySuite {
    fn groups(&self) -> Vec<TestGroup> {
        Vec::new()
    }

    fn run(&mut self, _env: &mut WorkerEnv, _request: &RunRequest) -> Result<GroupRun> {
        bail!("an empty suite has no group to run")
    }

    fn findings(&mut self, _env: &mut WorkerEnv) -> Result<SuiteFindings> {
        Ok(SuiteFindings { sites: vec![SiteFindings::default(); self.mutants], ..SuiteFindings::default() })
    }

    fn finish(
        self: Box<Self>,
        _env: &mut WorkerEnv,
        _trace: SuiteTrace,
    ) -> Result<(SuiteCosts, Box<dyn RunnerFactory>)> {
        Ok((SuiteCosts::default(), self))
    }
}

impl RunnerFactory for EmptySuite {
    fn start(&self, _env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>> {
        Ok(Box::new(*self))
    }
}

impl TrialRunner for EmptySuite {
    fn run(&mut self, _env: &mut WorkerEnv, _trial: &Trial) -> TrialOutcome {
        TrialOutcome::Inconclusive("an empty suite has no test to run".into())
    }
}
