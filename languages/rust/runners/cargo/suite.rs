//! What trials need to know from the baseline.

use std::collections::HashSet;
use std::time::Duration;

use super::groups::CargoGroup;
use super::stack::DeepTests;
use crate::adapter::ProbeId;
use crate::model::{Test, TestId};

/// A workspace's tests, as the baseline found them.
pub struct CargoSuite {
    pub groups: Vec<CargoGroup>,
    /// The tests in their usual order, so those of one group are adjacent.
    pub tests: Vec<Test>,
    pub deep_tests: DeepTests,
    /// The probes that deep tests hit. Instrumented code cannot show that such a mutant survives.
    pub in_deep_tests: HashSet<ProbeId>,
    /// Whether the project's own code is optimised, which switches prevent.
    pub is_optimised: bool,
}

impl CargoSuite {
    /// Joins the results of the baseline.
    pub fn new(groups: Vec<CargoGroup>, tests: Vec<Test>, deep_tests: DeepTests, is_optimised: bool) -> Self {
        let suite = Self { groups, tests, deep_tests, in_deep_tests: HashSet::new(), is_optimised };
        let hits = |test: TestId| suite.deep_tests.hits_of(suite.tests[test].group, suite.libtest_name(test));
        Self { in_deep_tests: (0..suite.tests.len()).filter_map(hits).flatten().copied().collect(), ..suite }
    }

    /// Returns the group that holds a test.
    pub fn group_of(&self, test: TestId) -> &CargoGroup {
        &self.groups[self.tests[test].group]
    }

    /// Returns the name by which libtest runs a test, or `None` if the test is a whole group.
    pub fn libtest_name(&self, test: TestId) -> Option<&str> {
        self.tests[test].key.as_deref().filter(|_| !self.group_of(test).named_tests.is_empty())
    }

    /// Returns those of `tests` that are in the same group as `member`.
    pub fn in_group_of(&self, member: TestId, tests: &[TestId]) -> impl Iterator<Item = TestId> {
        tests.iter().copied().filter(move |&test| self.tests[test].group == self.tests[member].group)
    }

    /// Returns the time that these tests took in the baseline.
    pub fn baseline_time(&self, tests: impl Iterator<Item = TestId>) -> Duration {
        tests.map(|test| self.tests[test].duration).sum()
    }

    /// Returns whether a test needs a larger stack when it is instrumented.
    pub fn is_deep(&self, test: TestId) -> bool {
        self.deep_tests.hits_of(self.tests[test].group, self.libtest_name(test)).is_some()
    }
}
