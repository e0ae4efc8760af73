//! Runs single trials of one mutant, with their limits.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;

use super::engine::FastEngine;
use super::runners::WorkerRunners;
use crate::adapter::{Isolation, StartPoint, Trial, TrialCode, TrialOutcome, WorkerEnv, tick_limit};
use crate::model::TestId;

/// A worker's means to run trials of one project.
pub(super) struct Trials<'a> {
    pub engine: &'a FastEngine,
    pub runners: &'a mut WorkerRunners,
    pub env: &'a mut WorkerEnv,
}

impl Trials<'_> {
    /// Describes a trial that stops at the first failure, with the full time limit.
    pub fn describe<'t>(&self, code: TrialCode, tests: &'t [TestId], isolation: Isolation) -> Trial<'t> {
        let time_limit = self.engine.timeouts.full(self.engine.usual_time(tests));
        let trace = self.engine.trace.read().unwrap();
        let ticks = tests.iter().fold(0, |sum: u64, &test| sum.saturating_add(trace.tests[test].ticks));
        Trial {
            code,
            tests,
            ignored: &[],
            last: None,
            isolation,
            runs_all: false,
            time_limit,
            time_factor: self.engine.timeouts.factor,
            tick_limit: tick_limit(ticks),
        }
    }

    /// Runs the trial that [`Self::describe`] gives.
    pub fn run_tests(&mut self, code: TrialCode, tests: &[TestId], isolation: Isolation) -> TrialOutcome {
        self.run(&self.describe(code, tests, isolation))
    }

    /// Runs such a trial with another time limit.
    pub fn run_within(
        &mut self,
        code: TrialCode,
        tests: &[TestId],
        isolation: Isolation,
        time_limit: Duration,
    ) -> TrialOutcome {
        self.run(&Trial { time_limit, ..self.describe(code, tests, isolation) })
    }

    /// Runs a trial, and repeats it while the runner blames a reused process. Never returns `Contaminated`.
    pub fn run(&mut self, trial: &Trial) -> TrialOutcome {
        let ignored = self.engine.flaky.read().unwrap().clone();
        let trial = &Trial { ignored: &ignored, ..*trial };
        let mut repeats = 0;
        loop {
            match self.run_once(trial).unwrap_or_else(|error| TrialOutcome::Inconclusive(format!("{error:#}").into())) {
                // Each group may need a new process once.
                TrialOutcome::Contaminated if repeats < self.group_count(trial.tests) => repeats += 1,
                TrialOutcome::Contaminated => {
                    return TrialOutcome::Inconclusive("its tests disturb each other in a reused process".into());
                }
                TrialOutcome::Passed => break,
                outcome => return outcome,
            }
        }
        // A warm trial of a mutant may have run only some of its tests.
        let has_run_all = trial.isolation == Isolation::Fresh || trial.code.active_mutant().is_none();
        if let Some(start) = self.start_point(trial.code, trial.tests, trial.isolation).filter(|_| has_run_all) {
            self.engine.passed.add_run(start, trial.tests);
        }
        TrialOutcome::Passed
    }

    /// Returns the reproducible state from which such a trial starts, if there is one.
    pub fn start_point(&self, code: TrialCode, tests: &[TestId], isolation: Isolation) -> Option<StartPoint> {
        self.runners.start_point(code.mutant()?, tests, isolation)
    }

    fn run_once(&mut self, trial: &Trial) -> Result<TrialOutcome> {
        self.env.sandbox.admit_mutants()?;
        let outcome = self.runners.run(self.env, trial);
        self.env.sandbox.reset()?;
        Ok(match self.env.sandbox.take_interference() {
            Some(_) if !has_passed(&outcome) => TrialOutcome::Inconclusive("it writes outside the sandbox".into()),
            _ => outcome,
        })
    }

    fn group_count(&self, tests: &[TestId]) -> usize {
        let trace = self.engine.trace.read().unwrap();
        tests.iter().map(|&test| trace.group_of(test)).collect::<HashSet<_>>().len()
    }
}

/// Returns whether every test of a trial passed.
pub(super) fn has_passed(outcome: &TrialOutcome) -> bool {
    matches!(outcome, TrialOutcome::Passed | TrialOutcome::LeftState)
}
