//! What happens in a run. Workers send these, and one thread takes them in order.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use super::{Coverage, FileReach, KillMatrix, Kills, Phase, ProjectError, TestName, TestTime, Verdict};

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
    Traced(FileReach),
    Covered(Coverage),
    /// A matrix with its tests, and no row yet.
    Listed(KillMatrix),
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
    Blocked(ProjectError),
    Finished {
        flaky_tests: Vec<String>,
        clashed: bool,
        checks: Duration,
    },
}

impl Event {
    /// Passes each text that came from a test or a tool through `mask`, which borrows one that it leaves as it is.
    pub fn mask(&mut self, mask: impl Fn(&str) -> Cow<str>) {
        let mask_text = |text: &mut String| {
            if let Cow::Owned(masked) = mask(text) {
                *text = masked;
            }
        };
        let mask_test = |test: &mut Arc<TestName>| {
            if let Cow::Owned(name) = mask(&test.name) {
                Arc::make_mut(test).name = name;
            }
        };
        match self {
            Self::Ready { slowest_tests, .. } => slowest_tests.iter_mut().for_each(|test| mask_text(&mut test.name)),
            Self::Listed(matrix) => matrix.tests.iter_mut().for_each(mask_test),
            Self::Warned(warning) => mask_text(warning),
            Self::Judged { verdict, .. } => {
                verdict.reason.iter_mut().chain(&mut verdict.fallback).for_each(mask_text);
                verdict.reached_by.iter_mut().chain(&mut verdict.killed_by).for_each(mask_test);
            }
            Self::Blocked(obstacle) => [&mut obstacle.problem, &mut obstacle.remedy].into_iter().for_each(mask_text),
            Self::Finished { flaky_tests, .. } => {
                flaky_tests.iter_mut().for_each(mask_text);
                flaky_tests.sort();
                flaky_tests.dedup();
            }
            Self::Preparing
            | Self::Traced(_)
            | Self::Covered(_)
            | Self::Tallied { .. }
            | Self::Dropped { .. }
            | Self::Untested
            | Self::Spent(..)
            | Self::Voided { .. } => {}
        }
    }
}
