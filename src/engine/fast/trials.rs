//! Runs single trials of one mutant, with their limits.

use std::time::Instant;

use anyhow::Result;

use super::engine::FastEngine;
use super::runners::WorkerRunners;
use crate::adapter::{StartPoint, StartState, Trial, TrialCode, TrialOutcome, WorkerEnv, tick_limit};
use crate::engine::plan::unfiltered;
use crate::model::TestId;

/// The engine, runners and sandbox with which one worker runs a project's trials.
pub(super) struct TrialContext<'a> {
    pub engine: &'a FastEngine,
    pub runners: &'a mut WorkerRunners,
    pub env: &'a mut WorkerEnv,
}

impl TrialContext<'_> {
    /// Describes a trial that stops at the first failure, with the full time limit.
    pub fn describe<'t>(&self, code: TrialCode, tests: &'t [TestId], start_state: StartState) -> Trial<'t> {
        let time_limit = self.engine.timeouts.full(self.engine.usual_time(tests));
        let trace = self.engine.trace.read().unwrap();
        let ticks = tests.iter().fold(0, |sum: u64, &test| sum.saturating_add(trace.tests[test].ticks));
        Trial {
            code,
            combined: &[],
            tests,
            ignored: &[],
            last: None,
            start_state,
            is_unfiltered: unfiltered::is_unfiltered(&trace, tests, start_state),
            runs_all: false,
            time_limit,
            time_factor: self.engine.timeouts.factor,
            time_grace: self.engine.timeouts.grace,
            tick_limit: tick_limit(ticks),
            calls: None,
        }
    }

    /// Runs the trial that [`Self::describe`] gives.
    pub fn run_tests(&mut self, code: TrialCode, tests: &[TestId], start_state: StartState) -> TrialOutcome {
        self.run(&self.describe(code, tests, start_state))
    }

    /// Runs such a trial with its time limit multiplied by `scale`.
    pub fn run_scaled(
        &mut self,
        code: TrialCode,
        tests: &[TestId],
        start_state: StartState,
        scale: f64,
    ) -> TrialOutcome {
        let usual = self.describe(code, tests, start_state);
        let [time_limit, time_grace] = [usual.time_limit, usual.time_grace].map(|time| time.mul_f64(scale));
        self.run(&Trial { time_limit, time_grace, time_factor: usual.time_factor * scale, ..usual })
    }

    /// Runs a trial with the flaky tests ignored, and resets the sandbox.
    pub fn run(&mut self, trial: &Trial) -> TrialOutcome {
        let ignored = self.engine.flaky.read().unwrap().clone();
        let (trial, began) = (&Trial { ignored: &ignored, ..*trial }, Instant::now());
        let outcome =
            self.run_and_reset(trial).unwrap_or_else(|error| TrialOutcome::Inconclusive(format!("{error:#}").into()));
        let (mutant, micros) = (trial.code.mutant().map(|it| &self.engine.mutants[it].id), began.elapsed().as_micros());
        let (is_control, tests) = (trial.code.active_mutant().is_none(), trial.tests.len());
        tracing::debug!(mutant, is_control, start = ?trial.start_state, tests, ?outcome, micros, "trial");
        self.log_trial(trial, &outcome);
        if outcome != TrialOutcome::Passed {
            return outcome;
        }
        // A warm trial of a mutant may have run only some of its tests.
        let has_run_all = trial.start_state == StartState::Fresh || trial.code.active_mutant().is_none();
        if let Some(start) = self.start_point(trial.code, trial.tests, trial.start_state).filter(|_| has_run_all) {
            self.runners.passed.add_run(start, trial.tests);
        }
        TrialOutcome::Passed
    }

    /// Returns the reproducible state from which such a trial starts, if there is one.
    pub fn start_point(&self, code: TrialCode, tests: &[TestId], start_state: StartState) -> Option<StartPoint> {
        self.runners.start_point(code.mutant()?, tests, start_state)
    }

    /// Runs a trial as it is, and leaves no record of it.
    pub fn run_and_reset(&mut self, trial: &Trial) -> Result<TrialOutcome> {
        self.env.sandbox.restrict_for_mutants()?;
        let mut outcome = self.runners.run(self.env, trial);
        if outcome == TrialOutcome::Passed && trial.code.active_mutant().is_some() && self.has_left_files() {
            outcome = TrialOutcome::LeftState;
        }
        self.env.sandbox.reset()?;
        Ok(match self.env.sandbox.take_interference() {
            Some(_) if !outcome.has_passed() => TrialOutcome::Inconclusive("it writes outside the sandbox".into()),
            _ => outcome,
        })
    }

    /// Returns whether a trial has left a file that the baseline did not, which a test in another process may find.
    fn has_left_files(&mut self) -> bool {
        self.env.sandbox.left_files().iter().any(|file| !self.engine.left_files.contains(file))
    }
}
