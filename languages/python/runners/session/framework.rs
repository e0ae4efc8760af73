//! What the host must know about one Python test framework.

use crate::model::RunnerName;

/// A test framework, and the guest package that adapts it to the trace server and the fork servers.
pub struct PythonFramework {
    pub name: RunnerName,
    /// The name under which the guest package is installed.
    pub package: &'static str,
    pub files: &'static [(&'static str, &'static str)],
    /// Returns the interpreter's arguments for a run of the plain engine, which the suite's own follow.
    pub plain_arguments: fn(PlainPurpose) -> Vec<&'static str>,
    /// Returns the argument that leaves out a test, by the name that the run's log gave it.
    pub argument_to_leave_out: fn(&str) -> String,
}

/// The purpose of one run of a framework's own command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PlainPurpose {
    /// It only collects the tests.
    Collect,
    /// It runs all tests, and shows why one fails.
    Baseline,
    /// It runs the tests until one fails.
    FirstFailure,
    /// It runs all tests, and only its result matters.
    AllFailures,
}
