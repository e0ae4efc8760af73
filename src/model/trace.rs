//! What the traced baseline shows: the tests, and how each mutant can be judged.

use std::time::Duration;

use super::Coverage;

/// An index into [`Trace::tests`].
pub type TestId = usize;

#[derive(Debug, Default)]
pub struct Trace {
    /// Every test that ran, in the suite's own order.
    pub tests: Vec<Test>,
    /// One for each mutant, in the mutants' order.
    pub routes: Vec<Route>,
    pub coverage: Coverage,
    /// What it costs to run all tests once from clean state, start-up included.
    pub suite_time: Duration,
    /// What a fresh trial may cost before its first test starts.
    pub start_time: Duration,
    /// How much test time a warm try that gives only kills is worth at the least. `None` runs every test that may.
    pub warm_budget: Option<Duration>,
}

#[derive(Clone, Debug, Default)]
pub struct Test {
    /// As the project's runner shows it.
    pub name: String,
    /// Relative to the root.
    pub file: Option<String>,
    /// What it costs to run this test, with whatever must run with it.
    pub duration: Duration,
    /// The loop turns and calls that were counted in it, and in whatever must run with it.
    pub ticks: u64,
    /// It passes only after other tests, or only once in a process, so it is no quick first try.
    pub needs_order: bool,
    /// It both passed and failed with no mutant, so it kills nothing.
    pub flaky: bool,
}

#[derive(Clone, Debug)]
pub enum Route {
    /// The fast engine can judge it.
    Fast(Reach),
    /// Only the plain engine can. Holds a short reason that many mutants share, since the run counts them by it.
    Plain(String),
    /// This edit alone does not compile. Holds the compiler's message.
    Unviable(String),
    /// It is not part of the program under test. Holds the reason.
    Ignored(String),
}

#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// The tests that run the mutated code, or rest on a run of it.
    pub tests: Vec<TestId>,
    /// Where no test is known to rest on it, those that are worth trying first. The user is not told of them.
    pub guesses: Vec<TestId>,
    /// Set where reach for each test lies. Then these tests, in this order and from
    /// clean state, must pass before the mutant is a survivor.
    pub required_tests: Option<Vec<TestId>>,
    pub isolation: RequiredIsolation,
    pub infection: Infection,
}

impl Reach {
    /// Whether any test could notice the mutant.
    pub fn is_reached(&self) -> bool {
        !self.tests.is_empty() || self.required_tests.is_some()
    }
}

/// What a process that has already run other trials can say about a mutant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RequiredIsolation {
    #[default]
    Fresh,
    FreshToSurvive,
    /// The runner resets all state that matters, so its survivors are true too.
    Warm,
}

/// Whether the mutant's value ever differed from the original's in the baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Infection {
    /// It differed, or no probe could tell.
    #[default]
    Possible,
    /// It never did. Holds the operands of a comparison, where they were numbers.
    Never(Option<Operands>),
}

/// The least and the greatest value seen on each side of a comparison.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operands {
    pub left: (f64, f64),
    pub right: (f64, f64),
}

impl Operands {
    pub fn joined(self, other: Self) -> Self {
        let widen = |one: (f64, f64), other: (f64, f64)| (one.0.min(other.0), one.1.max(other.1));
        Self { left: widen(self.left, other.left), right: widen(self.right, other.right) }
    }
}

/// In the order in which every guest sends them.
impl From<[f64; 4]> for Operands {
    fn from([least_left, greatest_left, least_right, greatest_right]: [f64; 4]) -> Self {
        Self { left: (least_left, greatest_left), right: (least_right, greatest_right) }
    }
}
