//! The runner protocol: all that the fast engine asks of a language.
//!
//! A language traces the baseline, and runs one mutant against some tests. The engine
//! chooses the tests, owns the clocks, controls the kills and gives the verdicts.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::WorkerEnv;
use crate::model::{Mutant, Source, TestId, Trace};

pub trait Switcher {
    /// Builds once and traces the baseline. After an error, whose first line the user is told,
    /// the plain engine takes the project, and finds out whether it can be judged at all.
    ///
    /// The trace has the line coverage of `files`, which need not have mutants.
    fn prepare(
        &self,
        env: &mut WorkerEnv,
        mutants: &Arc<[Mutant]>,
        files: &[Arc<Source>],
    ) -> Result<(Trace, Box<dyn Build>)>;
}

/// What [`Switcher::prepare`] made, which all workers share.
pub trait Build: Send + Sync {
    /// A runner for one worker. The first call gets the bench that was prepared, and that
    /// sandbox stays on disk for the whole run. Every later call gets a fresh, furnished one.
    fn runner(&self, env: &mut WorkerEnv) -> Result<Box<dyn Runner>>;
}

/// Dropping a runner ends its processes.
pub trait Runner {
    /// Runs the trial's tests until the first failure. The sandbox is tidied afterwards.
    /// After a crash or a timeout the runner must be ready for the next trial, however it gets there.
    fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome;

    /// Gives up whatever earlier trials may have spoiled. Called after a control has failed.
    fn reset(&mut self) {}
}

#[derive(Clone, Copy, Debug)]
pub struct Trial<'a> {
    /// An index into the prepared mutants.
    pub mutant: usize,
    /// False in a control, which runs the original code in the way that this mutant was run.
    pub active: bool,
    /// In the order in which to run them. A runner may run more where tests cannot be parted.
    pub tests: &'a [TestId],
    pub isolation: Isolation,
    /// Whether to go on after a failure, and end in [`TrialOutcome::Failures`].
    pub runs_all: bool,
    /// For running the tests. Starting a runner or compiling is not part of it.
    pub time_limit: Duration,
    /// How much of that each second of the tests' usual time has brought. A part of them may be given less.
    pub time_factor: f64,
    /// Past this many loop turns and calls, the run is [`TrialOutcome::LoopLimitReached`].
    pub tick_limit: u64,
}

/// High, since the counter also ends a huge loop that is finite.
pub fn tick_limit(baseline: u64) -> u64 {
    baseline.saturating_mul(100).saturating_add(1_000_000)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// State that earlier trials have used will do. Asked for only as a mutant's warmth allows.
    Warm,
    /// State as at the start of the project's own test command.
    Fresh,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TrialOutcome {
    /// Every test ran, and none failed.
    Passed,
    /// Every test passed, but the mutant left state behind that a later test could trip over.
    LeftState,
    /// A test failed or took the process down with it. No test is named if the
    /// failure lay elsewhere: in an import, in collecting the tests, in an unhandled error.
    Failed(Option<TestId>),
    /// Of a trial that goes on: every test ran, and these failed.
    Failures(Vec<TestId>),
    /// The tick limit was passed.
    LoopLimitReached,
    /// The time limit was passed.
    TimedOut,
    /// The mutant, compiled only now, was refused. Holds the compiler's message.
    Unviable(String),
    /// No verdict. From warm state the engine tries a fresh one, and from there the plain
    /// engine. Holds a short reason that many mutants share, since the run counts them by it.
    Inconclusive(String),
}
