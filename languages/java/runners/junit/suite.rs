//! What trials need to know about a traced suite: how to select each test, and what a new class loader costs.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::inspecting_tests::InspectingTests;
use super::launcher::TestJvmLauncher;
use crate::adapter::ProbeId;
use crate::model::TestId;

/// The tests of all processes, which every worker's trial runner shares.
#[derive(Default)]
pub struct JUnitSuite {
    /// The launcher of each process.
    pub launchers: Vec<TestJvmLauncher>,
    /// The tests, by their [`TestId`].
    pub tests: Vec<JUnitTest>,
    pub load_cost: ClassLoadingCost,
    /// The probes of the tests that overflow a stack of the usual size when they are instrumented.
    pub deep_probes: HashSet<ProbeId>,
    /// The tests of each process that read the project's code.
    pub inspecting: Vec<InspectingTests>,
    /// The mutants whose probes are hit while tests run, and not just inside javac.
    pub run_by_tests: HashSet<ProbeId>,
    /// The mutants that must be in the class folders themselves, since no class loader of the guest loads them.
    pub needing_files: HashSet<usize>,
    by_junit_id: HashMap<(usize, String), TestId>,
}

/// One test, as a trial selects it.
#[derive(Clone)]
pub struct JUnitTest {
    /// An index into the suite's launchers.
    pub process: usize,
    /// The class that the build tool selects. The test may be declared in a class that is nested in it.
    pub class: String,
    /// JUnit's id for the test.
    pub id: String,
    /// Whether the tests of its class share state or have an order, so that they run only all together.
    pub needs_whole_class: bool,
    /// Whether it fails in a new class loader if tests have run in the JVM before.
    pub needs_new_jvm: bool,
    pub duration: Duration,
    /// The time of all tests of its class.
    pub class_duration: Duration,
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
    pub fn new(launchers: Vec<TestJvmLauncher>, tests: Vec<JUnitTest>) -> Self {
        let by_junit_id =
            tests.iter().enumerate().map(|(index, test)| ((test.process, test.id.clone()), index)).collect();
        Self { launchers, tests, by_junit_id, ..Self::default() }
    }

    /// Returns whether a test is in a class that reads the project's code.
    pub fn inspects_code(&self, test: TestId) -> bool {
        self.inspecting[self.tests[test].process].classes.contains(&self.tests[test].class)
    }

    /// Returns whether a test fails on the instrumented code, whichever mutant is on.
    pub fn is_excused(&self, test: TestId) -> bool {
        let test = &self.tests[test];
        self.inspecting[test.process].is_excused(&test.class, &test.id)
    }

    /// Returns the test that has this JUnit id in a process. A mutant can make JUnit report ids that are unknown.
    pub fn find(&self, process: usize, junit_id: &str) -> Option<TestId> {
        self.by_junit_id.get(&(process, junit_id.to_owned())).copied()
    }
}
