//! Counts of verdicts, and the score.

use super::Status;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally([usize; Status::Pending as usize + 1]);

impl Tally {
    pub fn of(&self, status: Status) -> usize {
        self.0[status as usize]
    }

    pub fn detected(&self) -> usize {
        self.of(Status::Killed) + self.of(Status::Timeout)
    }

    pub fn survivors(&self) -> usize {
        self.of(Status::Survived) + self.of(Status::NoCoverage)
    }

    pub fn total(&self) -> usize {
        self.0.iter().sum()
    }

    /// From 0 to 100, if any mutant counts.
    pub fn score(&self) -> Option<f64> {
        let counted = self.detected() + self.survivors();
        (counted > 0).then(|| 100.0 * self.detected() as f64 / counted as f64)
    }
}

impl FromIterator<Status> for Tally {
    fn from_iter<I: IntoIterator<Item = Status>>(statuses: I) -> Self {
        let mut tally = Self::default();
        statuses.into_iter().for_each(|status| tally.0[status as usize] += 1);
        tally
    }
}
