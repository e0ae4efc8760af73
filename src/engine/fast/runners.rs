//! One worker's trial runners for a project. A trial's tests are split among the runners of their suites.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use super::evidence_state::OriginalCalls;
use super::passed_runs::PassedRuns;
use super::trial_log::TrialLog;
use crate::adapter::{ProbeId, RunnerFactory, StartPoint, StartState, Trial, TrialOutcome, TrialRunner, WorkerEnv};
use crate::model::{FallbackReason, TestId};

/// How many suites' runners a worker keeps alive. Each may hold several large processes.
pub const MAX_LIVE_RUNNERS: usize = 4;

/// A suite's place among the project's tests, and the factory of its runners.
pub struct RunnableSuite {
    pub tests: Range<TestId>,
    /// The number of its groups of tests.
    pub groups: usize,
    pub factory: Box<dyn RunnerFactory>,
}

/// The trial runners of one worker, for all suites of one project.
pub struct WorkerRunners {
    suites: Arc<[RunnableSuite]>,
    /// Each live runner with the index of its suite. The most recently used is last.
    live: Vec<(usize, Box<dyn TrialRunner>)>,
    pub(super) passed: PassedRuns,
    /// The function probes that the last trial of a mutant has hit, if all of its runners can tell.
    pub(super) entered: Option<Vec<ProbeId>>,
    /// The same for [`TrialRunner::functions_off_baseline`].
    pub(super) off_baseline: Option<Vec<ProbeId>>,
    pub(super) log: TrialLog,
    pub(super) original_calls: Option<OriginalCalls>,
}

impl WorkerRunners {
    /// Starts the runners of the first suites. Any others start when a trial needs them.
    pub(super) fn start(suites: &Arc<[RunnableSuite]>, env: &mut WorkerEnv) -> Result<Self> {
        let first = suites.iter().enumerate().take(MAX_LIVE_RUNNERS);
        let live = first.map(|(index, suite)| Ok((index, suite.factory.start(env)?))).collect::<Result<_>>()?;
        Ok(Self {
            suites: suites.clone(),
            live,
            passed: PassedRuns::default(),
            entered: None,
            off_baseline: None,
            log: TrialLog::default(),
            original_calls: None,
        })
    }

    /// Runs a trial suite by suite, in the order of each suite's first test in it. Never returns `Contaminated`.
    pub(super) fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        let (mut result, mut failures, mut done) = (TrialOutcome::Passed, Vec::new(), Vec::new());
        self.entered = trial.code.active_mutant().map(|_| Vec::new());
        self.off_baseline = self.entered.clone();
        while let Some(&next) = trial.tests.iter().find(|&&test| !done.contains(&self.suite_of(test))) {
            done.push(self.suite_of(next));
            match self.run_suite(env, trial, self.suite_of(next)) {
                TrialOutcome::Passed => {}
                TrialOutcome::LeftState => result = TrialOutcome::LeftState,
                TrialOutcome::Failures(failed) => failures.extend(failed),
                other => return other,
            }
        }
        if failures.is_empty() { result } else { TrialOutcome::Failures(failures) }
    }

    /// Discards what earlier trials may have spoiled, in every suite.
    pub(super) fn reset(&mut self) {
        self.live.iter_mut().for_each(|(_, runner)| runner.reset());
    }

    /// Returns the reproducible start of such a trial. A trial that spans several suites has none.
    pub(super) fn start_point(&self, mutant: usize, tests: &[TestId], start_state: StartState) -> Option<StartPoint> {
        let suite = self.suite_of(*tests.first()?);
        let (_, runner) = self.live.iter().find(|(own, _)| *own == suite)?;
        runner
            .start_point(mutant, start_state)
            .filter(|_| tests.iter().all(|test| self.suites[suite].tests.contains(test)))
    }

    fn suite_of(&self, test: TestId) -> usize {
        self.suites.partition_point(|suite| suite.tests.end <= test)
    }

    fn run_suite(&mut self, env: &mut WorkerEnv, trial: &Trial, suite: usize) -> TrialOutcome {
        let range = self.suites[suite].tests.clone();
        let local = |test: &TestId| range.contains(test).then(|| test - range.start);
        let [tests, ignored] = [trial.tests, trial.ignored].map(|ids| Vec::from_iter(ids.iter().filter_map(local)));
        let own = Trial { tests: &tests, ignored: &ignored, last: trial.last.as_ref().and_then(local), ..*trial };
        let global = |test: TestId| test + range.start;
        let outcome = self.run_until_uncontaminated(env, &own, suite);
        let runner = self.live.last().filter(|_| outcome.is_ok()).map(|(_, runner)| runner);
        self.entered = self.entered.take().and_then(|earlier| Some([earlier, runner?.entered_functions()?].concat()));
        self.off_baseline =
            self.off_baseline.take().and_then(|earlier| Some([earlier, runner?.functions_off_baseline()?].concat()));
        match outcome {
            Ok(TrialOutcome::Failed(test)) => TrialOutcome::Failed(test.map(global)),
            Ok(TrialOutcome::GroupFailed(test)) => TrialOutcome::GroupFailed(global(test)),
            Ok(TrialOutcome::Failures(tests)) => TrialOutcome::Failures(tests.into_iter().map(global).collect()),
            Ok(outcome) => outcome,
            Err(error) => TrialOutcome::Inconclusive(FallbackReason::from_error(&error)),
        }
    }

    /// Repeats a trial while its runner blames a reused process. Each group may need a new process once.
    fn run_until_uncontaminated(&mut self, env: &mut WorkerEnv, trial: &Trial, suite: usize) -> Result<TrialOutcome> {
        for _ in 0..=self.suites[suite].groups.min(trial.tests.len()) {
            match self.runner(env, suite)?.run(env, trial) {
                TrialOutcome::Contaminated => env.sandbox.reset()?,
                outcome => return Ok(outcome),
            }
        }
        Ok(TrialOutcome::Inconclusive("its tests disturb each other in a reused process".into()))
    }

    fn runner(&mut self, env: &mut WorkerEnv, suite: usize) -> Result<&mut Box<dyn TrialRunner>> {
        match self.live.iter().position(|(own, _)| *own == suite) {
            Some(place) => self.live[place..].rotate_left(1),
            None => {
                self.live.drain(..self.live.len().saturating_sub(MAX_LIVE_RUNNERS - 1));
                self.live.push((suite, self.suites[suite].factory.start(env)?));
            }
        }
        Ok(&mut self.live.last_mut().expect("the runner was just put last").1)
    }
}
