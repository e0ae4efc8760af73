//! The two kinds of finding, for the tools that want each finding to have a rule.

use crate::model::{MutantResult, Status};

pub(super) struct Rule {
    pub id: &'static str,
    pub name: &'static str,
    pub advice: &'static str,
}

pub(super) static RULES: [Rule; 2] = [
    Rule {
        id: "survived",
        name: "The tests miss a planted fault",
        advice: "Tests run this code, and pass with the change too. Add a test that fails with it.",
    },
    Rule { id: "not-reached", name: "No test runs this code", advice: "Test this code, or delete it." },
];

pub(super) fn of(survivor: &MutantResult) -> &'static Rule {
    &RULES[usize::from(survivor.verdict.status == Status::NoCoverage)]
}
