//! The exit codes.

use std::process::ExitCode;

use crate::model::{Results, Status};
use crate::pipeline::TestValueReport;

/// The ways in which a command can end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Complete,
    GateMissed,
    /// An argument, a setting or a file is wrong, or something could not be read or written.
    BadInput,
    /// A project could not be judged.
    CannotJudge,
    /// Some mutant has no verdict, or a gate could not be evaluated.
    Incomplete,
    /// polymut itself has a bug.
    InternalError,
    /// This signal stopped the run.
    Signal(i32),
}

impl Exit {
    /// Returns the process's exit code.
    pub fn code(self) -> u8 {
        match self {
            Self::Complete => 0,
            Self::GateMissed => 1,
            Self::BadInput => 2,
            Self::CannotJudge => 3,
            Self::Incomplete => 4,
            Self::InternalError => 5,
            Self::Signal(signal) => 128 + signal as u8,
        }
    }

    /// Returns how `polymut tests` ends with this report.
    pub fn of_test_values(report: &TestValueReport) -> Self {
        if report.is_unusable {
            Self::CannotJudge
        } else if report.results.counts().of(Status::RuntimeError) > 0 {
            Self::Incomplete
        } else {
            Self::Complete
        }
    }

    /// Returns how a run with these results ends.
    pub fn of_run(results: &Results) -> Self {
        let (counts, run_scope) = (results.counts(), &results.run_scope);
        let lacks_mutants = counts.total() == counts.of(Status::Ignored) && run_scope.since.is_none();
        let has_gaps = run_scope.is_cut_short || !run_scope.gaps.is_empty() || counts.of(Status::RuntimeError) > 0;
        let mut judged = results
            .projects
            .iter()
            .filter(|project| project.mutants.iter().any(|mutant| mutant.verdict.status.is_decided()))
            .peekable();
        // Another shard may have the projects with tests.
        let has_no_test =
            run_scope.shard.is_none() && judged.peek().is_some() && judged.all(|project| project.is_untested);
        if has_no_test || results.projects.iter().any(|project| project.error.is_some()) {
            Self::CannotJudge
        } else if !results.missed_gates().is_empty() {
            Self::GateMissed
        } else if lacks_mutants || has_gaps || results.has_undecided_gate() || !results.disagreements.is_empty() {
            Self::Incomplete
        } else {
            Self::Complete
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        exit.code().into()
    }
}
