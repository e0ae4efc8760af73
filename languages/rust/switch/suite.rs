//! The tests, each with the way to run it apart from the others.

use std::time::Duration;

use super::programs::Program;
use crate::system::Command;

/// Makes a program of merged doctests run just one.
const DOCTEST_NUMBER: &str = "RUSTDOC_DOCTEST_RUN_NB_TEST";
/// The user's options that still matter once the tests are named.
const KEPT_OPTIONS: &[&str] = &["--ignored", "--include-ignored"];

pub struct Suite {
    pub programs: Vec<Program>,
    /// One for each test of the trace.
    pub units: Vec<Unit>,
}

pub struct Unit {
    pub program: usize,
    pub selection: Selection,
    /// A doctest that should panic does not.
    pub exits_with_zero: bool,
    pub duration: Duration,
    pub ticks: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    Named(String),
    MergedDoctest(usize),
    Whole,
}

impl Selection {
    pub fn name(&self) -> Option<&str> {
        if let Self::Named(name) = self { Some(name) } else { None }
    }
}

/// Narrows a program's command to these tests. Only named ones can be several.
pub fn select(command: &mut Command, program: &Program, selections: &[&Selection]) {
    match selections[0] {
        Selection::Named(_) => {
            command.args(program.args.iter().filter(|option| KEPT_OPTIONS.contains(&option.as_str())));
            command.args(["--exact", "--test-threads=1"]).args(selections.iter().filter_map(|test| test.name()))
        }
        Selection::MergedDoctest(number) => command.env(DOCTEST_NUMBER, number.to_string()),
        Selection::Whole => command.args(&program.args),
    };
}
