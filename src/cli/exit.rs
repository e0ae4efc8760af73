//! The exit codes.

use std::process::ExitCode;

use crate::model::{Results, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Complete,
    GateMissed,
    BadInput,
    CannotJudge,
    Incomplete,
    Signal(i32),
}

impl Exit {
    pub fn of_run(results: &Results) -> Self {
        let (counts, extent) = (results.counts(), &results.extent);
        let lacks_mutants = counts.total() == counts.of(Status::Ignored) && extent.since.is_none();
        let has_gaps = extent.is_cut_short || !extent.gaps.is_empty() || counts.of(Status::RuntimeError) > 0;
        let mut judged = results
            .projects
            .iter()
            .filter(|project| project.mutants.iter().any(|mutant| mutant.verdict.status.is_decided()))
            .peekable();
        // Another shard may have the projects with tests.
        let has_no_test =
            extent.shard.is_none() && judged.peek().is_some() && judged.all(|project| project.is_untested);
        if has_no_test || results.projects.iter().any(|project| project.obstacle.is_some()) {
            Self::CannotJudge
        } else if !results.missed_gates().is_empty() {
            Self::GateMissed
        } else if lacks_mutants || has_gaps || results.has_open_gate() || !results.disagreements.is_empty() {
            Self::Incomplete
        } else {
            Self::Complete
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Complete => 0,
            Exit::GateMissed => 1,
            Exit::BadInput => 2,
            Exit::CannotJudge => 3,
            Exit::Incomplete => 4,
            Exit::Signal(signal) => 128 + signal as u8,
        })
    }
}
