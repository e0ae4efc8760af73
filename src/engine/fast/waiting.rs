//! Lets several mutants that have passed their own tests share one unfiltered run, which is split if it fails.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::engine::{FastEngine, FastOutcome};
use super::runners::WorkerRunners;
use super::trials::TrialContext;
use crate::adapter::{StartState, Trial, TrialCode, TrialOutcome, WorkerEnv};
use crate::engine::plan::unfiltered;

/// A mutant's outcome, with the time that it took.
pub struct TimedOutcome {
    pub mutant: usize,
    pub outcome: FastOutcome,
    pub took: Duration,
}

impl FastEngine {
    /// Judges a mutant for which [`Self::judge`] returned [`FastOutcome::Waiting`], and the others that share its run.
    /// Returns no outcome if it has shared an earlier run.
    pub fn judge_waiting(&self, first: usize, runners: &mut WorkerRunners, env: &mut WorkerEnv) -> Vec<TimedOutcome> {
        let (began, taken) = (Instant::now(), self.take_waiting(first));
        let (mutants, mut outcomes) = (Vec::from_iter(taken.iter().map(|(mutant, _)| *mutant)), BTreeMap::new());
        TrialContext { engine: self, runners, env }.judge_together(&mutants, &mut outcomes);
        let share = began.elapsed() / taken.len().max(1) as u32;
        let timed =
            |(mutant, took)| Some(TimedOutcome { mutant, outcome: outcomes.remove(&mutant)?, took: took + share });
        taken.into_iter().filter_map(timed).collect()
    }

    /// Takes this mutant off the waiting list, together with the others that can share its run.
    /// Returns none if an earlier run has taken it.
    fn take_waiting(&self, first: usize) -> Vec<(usize, Duration)> {
        let mut waiting = self.waiting.lock().unwrap();
        if !waiting.contains_key(&first) {
            return Vec::new();
        }
        let candidates = std::iter::once(&first).chain(waiting.keys().filter(|&&other| other != first));
        let chosen = unfiltered::combinable(candidates.map(|&it| (it, &self.mutants[it], self.reach_of(it))));
        chosen.into_iter().filter_map(|mutant| waiting.remove_entry(&mutant)).collect()
    }
}

impl TrialContext<'_> {
    fn judge_together(&mut self, mutants: &[usize], outcomes: &mut BTreeMap<usize, FastOutcome>) {
        let engine = self.engine;
        let Some((&first, combined)) = mutants.split_first() else { return };
        if combined.is_empty() {
            outcomes.insert(first, self.judge_unfiltered(first));
            return;
        }
        let reaching = Vec::from_iter(mutants.iter().flat_map(|&mutant| engine.reach_of(mutant).tests.clone()));
        let tests = unfiltered::with_their_processes(&engine.trace.read().unwrap(), &reaching);
        let trial = Trial { combined, ..self.describe(TrialCode::Mutant(first), &tests, StartState::Fresh) };
        self.runners.log.begin_step();
        let outcome = engine.reliability.trial(|| self.run(&trial));
        tracing::debug!(mutants = mutants.len(), tests = tests.len(), ?outcome, "shared an unfiltered run");
        // State that is left over matters only to the tests that have not run.
        if outcome == TrialOutcome::Passed || outcome.has_passed() && engine.is_whole_suite(&tests) {
            let survivor = |mutant: usize| self.with_footprint(&[&[mutant], mutants].concat(), engine.survivor(mutant));
            outcomes.extend(mutants.iter().map(|&mutant| (mutant, survivor(mutant))));
            return;
        }
        let suspect = |&mutant: &usize| matches!(outcome, TrialOutcome::Failed(Some(test)) if engine.reach_of(mutant).tests.contains(&test));
        let (mut one, mut other): (Vec<usize>, Vec<usize>) = mutants.iter().copied().partition(suspect);
        if one.is_empty() {
            one = other.split_off(other.len() / 2);
        }
        self.judge_together(&one, outcomes);
        self.judge_together(&other, outcomes);
    }
}
