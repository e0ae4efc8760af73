//! The engine's rules, tested against a scripted runner.

mod baseline;
mod plain;
mod shared_state;
mod trials;

use std::sync::Arc;

use anyhow::Result;

use super::fake::{self, FakeRepository, FakeSuite, SOURCE};
use super::{BaselineInput, FastEngine, FastOutcome, Reliability, Timeouts, WorkerRunners};
use crate::adapter::WorkerEnv;
use crate::model::{Status, Verdict};
use crate::sandbox::Secrets;

/// The fast engine on a scripted project, with one worker.
struct FastProject {
    engine: FastEngine,
    reliability: Arc<Reliability>,
    runners: WorkerRunners,
    env: WorkerEnv,
    _repository: FakeRepository,
}

impl FastProject {
    fn prepare(mutants: usize, suites: &[FakeSuite]) -> Result<Self> {
        let (mutants, tools) = (&fake::mutants(SOURCE, mutants), &fake::tools(suites));
        let repository = FakeRepository::new([&*mutants[0].source])?;
        let (mut env, reliability) = (repository.open_env()?, Arc::default());
        let input = BaselineInput { tools, instrumenter: tools.fast_support().unwrap(), mutants, measured: &[] };
        let secrets = Arc::new(Secrets::new(&repository.snapshot));
        let engine = FastEngine::prepare(input, &mut env, Timeouts::default(), &reliability, secrets)?;
        Ok(Self { runners: engine.start_runners(&mut env)?, engine, reliability, env, _repository: repository })
    }

    fn new(mutants: usize, suite: &FakeSuite) -> Self {
        Self::prepare(mutants, std::slice::from_ref(suite)).unwrap()
    }

    fn judge(&mut self, mutant: usize) -> FastOutcome {
        let untried = self.engine.judge_from_baseline(mutant);
        untried.unwrap_or_else(|| self.engine.judge(mutant, &mut self.runners, &mut self.env))
    }

    #[track_caller]
    fn verdict(&mut self, mutant: usize) -> Verdict {
        match self.judge(mutant) {
            FastOutcome::Decided(verdict) => verdict,
            other => panic!("it has no verdict: {other:?}"),
        }
    }

    #[track_caller]
    fn status(&mut self, mutant: usize) -> Status {
        self.verdict(mutant).status
    }

    #[track_caller]
    fn killer(&mut self, mutant: usize) -> String {
        self.verdict(mutant).killed_by.expect("no test has killed it").name.clone()
    }

    #[track_caller]
    fn fallback(&mut self, mutant: usize) -> String {
        match self.judge(mutant) {
            FastOutcome::NeedsPlain(reason) => reason.to_string(),
            other => panic!("it did not fall back: {other:?}"),
        }
    }

    fn flaky(&self) -> Vec<String> {
        Vec::from_iter(self.reliability.flaky_tests())
    }
}
