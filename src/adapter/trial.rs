//! Trials: runs of some tests against one mutant. The engine chooses the tests and the limits, and gives the verdict.

use std::time::Duration;

use anyhow::Result;

use super::call_log::CallRequest;
use super::instrumenter::ProbeId;
use super::worker_env::WorkerEnv;
use crate::model::{FallbackReason, TestId};

/// Makes one suite's [`TrialRunner`] for each worker.
pub trait RunnerFactory: Send + Sync {
    /// Makes a runner in a sandbox that holds the instrumented code. The first call gets the baseline's sandbox.
    fn start(&self, env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>>;

    /// Returns whether its runners can turn this mutant on together with others, as [`Trial::combined`] asks.
    fn can_combine(&self, _mutant: usize) -> bool {
        false
    }

    /// Returns whether its runners can record calls with this mutant on, as [`Trial::calls`] asks.
    fn can_record_calls(&self, _mutant: usize) -> bool {
        false
    }
}

/// Runs one suite's trials in one sandbox. Dropping it ends its processes.
pub trait TrialRunner {
    /// Runs a trial once, and reports what happened. The engine resets the sandbox afterwards.
    /// After a crash or a timeout the runner must still be ready for the next trial.
    fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome;

    /// Returns the function probes that the last trial of a mutant has hit, or `None` if it may have run code unseen.
    /// It may return more, and may leave out the functions that hold the trial's mutants.
    fn entered_functions(&self) -> Option<Vec<ProbeId>> {
        None
    }

    /// Returns those of [`Self::entered_functions`] that a group of tests has hit with the mutant and not in the baseline.
    /// Only a runner whose groups share nothing may answer.
    fn functions_off_baseline(&self) -> Option<Vec<ProbeId>> {
        None
    }

    /// Discards the processes that earlier trials may have spoiled. It is called after a control has failed.
    fn reset(&mut self) {}

    /// Identifies the state in which such a trial starts, if that is exactly the same each time, as it is for forks
    /// of one process. Tests that have passed from that state before then need a short control or none,
    /// and a timeout from it counts even in a warm trial.
    fn start_point(&self, _mutant: usize, _isolation: StartState) -> Option<StartPoint> {
        None
    }
}

/// A runner's own number for a state from which it can start trials again and again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StartPoint(pub usize);

/// One run of some tests that the engine asks of a [`TrialRunner`].
#[derive(Clone, Copy, Debug)]
pub struct Trial<'a> {
    pub code: TrialCode,
    /// More mutants that are turned on beside that of `code`. Such a trial is fresh and unfiltered. No test reaches
    /// two of its mutants, no two are in one function, and none runs at load time.
    pub combined: &'a [usize],
    /// The tests, in the order in which to run them. A runner may run more where it cannot run one alone.
    pub tests: &'a [TestId],
    /// The tests whose failure does not count, in case the runner runs them too.
    pub ignored: &'a [TestId],
    /// In the control of a kill, the killer. A runner that runs more than it was asked to may stop after it.
    pub last: Option<TestId>,
    pub start_state: StartState,
    /// Whether the trial is fresh, and holds all steady tests of their processes in the usual order. It must then run
    /// as the project's own command does: with no filter, with state and files kept from test to test, and with the
    /// checks that the tool makes only on a whole run.
    pub is_unfiltered: bool,
    /// Whether to go on after a failure, and end with [`TrialOutcome::Failures`].
    pub runs_all: bool,
    /// The time limit for the tests, to be counted by a [`crate::system::Deadline`].
    /// Starting a process and compiling do not count.
    pub time_limit: Duration,
    /// The multiplier that was applied to the tests' baseline duration to get the time limit.
    pub time_factor: f64,
    /// The time that was then added. A runner that splits the trial may limit each part by the same rule.
    pub time_grace: Duration,
    /// The number of loop iterations and calls after which a guest should start to watch its own CPU time, so that it
    /// can end a trial at its time limit without losing its process. The count alone must never end a trial.
    pub tick_limit: u64,
    /// Set if the trial is to record calls. It then gives no verdict, and its tests are all of one group.
    pub calls: Option<&'a CallRequest>,
}

/// The code that a trial runs. A mutant is an index into the instrumented mutants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrialCode {
    /// The code with this mutant turned on.
    Mutant(usize),
    /// The original code, run in exactly the way in which this mutant is.
    Control(usize),
    /// The original code, run in the cheapest way that gives the isolation.
    Original,
}

impl TrialCode {
    /// Returns the mutant that is turned on.
    pub fn active_mutant(self) -> Option<usize> {
        if let Self::Mutant(mutant) = self { Some(mutant) } else { None }
    }

    /// Returns the mutant that the trial is about, whether or not it is turned on.
    pub fn mutant(self) -> Option<usize> {
        match self {
            Self::Mutant(mutant) | Self::Control(mutant) => Some(mutant),
            Self::Original => None,
        }
    }
}

/// Returns the tick limit for tests that used this many ticks in the baseline. No load on the machine can explain more.
pub fn tick_limit(baseline: u64) -> u64 {
    baseline.saturating_mul(100).saturating_add(1_000_000)
}

/// The state from which a trial starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartState {
    /// A process that earlier trials have used will do.
    Warm,
    /// The state must be as at the start of the project's own test command.
    Fresh,
}

/// What a runner saw in one trial.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TrialOutcome {
    /// Every test ran, and none failed.
    Passed,
    /// Every test passed, but the mutant left state behind that could make a later test fail.
    LeftState,
    /// This test failed or crashed its process. It is `None` for a failure elsewhere, such as in an import.
    Failed(Option<TestId>),
    /// The group of this test failed outside its tests, such as through an unhandled error.
    GroupFailed(TestId),
    /// In a trial that runs all tests: every test ran, and these failed.
    Failures(Vec<TestId>),
    /// Both the tick limit and the time limit were exceeded. Unlike [`Self::TimedOut`], this needs no control.
    LoopLimitReached,
    /// The time limit was exceeded.
    TimedOut,
    /// The mutant had to be compiled for this trial, and did not compile. Holds the compiler's message.
    CompileError(String),
    /// What happened may be due to earlier trials in a reused process. The runner has discarded that process,
    /// so the same trial would get further.
    Contaminated,
    /// The runner cannot say whether the tests passed.
    Inconclusive(FallbackReason),
}

impl TrialOutcome {
    /// Returns whether every test of the trial passed.
    pub fn has_passed(&self) -> bool {
        matches!(self, Self::Passed | Self::LeftState)
    }
}
