//! What happens in a run. Workers send these, and one thread takes them in order.

use std::time::Duration;

use super::{Coverage, Kills, Matrix, Obstacle, Phase, Reaches, TestTime, Verdict};

/// `mutant` is an index into the mutants of the project that the event is about.
#[derive(Debug)]
pub enum Event {
    Preparing,
    /// The baseline has passed. `tests` is known only from a trace, and `work` is a guess at one worker's time.
    Ready {
        tests: Option<usize>,
        slowest_tests: Vec<TestTime>,
        work: Duration,
    },
    Traced(Reaches),
    Covered(Coverage),
    /// A matrix with its tests, and no row yet.
    Listed(Matrix),
    /// A later row takes the place of an earlier one.
    Tallied {
        mutant: usize,
        kills: Kills,
    },
    /// No changed test reaches this mutant, so it leaves the scope.
    Dropped {
        mutant: usize,
    },
    Untested,
    Warned(String),
    Spent(Phase, Duration),
    /// A later verdict on the same mutant takes the place of an earlier one.
    Judged {
        mutant: usize,
        verdict: Verdict,
    },
    /// This mutant's kill is in doubt, and it will be judged again.
    Voided {
        mutant: usize,
    },
    Blocked(Obstacle),
    Finished {
        flaky_tests: Vec<String>,
        clashed: bool,
        checks: Duration,
    },
}
