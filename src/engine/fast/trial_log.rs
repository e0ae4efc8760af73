//! The record from which a verdict's footprint is made.

use std::collections::HashSet;

use crate::adapter::{ProbeId, TrialOutcome};
use crate::reuse::TrialRecord;

/// What one worker's trials of mutants have run.
#[derive(Default)]
pub(super) struct TrialLog {
    /// The trials of the present step, with their outcomes.
    pub trials: Vec<(TrialRecord, TrialOutcome)>,
    /// The functions that only mutants have entered in warm trials. Their results may have stayed in the process.
    pub uncovered: HashSet<ProbeId>,
}

impl TrialLog {
    /// Starts a new step of a plan. Each step that gives a verdict shows it on its own.
    pub fn begin_step(&mut self) {
        self.trials.clear();
    }
}
