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
    /// Whether the project's own code is optimised, which switches prevent.
    pub is_optimised: bool,
}

impl CargoSuite {
    /// Returns the group that holds a test.
    pub fn group_of(&self, test: TestId) -> &CargoGroup {
        &self.groups[self.tests[test].group]
    }

    /// Returns the name by which libtest runs a test, or `None` if the test is a whole group.
    pub fn libtest_name(&self, test: TestId) -> Option<&str> {
        self.tests[test].key.as_deref().filter(|_| !self.group_of(test).named_tests.is_empty())
    }

    /// Returns the time that these tests took in the baseline.
    pub fn baseline_time(&self, tests: &[TestId]) -> Duration {
        tests.iter().map(|&test| self.tests[test].duration).sum()
    }

    /// Returns whether a test needs a larger stack when it is instrumented.
    pub fn is_deep(&self, test: TestId) -> bool {
        self.deep_tests.hits_of(self.tests[test].group, self.libtest_name(test)).is_some()
    }

    /// Returns the probes that any such test hits.
    pub fn probes_of_deep_tests(&self) -> HashSet<ProbeId> {
        let hits = |test: TestId| self.deep_tests.hits_of(self.tests[test].group, self.libtest_name(test));
        (0..self.tests.len()).filter_map(hits).flatten().copied().collect()
    }
}
