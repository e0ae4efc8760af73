//! Decides when a void kill is withdrawn.
//!
//! A worker reports the kills of a shared run only once that run is split to the end, and another worker may void one
//! of them before then. If it were judged again at once, the late report would replace the new verdict.

use std::collections::HashSet;

/// The verdicts that one job has reported, and the void kills that it has not reported yet.
#[derive(Default)]
pub(super) struct Withdrawals {
    reported: HashSet<usize>,
    void: Vec<usize>,
}

impl Withdrawals {
    /// Records that this mutant's verdict has been sent.
    pub fn note_reported(&mut self, mutant: usize) {
        self.reported.insert(mutant);
    }

    /// Adds newly void kills, and takes all void kills that have been reported.
    pub fn take_due(&mut self, newly_void: Vec<usize>) -> Vec<usize> {
        self.void.extend(newly_void);
        self.void.extract_if(.., |mutant| self.reported.remove(&*mutant)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_void_kill_is_withdrawn_only_after_its_own_report() {
        let mut withdrawals = Withdrawals::default();
        withdrawals.note_reported(0);
        assert_eq!(withdrawals.take_due(vec![0, 1]), [0]);
        assert!(withdrawals.take_due(vec![0]).is_empty());
        withdrawals.note_reported(1);
        assert_eq!(withdrawals.take_due(Vec::new()), [1]);
    }
}
