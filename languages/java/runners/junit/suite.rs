//! What trials need to know about a traced suite: how to select each test, and what a new class loader costs.

use std::collections::HashMap;
use std::time::Duration;

use super::launcher::TestJvmLauncher;
use super::protocol::JUnitSelector;
use crate::adapter::tick_limit;
use crate::model::TestId;

/// With only the whole trial's tick limit, one long test would let every short one loop for minutes. So each test has
/// a limit of its own too, with this many ticks to spare for a loop that is long but finite.
const SPARE_TICKS: u64 = 10_000_000;

/// The tests of all modules, which every worker's trial runner shares.
pub struct JUnitSuite {
    /// The launcher of each module.
    pub launchers: Vec<TestJvmLauncher>,
    /// The tests, by their [`TestId`].
    pub tests: Vec<JUnitTest>,
    pub load_cost: ClassLoadingCost,
    by_junit_id: HashMap<(usize, String), TestId>,
}

/// One test, as a trial selects it.
#[derive(Clone)]
pub struct JUnitTest {
    /// An index into the suite's launchers.
    pub module: usize,
    /// The class that the build tool selects. The test may be declared in a class that is nested in it.
    pub class: String,
    /// JUnit's id for the test.
    pub id: String,
    /// Whether the tests of its class share state or have an order, so that they run only all together.
    pub needs_whole_class: bool,
    pub duration: Duration,
    /// The loop iterations and calls of the test, or of its whole class if it needs that.
    pub ticks: u64,
}

/// The most that loading and initialising classes can add to a run in a new class loader.
#[derive(Clone, Copy, Default)]
pub struct ClassLoadingCost {
    pub time: Duration,
    pub ticks: u64,
}

impl std::iter::Sum for ClassLoadingCost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |sum, cost| Self { time: sum.time + cost.time, ticks: sum.ticks + cost.ticks })
    }
}

impl JUnitSuite {
    /// Indexes the tests of a suite.
    pub fn new(launchers: Vec<TestJvmLauncher>, tests: Vec<JUnitTest>, load_cost: ClassLoadingCost) -> Self {
        let by_junit_id =
            tests.iter().enumerate().map(|(index, test)| ((test.module, test.id.clone()), index)).collect();
        Self { launchers, tests, load_cost, by_junit_id }
    }

    /// Returns the test that has this JUnit id in a module. A mutant can make JUnit report ids that are unknown.
    pub fn find(&self, module: usize, junit_id: &str) -> Option<TestId> {
        self.by_junit_id.get(&(module, junit_id.to_owned())).copied()
    }

    /// Returns the selector that runs a test, with whatever must run with it.
    pub fn selector(&self, test: TestId) -> JUnitSelector<'_> {
        let test = &self.tests[test];
        let tick_limit = tick_limit(test.ticks.saturating_add(self.load_cost.ticks)).saturating_add(SPARE_TICKS);
        JUnitSelector { class: &test.class, id: (!test.needs_whole_class).then_some(&test.id), tick_limit }
    }
}
