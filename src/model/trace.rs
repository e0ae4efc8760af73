//! The engine's analysis of the traced baseline: the tests, and how each mutant can be judged.

use std::ops::Range;
use std::time::Duration;

use super::coverage::Coverage;
use super::names::FallbackReason;
use super::omission::Omission;

/// The index of a test in [`Trace::tests`]. Between the engine and a suite's runner, it is the index in that suite.
pub type TestId = usize;

/// All that the fast engine knows about a project after its baseline.
#[derive(Debug, Default)]
pub struct Trace {
    /// Every test that ran, suite by suite and in each suite's own order.
    pub tests: Vec<Test>,
    pub suites: Vec<TracedSuite>,
    /// The route of each mutant, in the mutants' order.
    pub routes: Vec<Route>,
    pub coverage: Coverage,
    /// The tests that only the plain engine can run, if there are any.
    pub untraced: Option<UntracedTests>,
    /// The time to run all tests once from clean state, start-up included.
    pub suite_time: Duration,
    /// The time that a fresh trial may need before its first test starts.
    pub start_time: Duration,
    /// The test time for a warm trial that can kill a mutant but cannot show that it survives.
    /// The engine allows more if the fresh trial would be long. `None` sets no limit.
    pub warm_budget: Option<Duration>,
}

impl Trace {
    /// Returns the suite that holds a test.
    pub fn suite_of(&self, test: TestId) -> &TracedSuite {
        &self.suites[self.suites.partition_point(|suite| suite.tests.end <= test)]
    }

    /// Returns a value that is equal for exactly the tests of one group.
    pub fn group_of(&self, test: TestId) -> (TestId, usize) {
        (self.suite_of(test).tests.start, self.tests[test].group)
    }

    /// Returns a value that is equal for exactly the tests that share a process, or `None` if the test shares none.
    pub fn process_of(&self, test: TestId) -> Option<(TestId, usize)> {
        self.tests[test].process.map(|process| (self.suite_of(test).tests.start, process))
    }
}

/// Tests that only the plain engine can run, so that it must judge each mutant which the others do not kill.
#[derive(Clone, Debug)]
pub struct UntracedTests {
    pub reason: FallbackReason,
    /// Those of them that are in [`Trace::tests`], where they count as flaky.
    pub set_aside: Vec<TestId>,
    /// Whether a whole suite is among them.
    pub has_whole_suite: bool,
}

impl UntracedTests {
    /// Starts the record with the reason for the first such test.
    pub fn new(reason: FallbackReason) -> Self {
        Self { reason, set_aside: Vec::new(), has_whole_suite: false }
    }
}

/// One suite's part of a [`Trace`].
#[derive(Clone, Debug)]
pub struct TracedSuite {
    pub tests: Range<TestId>,
    pub process_reuse: ProcessReuse,
}

/// How a runner makes a warm trial cheaper than a fresh one. It decides what a warm trial can prove.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ProcessReuse {
    /// It does not: every trial starts a new process.
    #[default]
    None,
    /// It starts a new process, but loads only the tests that are asked for.
    LoadsFewerTests,
    /// It reuses a process with its loaded code and state.
    KeepsState,
    /// It reuses a process, and forks a clean one by itself where a mutant needs that.
    Forks,
    /// It reuses a process, but loads the project's code anew for each group of tests, as the project's own command
    /// does. So no group depends on another.
    ReloadsCode,
}

/// One test, as all baseline runs together show it.
#[derive(Clone, Debug, Default)]
pub struct Test {
    /// The name by which the project's own runner shows the test.
    pub name: String,
    /// The test's file, relative to the root.
    pub file: Option<String>,
    /// The index of the test's group in its suite.
    pub group: usize,
    /// The number, within its suite, of the process that the test shares with others under the project's own command.
    pub process: Option<usize>,
    /// The runner's own id for the test. It is `None` if the test stands for a whole group that cannot be split.
    pub key: Option<String>,
    /// The time to run the test, with whatever must run with it.
    pub duration: Duration,
    /// The time of the test alone, in its quickest run. Where a runner times only files, it is an even share of that.
    pub own_duration: Duration,
    /// The loop iterations and calls that were counted in the test, and in whatever must run with it.
    pub ticks: u64,
    /// Whether the test passes only after other tests or only once in a process.
    pub needs_order: bool,
    /// Whether a test that needs order can still be tried alone, if that is known. It may only have to come before
    /// a test that disturbs it.
    pub passes_alone: Option<bool>,
    /// Whether the test has both passed and failed with no mutant. Such a test kills nothing.
    pub flaky: bool,
}

