//! Gives each verdict its footprint, from the trials that have shown it.

use std::sync::Arc;

use super::engine::{FastEngine, FastOutcome};
use super::trials::TrialContext;
use crate::adapter::{StartState, Trial, TrialOutcome};
use crate::engine::plan::unfiltered;
use crate::model::{FailurePlace, Footprint, ProcessReuse, Status, TestId, Trace, Verdict};
use crate::reuse::{FootprintRecorder, TrialRecord};

impl TrialContext<'_> {
    /// Notes what a trial has run, if it is one of a mutant.
    pub(super) fn log_trial(&mut self, trial: &Trial, outcome: &TrialOutcome) {
        let is_of_mutant = trial.code.active_mutant().is_some() && !trial.runs_all;
        if self.engine.recorder.is_none() || !is_of_mutant {
            return;
        }
        self.log_uncovered(trial);
        let (mut entered, log) = (self.runners.entered.take(), &mut self.runners.log);
        let is_warm = trial.start_state == StartState::Warm;
        if let Some(entered) = entered.as_mut().filter(|_| is_warm) {
            entered.extend(&log.uncovered);
        }
        let trace = self.engine.trace.read().unwrap();
        let is_independent = |test: TestId| {
            trace.suite_of(test).process_reuse == ProcessReuse::ReloadsCode && trace.process_of(test).is_none()
        };
        let tests = match *outcome {
            TrialOutcome::Failed(Some(test)) | TrialOutcome::GroupFailed(test) if is_independent(test) => vec![test],
            TrialOutcome::Failed(Some(killer)) => {
                trial.tests.iter().copied().take_while(|&test| test != killer).chain([killer]).collect()
            }
            _ => trial.tests.to_vec(),
        };
        let off_baseline = self.runners.off_baseline.take().filter(|_| tests.iter().all(|&test| is_independent(test)));
        log.trials.push((TrialRecord { tests, entered, off_baseline, is_warm }, outcome.clone()));
    }

    /// Notes the functions that a warm trial has entered and the baseline has not. The process may keep their results.
    pub(super) fn log_uncovered(&mut self, trial: &Trial) {
        if let Some(recorder) = self.engine.recorder.as_ref().filter(|_| trial.start_state == StartState::Warm) {
            let entered = self.runners.entered.iter().flatten();
            self.runners.log.uncovered.extend(entered.filter(|&&probe| recorder.is_uncovered(probe)));
        }
    }

    /// Adds to an outcome the footprint of the present step. The first mutant is the outcome's, and the others were on too.
    pub(super) fn with_footprint(&self, mutants: &[usize], outcome: FastOutcome) -> FastOutcome {
        match (outcome, &self.engine.recorder) {
            (FastOutcome::Decided(verdict), Some(recorder)) => {
                let footprint = self.footprint(recorder, mutants, verdict.status).map(Arc::new);
                FastOutcome::Decided(Verdict { footprint, ..verdict })
            }
            (outcome, _) => outcome,
        }
    }

    fn footprint(&self, recorder: &FootprintRecorder, mutants: &[usize], status: Status) -> Option<Footprint> {
        let (engine, trials, reach) = (self.engine, &self.runners.log.trials, self.engine.reach_of(mutants[0]));
        let own = mutants.iter().map(|&mutant| &engine.mutants[mutant]);
        let all_trials = || Vec::from_iter(trials.iter().map(|(trial, _)| trial.clone()));
        match status {
            Status::Killed => {
                let (first, outcome) = trials.first()?;
                let failure = self.failure_place(mutants[0], outcome);
                let trace = engine.trace.read().unwrap();
                let around = match failure {
                    Some(failure) => FootprintRecorder::tests_around(&trace, failure),
                    // Any test's code may have run as the tests were loaded.
                    None => unfiltered::with_their_processes(&trace, &first.tests),
                };
                let same_failures = trials.iter().filter(|(_, other)| other == outcome).map(|(trial, _)| trial);
                let shown_by = match failure {
                    Some(FailurePlace::Test(_)) => vec![same_failures.min_by_key(|trial| trial.tests.len())?.clone()],
                    _ => all_trials(),
                };
                recorder.of_trials(own, &shown_by, around, failure)
            }
            Status::Timeout => recorder.of_trials(own, &all_trials(), Vec::new(), None),
            Status::Survived if reach.inspecting_tests.is_empty() => {
                // The tests that were left out as uninfected pass for as long as they run the same code.
                let left_out = TrialRecord::as_in_baseline(reach.uninfected_tests.clone());
                let footprint = recorder.of_trials(own, &[all_trials(), vec![left_out]].concat(), Vec::new(), None)?;
                Some(match engine.reruns.get(&mutants[0]).and_then(|rerun| rerun.passed.as_ref()) {
                    Some(earlier) => footprint.joined(earlier),
                    None => footprint,
                })
            }
            _ => recorder.of_everything(&engine.mutants[mutants[0]]),
        }
    }

    fn failure_place(&self, mutant: usize, outcome: &TrialOutcome) -> Option<FailurePlace> {
        let kills_alone = |killer| self.engine.kills_alone(&self.engine.trace.read().unwrap(), mutant, killer);
        match *outcome {
            TrialOutcome::Failed(Some(killer)) if kills_alone(killer) => Some(FailurePlace::Test(killer)),
            TrialOutcome::Failed(Some(killer)) => Some(FailurePlace::TestInOrder(killer)),
            TrialOutcome::GroupFailed(member) => Some(FailurePlace::GroupOf(member)),
            _ => None,
        }
    }
}

impl FastEngine {
    /// Returns whether a test reaches a mutant itself, with no sign that the tests before it matter.
    pub(super) fn kills_alone(&self, trace: &Trace, mutant: usize, killer: TestId) -> bool {
        let reach = self.reach_of(mutant);
        reach.tests.contains(&killer)
            && !reach.may_depend_on_order(killer)
            && !trace.tests[killer].needs_order
            && !self.reliability.depends_on_order(&self.names[killer].name)
    }

    /// Adds a footprint to a verdict of the plain engine, whose trials record nothing.
    pub fn with_plain_footprint(&self, mutant: usize, verdict: Verdict) -> Verdict {
        // A suite that has no trace may have changed unseen.
        let recorder = self.recorder.as_ref().filter(|_| self.untraced_reason().is_none());
        Verdict { footprint: recorder.and_then(|it| it.of_everything(&self.mutants[mutant])).map(Arc::new), ..verdict }
    }
}
