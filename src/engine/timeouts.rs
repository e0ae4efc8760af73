//! The time limit of a trial, which both engines derive from the baseline in the same way.
//! It is counted in CPU time, by a [`crate::system::Deadline`].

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
        Self { factor: 3.0, grace: Duration::from_secs(1) }
    }
}

impl Timeouts {
    /// Returns the limit that a mutant must exceed to count as a timeout.
    pub fn full(self, baseline: Duration) -> Duration {
        baseline.mul_f64(self.factor) + self.grace
    }

    /// Returns the reason that the verdict on a timeout gives.
    pub fn reason(limit: Duration) -> String {
        format!("its tests do not end within the time limit of {:.1} s", limit.as_secs_f64())
    }
}
