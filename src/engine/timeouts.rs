//! The time limit of a trial, which both engines derive from the baseline in the same way.

use std::time::Duration;

/// The `[timeouts]` of `polymut.toml`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timeouts {
    /// The multiplier for the tests' duration in the baseline.
    pub factor: f64,
    /// The time that is added after multiplying.
    pub grace: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self { factor: 3.0, grace: Duration::from_secs(5) }
    }
}

impl Timeouts {
    /// Returns the limit that a mutant must exceed to count as a timeout.
    pub fn full(self, baseline: Duration) -> Duration {
        baseline.mul_f64(self.factor) + self.grace
    }

    /// Returns a shorter limit for the first try, since a trial that times out is run again anyway.
    pub fn first_try(self, baseline: Duration) -> Duration {
        baseline.mul_f64(self.factor) + self.grace / 5
    }

    /// Returns the reason that the verdict on a timeout gives.
    pub fn reason(self, baseline: Duration) -> String {
        format!("its tests exceeded the time limit of {:.1} s", self.full(baseline).as_secs_f64())
    }
}