/// How one mutant gets its verdict.
#[derive(Clone, Debug)]
pub enum Route {
    /// The fast engine judges the mutant.
    Fast(Reach),
    /// The plain engine judges the mutant.
    Plain(FallbackReason),
    /// The mutant does not compile. Holds the compiler's message.
    CompileError(String),
    /// The mutant is not part of the program under test.
    Ignored(Omission),
}

/// Which tests can kill a mutant, and how they must be run.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// The tests that run the mutated code, or use a result of it.
    pub tests: Vec<TestId>,
    /// Those of them that did not run it in the suite's usual order.
    pub tests_out_of_order: Vec<TestId>,
    /// Those of them in which the mutant would have given the original's value each time.
    pub uninfected_tests: Vec<TestId>,
    /// The tests to try first if no test is known to reach the mutant. Reports do not name them.
    pub guesses: Vec<TestId>,
    /// Set if shared state lets the mutant affect tests that do not reach it. These tests must then pass, in this
    /// order and from clean state, before the mutant counts as a survivor.
    pub required_tests: Option<Vec<TestId>>,
    /// Whether those are required only because a test that does not reach the mutant needs earlier ones.
    pub is_order_incidental: bool,
    /// The tests that read the mutant's compiled code. They must pass too, but do not make it count as reached.
    pub inspecting_tests: Vec<TestId>,
    pub start_state: RequiredStartState,
    /// Whether the mutated code is known to use state that outlives a test.
    pub uses_shared_state: bool,
    pub infection: Infection,
}

impl Reach {
    /// Returns whether the tests before this one may undo its kill of the mutant.
    pub fn may_depend_on_order(&self, killer: TestId) -> bool {
        self.uses_shared_state || self.tests_out_of_order.contains(&killer)
    }

    /// Returns whether this test may see a value that the mutant changes.
    pub fn may_infect(&self, test: TestId) -> bool {
        self.uninfected_tests.binary_search(&test).is_err()
    }

    /// Returns whether any test could notice the mutant.
    pub fn is_reached(&self) -> bool {
        !self.tests.is_empty() || self.required_tests.is_some()
    }
}

/// How clean the state must be for a trial of a mutant to count, from the strictest to the loosest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum RequiredStartState {
    /// Every trial must be fresh.
    #[default]
    Fresh,
    /// A warm trial can kill the mutant, but only a fresh one can show that it survives.
    FreshToSurvive,
    /// A warm trial can give any verdict, since the runner resets all state that matters.
    Warm,
}

/// Whether the mutant's value ever differed from the original's in the baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Infection {
    /// The values differed, or no probe could tell.
    #[default]
    Possible,
    /// The values never differed. Holds the operands of a comparison, where they were numbers.
    Never(Option<Operands>),
}

impl Infection {
    /// Combines what two sets of runs have seen of one mutant.
    pub fn joined(self, other: Self) -> Self {
        match (self, other) {
            (Self::Never(one), Self::Never(other)) => Self::Never(one.zip(other).map(|(one, other)| one.joined(other))),
            _ => Self::Possible,
        }
    }
}

/// The least and the greatest value seen on each side of a comparison.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operands {
    pub left: (f64, f64),
    pub right: (f64, f64),
}

impl Operands {
    /// Returns the ranges that cover both.
    pub fn joined(self, other: Self) -> Self {
        let widen = |one: (f64, f64), other: (f64, f64)| (one.0.min(other.0), one.1.max(other.1));
        Self { left: widen(self.left, other.left), right: widen(self.right, other.right) }
    }
}

/// Reads the four bounds in the order in which every guest sends them.
impl From<[f64; 4]> for Operands {
    fn from([least_left, greatest_left, least_right, greatest_right]: [f64; 4]) -> Self {
        Self { left: (least_left, greatest_left), right: (least_right, greatest_right) }
    }
}
