//! Traces a step of a test script that is no known runner, to learn which mutants it can notice.
//! The plain engine judges those, unless another suite kills them.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::adapter::{
    BaselineTracer, GroupRun, Observation, ProbeId, RunRequest, RunnerFactory, SiteFindings, Stage, SuiteCosts,
    SuiteFindings, SuiteTrace, TestGroup, TestRunner, Trial, TrialOutcome, TrialRunner, WorkerEnv,
};
use crate::model::{Infection, ProcessReuse};
use crate::system::{self, Limits};
use crate::typescript::instrument::{ProbeLog, TypeScriptCode};
use crate::typescript::shared_guest;

/// How much of a failing step's output a message shows.
const SHOWN_LINES: usize = 30;

/// The [`BaselineTracer`] for a shell line, which counts as one test.
pub(super) struct TestScriptTracer {
    pub runner: Box<dyn TestRunner>,
    pub line: String,
    pub code: Arc<TypeScriptCode>,
    /// The probes that any run has hit.
    pub hits: HashSet<ProbeId>,
}

impl BaselineTracer for TestScriptTracer {
    fn groups(&self) -> Vec<TestGroup> {
        let name = self.line.clone();
        vec![TestGroup { name, file: None, traced_process: 0, shared_process: None, modes: &[] }]
    }

    fn run(&mut self, env: &mut WorkerEnv, _request: &RunRequest) -> Result<GroupRun> {
        let log = tempfile::NamedTempFile::new_in(env.sandbox.scratch())?;
        let mut command = self.runner.test_command(env, Stage::Baseline)?;
        shared_guest::preload(env, &mut command, &shared_guest::install_shared(env)?.join("switches.cjs"));
        command.env("POLYMUT_PROBE_LOG", log.path());
        let output = system::run(command, Limits::SETUP)?;
        let probes = ProbeLog::read(log.path()).probes;
        self.hits.extend(&probes);
        let test = Observation {
            key: self.line.clone(),
            name: self.line.clone(),
            passed: output.succeeded(),
            duration: output.elapsed,
            hits: probes
                .into_iter()
                .filter(|&probe| probe < self.code.mutant_count())
                .map(|probe| (probe, 1))
                .collect(),
            ..Observation::default()
        };
        Ok(GroupRun { tests: vec![test], message: output.last_lines(SHOWN_LINES), ..GroupRun::default() })
    }

    fn findings(&mut self, _env: &mut WorkerEnv) -> Result<SuiteFindings> {
        let site = |mutant| SiteFindings {
            infection: if self.hits.contains(&mutant) { Infection::Possible } else { Infection::Never(None) },
            ..SiteFindings::default()
        };
        let sites = (0..self.code.mutant_count()).map(site).collect();
        let (process_reuse, other_hits) = (ProcessReuse::ReloadsCode, self.hits.clone());
        Ok(SuiteFindings { process_reuse, sites, other_hits, ..SuiteFindings::default() })
    }

    fn finish(
        self: Box<Self>,
        _env: &mut WorkerEnv,
        trace: SuiteTrace,
    ) -> Result<(SuiteCosts, Box<dyn RunnerFactory>)> {
        let suite_time: Duration = trace.tests.iter().map(|test| test.duration).sum();
        Ok((SuiteCosts { suite_time, ..SuiteCosts::default() }, Box::new(PlainOnlyStep)))
    }
}

/// Leaves to the plain engine each trial that includes the step.
struct PlainOnlyStep;

impl RunnerFactory for PlainOnlyStep {
    fn start(&self, _env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>> {
        Ok(Box::new(Self))
    }

    fn can_combine(&self, _mutant: usize) -> bool {
        true
    }
}

impl TrialRunner for PlainOnlyStep {
    fn run(&mut self, _env: &mut WorkerEnv, _trial: &Trial) -> TrialOutcome {
        TrialOutcome::Inconclusive("a step of its test script that is no known runner runs it".into())
    }
}
