//! Counts of verdicts, and the mutation score that follows from them.

use super::verdict::Status;

/// The number of mutants with each [`Status`].
#[derive(Clone, Copy, Debug, Default)]
pub struct StatusCounts([usize; Status::Pending as usize + 1]);

impl StatusCounts {
    /// Adds one mutant with this status.
    pub fn count(&mut self, status: Status) {
        self.0[status as usize] += 1;
    }

    /// Returns the number of mutants with this status.
    pub fn of(&self, status: Status) -> usize {
        self.0[status as usize]
    }

    /// Returns the number of mutants that were killed or timed out.
    pub fn detected(&self) -> usize {
        self.of(Status::Killed) + self.of(Status::Timeout)
    }

    /// Returns the number of mutants that survived or that no test reaches.
    pub fn survivors(&self) -> usize {
        self.of(Status::Survived) + self.of(Status::NoCoverage)
    }

    /// Returns the number of all mutants, including those that do not count in the score.
    pub fn total(&self) -> usize {
        self.0.iter().sum()
    }

    /// Returns the mutation score from 0 to 100, or `None` if no mutant was detected or survived.
    pub fn score(&self) -> Option<f64> {
        let counted = self.detected() + self.survivors();
        (counted > 0).then(|| 100.0 * self.detected() as f64 / counted as f64)
    }

    /// Returns the score among the mutants that tests reach.
    pub fn covered_score(&self) -> Option<f64> {
        let reached = self.detected() + self.of(Status::Survived);
        (reached > 0).then(|| 100.0 * self.detected() as f64 / reached as f64)
    }

    /// Returns the 95% confidence interval (Wilson's) for the score of all mutants, if these are a random sample.
    pub fn interval(&self) -> Option<[f64; 2]> {
        const Z: f64 = 1.96;
        let (share, size) = (self.score()? / 100.0, (self.detected() + self.survivors()) as f64);
        let middle = share + Z * Z / (2.0 * size);
        let half_width = Z * (share * (1.0 - share) / size + Z * Z / (4.0 * size * size)).sqrt();
        Some(
            [middle - half_width, middle + half_width]
                .map(|end| (100.0 * end / (1.0 + Z * Z / size)).clamp(0.0, 100.0)),
        )
    }
}

impl std::ops::Add for StatusCounts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|status| self.0[status] + other.0[status]))
    }
}

impl FromIterator<Status> for StatusCounts {
    fn from_iter<I: IntoIterator<Item = Status>>(statuses: I) -> Self {
        let mut counts = Self::default();
        statuses.into_iter().for_each(|status| counts.count(status));
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_around_eighty_percent_narrows_as_published() {
        for (size, half_width) in [(20, 16.8), (100, 7.8), (400, 3.9), (1000, 2.5)] {
            let status = |mutant| if mutant % 5 == 0 { Status::Survived } else { Status::Killed };
            let [low, high] = (0..size).map(status).collect::<StatusCounts>().interval().unwrap();
            assert!(low < 80.0 && ((high - low) / 2.0 - half_width).abs() < 0.06, "{low} to {high}");
        }
    }
}
