//! What happens in a run. Workers send these, and one thread takes them in order.

use std::time::Duration;

use super::{Obstacle, Verdict};

/// `project` and `mutant` are indexes into the run's projects, and into that project's mutants.
#[derive(Debug)]
pub enum Event {
    Preparing {
        project: usize,
    },
    /// The baseline has passed. `tests` is known only from a trace, and `work` is a guess at one worker's time.
    Ready {
        project: usize,
        tests: Option<usize>,
        work: Duration,
    },
    Untested {
        project: usize,
    },
    Warned {
        project: usize,
        warning: String,
    },
    /// A later verdict on the same mutant takes the place of an earlier one.
    Judged {
        project: usize,
        mutant: usize,
        verdict: Verdict,
    },
    /// This mutant's kill is in doubt, and it will be judged again.
    Voided {
        project: usize,
        mutant: usize,
    },
    Blocked {
        project: usize,
        obstacle: Obstacle,
    },
    Finished {
        project: usize,
        flaky_tests: Vec<String>,
        clashed: bool,
    },
}

impl Event {
    pub fn project(&self) -> usize {
        let (Self::Preparing { project }
        | Self::Ready { project, .. }
        | Self::Untested { project }
        | Self::Warned { project, .. }
        | Self::Judged { project, .. }
        | Self::Voided { project, .. }
        | Self::Blocked { project, .. }
        | Self::Finished { project, .. }) = self;
        *project
    }
}
