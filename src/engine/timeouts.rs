//! How long a trial may take, derived from the baseline.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timeouts {
    /// Times the baseline's duration.
    pub factor: f64,
    /// Added to that.
    pub grace: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self { factor: 3.0, grace: Duration::from_secs(5) }
    }
}

impl Timeouts {
    /// The limit whose passing is believed.
    pub fn last(self, baseline: Duration) -> Duration {
        baseline.mul_f64(self.factor) + self.grace
    }

    /// A shorter limit for the first try, since a timeout is tried again anyway.
    pub fn first(self, baseline: Duration) -> Duration {
        baseline.mul_f64(self.factor) + self.grace / 5
    }
}
