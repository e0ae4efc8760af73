//! The fast engine's view of a project's further Gradle suites. The first suite runs the test JVMs of all, since they
//! share one instrumented build, so the others have no tests left.

use anyhow::{Result, bail};

use crate::adapter::{
    BaselineTracer, GroupRun, RunRequest, RunnerFactory, SiteFindings, SuiteCosts, SuiteFindings, SuiteTrace,
    TestGroup, Trial, TrialOutcome, TrialRunner, WorkerEnv,
};
use crate::model::ProcessReuse;

/// A suite whose tests an earlier suite has traced and runs.
#[derive(Clone, Copy)]
pub struct TracedEarlier {
    pub mutant_count: usize,
}

impl BaselineTracer for TracedEarlier {
    fn groups(&self) -> Vec<TestGroup> {
        Vec::new()
    }

    fn run(&mut self, _env: &mut WorkerEnv, request: &RunRequest) -> Result<GroupRun> {
        bail!("the suite has no group {}", request.group)
    }

    fn findings(&mut self, _env: &mut WorkerEnv) -> Result<SuiteFindings> {
        let sites = vec![SiteFindings::default(); self.mutant_count];
        Ok(SuiteFindings { process_reuse: ProcessReuse::KeepsState, sites, ..SuiteFindings::default() })
    }

    fn finish(self: Box<Self>, _: &mut WorkerEnv, _: SuiteTrace) -> Result<(SuiteCosts, Box<dyn RunnerFactory>)> {
        Ok((SuiteCosts::default(), self))
    }
}

impl RunnerFactory for TracedEarlier {
    fn start(&self, _env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>> {
        Ok(Box::new(*self))
    }

    fn can_combine(&self, _mutant: usize) -> bool {
        true
    }
}

impl TrialRunner for TracedEarlier {
    fn run(&mut self, _env: &mut WorkerEnv, _trial: &Trial) -> TrialOutcome {
        TrialOutcome::Passed
    }
}
