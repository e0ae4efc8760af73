//! The events of a run. Workers send them, and one thread handles them in order.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use super::coverage::Coverage;
use super::file_reach::FileReach;
use super::footprint::BaselineRecord;
use super::inputs::ObservedInputs;
use super::kill_matrix::{KillMatrix, Kills};
use super::project::ProjectError;
use super::timings::{Phase, TestTime};
use super::verdict::{TestName, Verdict};

/// One step in the progress of a project. Each `mutant` is an index into that project's mutants.
#[derive(Debug)]
pub enum Event {
    /// A worker has begun to build the project and run its baseline.
    Preparing,
    /// The baseline has passed. Only the fast engine knows the number of `tests`. `work` estimates the time that one
    /// worker would need for all mutants.
    Ready { tests: Option<usize>, slowest_tests: Vec<TestTime>, work: Duration },
    /// A baseline has passed, and it and its build have read this. It comes before any verdict that rests on them.
    /// A partial baseline may have left modules out.
    Observed { inputs: ObservedInputs, is_partial: bool },
    /// A build or a trial has opened these of the files that were watched. It comes before that trial's verdict.
    Opened(Vec<String>),
    /// The footprints of the verdicts that follow refer to this record.
    Recorded(Arc<BaselineRecord>),
    /// The baseline has shown which test files reach each mutant.
    Traced(FileReach),
    /// The baseline has measured line coverage.
    Covered(Coverage),
    /// The tests of the kill matrix are known. The matrix has no rows yet.
    TestsListed(KillMatrix),
    /// A row of the kill matrix is known. It replaces any earlier row of the same mutant.
    KillsRecorded { mutant: usize, kills: Kills },
    /// No changed test reaches this mutant, so it leaves the scope.
    OutOfScope { mutant: usize },
    /// The project has no tests.
    NoTests,
    /// The user should see this warning.
    Warned(String),
    /// A worker has spent this much time in a phase.
    TimeSpent(Phase, Duration),
    /// Some work that is done could not have taken less than this.
    LeastTime(Duration),
    /// A mutant has a verdict. It replaces any earlier verdict on the same mutant.
    Judged { mutant: usize, verdict: Verdict },
    /// This mutant's kill is void, and it will be judged again.
    VerdictWithdrawn { mutant: usize },
    /// The project cannot be judged.
    ProjectFailed(ProjectError),
    /// The project is done. `clashed` says that its tests failed when workers ran them at the same time, and `checks`
    /// is the time that went into controls and repeats.
    Finished { flaky_tests: Vec<String>, clashed: bool, checks: Duration },
}

impl Event {
    /// Masks secrets in every text that came from a test or a tool. `mask` returns a borrowed text if it is unchanged.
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
            Self::TestsListed(matrix) => matrix.tests.iter_mut().for_each(mask_test),
            Self::Observed { inputs, .. } => inputs.rename_tests(mask_text),
            Self::Warned(warning) => mask_text(warning),
            Self::Judged { verdict, .. } => {
                verdict.reason.iter_mut().chain(&mut verdict.fallback).for_each(mask_text);
                verdict.reached_by.iter_mut().chain(&mut verdict.killed_by).for_each(mask_test);
            }
            Self::ProjectFailed(error) => [&mut error.problem, &mut error.remedy].into_iter().for_each(mask_text),
            Self::Finished { flaky_tests, .. } => {
                flaky_tests.iter_mut().for_each(mask_text);
                flaky_tests.sort();
                flaky_tests.dedup();
            }
            Self::Preparing
            | Self::Opened(_)
            | Self::Recorded(_)
            | Self::Traced(_)
            | Self::Covered(_)
            | Self::KillsRecorded { .. }
            | Self::OutOfScope { .. }
            | Self::NoTests
            | Self::TimeSpent(..)
            | Self::LeastTime(_)
            | Self::VerdictWithdrawn { .. } => {}
        }
    }
}
