//! The two kinds of finding, for the formats in which every finding belongs to a rule.

use crate::model::{MutantResult, Status};

/// A kind of finding, as SARIF, Sonar, GitLab and JUnit name it.
pub(super) struct FindingRule {
    pub id: &'static str,
    pub name: &'static str,
    pub advice: &'static str,
}

/// The rule for a survivor that tests reach, and that for one which they do not.
pub(super) static RULES: [FindingRule; 2] = [
    FindingRule {
        id: "survived",
        name: "The tests miss a planted fault",
        advice: "Tests run this code, and pass with the change too. Add a test that fails with it.",
    },
    FindingRule { id: "not-reached", name: "No test runs this code", advice: "Test this code, or delete it." },
];

/// Returns the rule that a survivor falls under.
pub(super) fn of(survivor: &MutantResult) -> &'static FindingRule {
    &RULES[usize::from(survivor.verdict.status == Status::NoCoverage)]
}
