//! The traced baseline: runs of a suite on instrumented code with no mutant, and what a runner reports about them.
//!
//! The engine asks for each run, and works out from the observations which tests are flaky or depend on order,
//! and which tests must judge each mutant. A tracer never repeats a run because it failed,
//! but it may do a repeated run ahead of the request.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;

use super::instrumenter::ProbeId;
use super::trial::RunnerFactory;
use super::worker_env::WorkerEnv;
use crate::model::{FallbackReason, Infection, ProcessReuse, Test};

/// How often each probe was hit. A runner that does not count reports 1.
pub type Hits = HashMap<ProbeId, u64>;

/// Returns a number for a mutant's [`SiteFindings::infection_probes`] that no real probe has.
pub fn infection_probe(mutant: usize) -> ProbeId {
    usize::MAX - mutant
}

/// Runs one suite with probes and no mutant. The engine calls its methods in the order in which they stand here.
pub trait BaselineTracer {
    /// Returns the files that hold only tests or their set-up, as [`super::TestRunner::test_files`] does.
    fn test_files(&self) -> Vec<String> {
        Vec::new()
    }

    /// Returns the suite's groups of tests, in the order in which they run.
    fn groups(&self) -> Vec<TestGroup>;

    /// Runs one group once. The engine resets the sandbox afterwards.
    /// Failing tests and crashes belong in the result. An error sends the suite to the plain engine.
    fn run(&mut self, env: &mut WorkerEnv, request: &RunRequest) -> Result<GroupRun>;

    /// Turns off the runner's optimisations that a failing test could be due to. Returns whether there were any.
    fn disable_optimisations(&mut self) -> bool {
        false
    }

    /// Ends the processes that hold old code, after the engine has changed which files are instrumented.
    fn restart(&mut self) {}

    /// Returns what all runs together have shown, once the last group has passed.
    fn findings(&mut self, env: &mut WorkerEnv) -> Result<SuiteFindings>;

    /// Returns what a trial of this test costs, where that is more than the test's own observations show.
    fn cost_of(&self, test: &Test) -> TestCost {
        TestCost { duration: test.duration, ticks: test.ticks }
    }

    /// Returns the mutants that this test can notice without running them, because it reads the compiled code.
    /// The engine gives each of them a fresh trial of such tests, and no other mutant is on in that trial.
    fn inspected_mutants(&self, _test: &Test) -> Vec<usize> {
        Vec::new()
    }

    /// Returns why the plain engine must judge the survivors, if the suite has tests that are in none of the groups.
    fn untraced_reason(&self) -> Option<FallbackReason> {
        None
    }

    /// Ends the baseline, and returns the suite's costs and the factory for its trial runners.
    fn finish(self: Box<Self>, env: &mut WorkerEnv, trace: SuiteTrace) -> Result<(SuiteCosts, Box<dyn RunnerFactory>)>;
}

/// The tests that are traced in one run, such as a pytest session, a vitest file or a Rust test program.
#[derive(Clone, Debug)]
pub struct TestGroup {
    /// The group's name in messages. It also names the group as one test, if its tests pass only together.
    pub name: String,
    /// The file that stands for the whole group, relative to the root.
    pub file: Option<String>,
    /// Groups with the same number were traced in one process, so one can hide from another what runs only once.
    pub traced_process: usize,
    /// Under the project's own command, all tests of the groups with the same number run in one process, and share
    /// its state. It is `None` if a trial of any one test already runs all that shares state with it.
    pub shared_process: Option<usize>,
    /// The modes that the runner offers for this group, besides [`RunMode::Usual`].
    pub modes: &'static [RunMode],
}

/// A way to run a group. Differences between the modes reveal the state that tests share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunMode {
    /// All tests in their own order, as the project's own command runs them.
    Usual,
    /// The tests once more, in the process of the last usual run. It directly follows that run or another repeat.
    Repeated,
    /// All tests in reverse order, from clean state.
    Reversed,
    /// Each test in a process of its own. Reach and cost are then taken from this mode, so in a usual run the
    /// runner may report the hits, time and ticks of the whole process on any one test.
    Isolated,
}

