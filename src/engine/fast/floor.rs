//! The *floor*: the least time in which a verdict could have been had, by which `--timings` and the benchmark rate a run.

use std::time::Duration;

use super::engine::FastEngine;
use crate::model::{Route, Status, TestId};

impl FastEngine {
    /// Returns the time of the quickest infected test for a kill, of all of them for a survivor, and the limit for a
    /// timeout. The quickest test may be no killer, and a survivor may need more, so the true least time can be higher.
    pub fn least_time(&self, mutant: usize, status: Status) -> Duration {
        if !matches!(status, Status::Killed | Status::Timeout | Status::Survived) {
            return Duration::ZERO;
        }
        let trace = self.trace.read().unwrap();
        let infected: Vec<TestId> = match &self.routes[mutant] {
            Route::Fast(reach) if !reach.tests.is_empty() => {
                reach.tests.iter().copied().filter(|&test| reach.may_infect(test)).collect()
            }
            Route::Fast(reach) => reach.required_tests.clone().unwrap_or_default(),
            _ => (0..trace.tests.len()).collect(),
        };
        let durations = infected.iter().map(|&test| trace.tests[test].own_duration);
        let quickest = durations.clone().min().unwrap_or_default();
        match status {
            Status::Killed => quickest,
            Status::Timeout => self.timeouts.full(quickest),
            _ => durations.sum::<Duration>().min(trace.suite_time),
        }
    }
}