/// One run that the engine asks of a [`BaselineTracer`].
#[derive(Clone, Copy, Debug)]
pub struct RunRequest<'a> {
    /// An index into [`BaselineTracer::groups`].
    pub group: usize,
    pub mode: RunMode,
    /// Whether a usual run must start from clean state, even if reusing a process would be quicker.
    pub needs_clean_state: bool,
    /// The keys of the tests to run, or `None` for all. The runner may run and report more.
    pub only: Option<&'a BTreeSet<String>>,
}

/// The result of one run of a group.
#[derive(Clone, Debug, Default)]
pub struct GroupRun {
    /// The tests that ran, in the group's usual order whatever the mode. Skipped tests may be left out.
    pub tests: Vec<Observation>,
    /// Whether the run failed outside any test: it crashed, hung, or could not load its tests.
    pub is_broken: bool,
    /// The runner's message about the first failure, for the user.
    pub message: String,
    /// Whether the run used a process that other groups had run in, so that their state may have caused a failure.
    pub reused_process: bool,
}

/// What one test did in one run.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// The runner's own id for the test. It is unique in the group, and the same in every run.
    pub key: String,
    /// The name by which the project's own runner shows the test.
    pub name: String,
    /// The test's file, relative to the root.
    pub file: Option<String>,
    pub passed: bool,
    pub duration: Duration,
    /// The loop iterations and calls that were counted in the test.
    pub ticks: u64,
    /// The probes that the test hit, including those of any set-up that it shares with other tests.
    pub hits: Hits,
    /// The test function, if the test is one of its parametrised cases.
    pub parametrised_from: Option<String>,
    /// The names of the global variables that the test assigned to.
    pub globals_written: Vec<String>,
}

/// What a runner has observed about a suite as a whole.
#[derive(Clone, Debug, Default)]
pub struct SuiteFindings {
    pub process_reuse: ProcessReuse,
    /// The findings on each mutant, in the mutants' order.
    pub sites: Vec<SiteFindings>,
    /// The probes that were hit before the first test of a process or after the last, such as by an import.
    pub load_hits: HashSet<ProbeId>,
    /// Probes that were hit and that no observation holds. They count only for line coverage.
    pub other_hits: HashSet<ProbeId>,
    /// Those of [`Observation::globals_written`] that keep a changed value from one test to the next.
    pub changed_globals: HashSet<String>,
}

/// What a runner has observed about one mutant's code.
#[derive(Clone, Debug, Default)]
pub struct SiteFindings {
    pub infection: Infection,
    /// A test that hits none of these has seen no value that the mutant changes. It is empty if that is not known.
    pub infection_probes: Vec<ProbeId>,
    /// Whether the code uses state that outlives a test.
    pub touches_shared_state: bool,
    /// The groups that can load the code at all, or `None` for every group.
    pub visible_to: Option<Vec<usize>>,
    /// Why the runner cannot turn the mutant on wherever it runs, such as in a child process.
    pub unswitchable: Option<FallbackReason>,
}

/// What a trial of one test costs with no mutant. Time and tick limits are derived from it.
#[derive(Clone, Copy, Debug)]
pub struct TestCost {
    pub duration: Duration,
    pub ticks: u64,
}

/// The engine's conclusions about a suite, which its trial runners may use.
#[derive(Clone, Copy)]
pub struct SuiteTrace<'a> {
    /// The suite's tests. A trial names them by their index here.
    pub tests: &'a [Test],
    /// The probes in code that runs only once in a process, such as code that fills a cache.
    pub once_only: &'a HashSet<ProbeId>,
    /// Whether the tracer's processes may stay alive for the first trial runner.
    pub may_keep_processes: bool,
}

/// What a suite costs apart from its single tests.
#[derive(Clone, Copy, Debug, Default)]
pub struct SuiteCosts {
    /// The time to run all tests once from clean state, start-up included.
    pub suite_time: Duration,
    /// The time that a fresh trial may need before its first test starts.
    pub start_time: Duration,
    /// The test time for a warm trial that can kill a mutant but cannot show that it survives.
    /// The engine allows more if the fresh trial would be long. `None` sets no limit.
    pub warm_budget: Option<Duration>,
}
