//! Keeps the cost of switches from turning a slow mutant into a timeout, or a deep one into a crash.
//!
//! Switches make a tight loop about ten times slower, and optimised code far more. So a trial that is slow on
//! instrumented code, or overflows its stack, is repeated on a build of that mutant alone. Where such a build takes
//! longer than the switches can waste, a slow trial gets that much more time instead.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::adapter::{Trial, TrialOutcome, WorkerEnv};
use crate::rust::instrument::{BuiltJob, RustCode, WorkerBuild};

/// The reason for a trial after which [`crate::rust::instrument::SharedMemory::flags`] has an unfinished constant.
pub const UNFINISHED_CONSTANT: &str = "it keeps a constant from being evaluated, so it may not compile";
/// The reason for a trial that may have overflowed its stack only because of the switches.
pub const LARGER_FRAMES: &str = "its tests overflow the stack of instrumented code, whose frames are larger";
/// The share of the grace after which a trial on instrumented code counts as slow.
pub const FIRST_GRACE_SHARE: f64 = 0.25;
/// How many times slower switches are taken to make unoptimised code at the most.
pub const MAX_SLOWDOWN: f64 = 16.0;
/// How many times quicker than the instrumented build a build after one edit is guessed to be.
const GUESSED_SPEED_UP: u32 = 8;

/// One worker's builds of single mutants, for one suite.
pub struct UnswitchedBuilds {
    code: Arc<RustCode>,
    jobs: Vec<Arc<BuiltJob>>,
    last: Option<(usize, Vec<WorkerBuild>)>,
    expected_time: Duration,
    /// Whether the probes have seen how the last trial came to its outcome.
    pub was_probed: bool,
}

/// One attempt at a trial.
pub struct TrialAttempt<'a> {
    /// The multiple of the trial's grace that instrumented code gets.
    pub grace_scale: f64,
    /// Each job's build of the mutant without switches, if they have been made.
    pub builds: &'a [WorkerBuild],
    /// Whether the attempt has timed out in a loop that is proved endless. More time would not change that.
    /// The proof does not show that the mutant is the cause, so the timeout still needs its control.
    pub is_endless: Cell<bool>,
}

impl<'a> TrialAttempt<'a> {
    /// Makes an attempt that has not yet run.
    pub fn new(grace_scale: f64, builds: &'a [WorkerBuild]) -> Self {
        Self { grace_scale, builds, is_endless: Cell::new(false) }
    }
}

impl UnswitchedBuilds {
    /// Starts with no build of these jobs.
    pub fn new(code: Arc<RustCode>, jobs: Vec<Arc<BuiltJob>>) -> Self {
        let expected_time = jobs.iter().map(|built| built.build_time).sum::<Duration>() / GUESSED_SPEED_UP;
        Self { code, jobs, last: None, expected_time, was_probed: true }
    }

    /// Runs a trial by `attempt`, and again if it is slow. `can_use_build` says whether a build without switches would
    /// be of use to any of the trial's tests.
    pub fn run(
        &mut self,
        env: &mut WorkerEnv,
        trial: &Trial,
        can_use_build: bool,
        mut attempt: impl FnMut(&mut WorkerEnv, &TrialAttempt) -> Result<TrialOutcome>,
    ) -> Result<TrialOutcome> {
        self.was_probed = true;
        let Some(mutant) = trial.code.active_mutant().filter(|_| trial.combined.is_empty()) else {
            return attempt(env, &TrialAttempt::new(1.0, &[]));
        };
        let mut has_timed_out = false;
        if self.of(mutant).is_empty() {
            let first = TrialAttempt::new(FIRST_GRACE_SHARE, &[]);
            let outcome = attempt(env, &first)?;
            let has_overflowed = can_use_build && outcome == TrialOutcome::Inconclusive(LARGER_FRAMES.into());
            has_timed_out = outcome == TrialOutcome::TimedOut && !first.is_endless.get();
            if !has_timed_out && !has_overflowed {
                return Ok(outcome);
            }
            env.sandbox.reset()?;
            let saves_time = self.expected_time < trial.time_grace.mul_f64(MAX_SLOWDOWN);
            if can_use_build
                && (has_overflowed || saves_time || self.jobs.iter().any(|built| self.code.is_optimised(built)))
            {
                self.build(env, mutant)?;
            }
        }
        let outcome = attempt(env, &TrialAttempt::new(MAX_SLOWDOWN, self.of(mutant)))?;
        self.was_probed = self.of(mutant).is_empty() || has_timed_out && outcome == TrialOutcome::TimedOut;
        Ok(outcome)
    }

    /// Returns the builds of this mutant, if it was the last to be built.
    fn of(&self, mutant: usize) -> &[WorkerBuild] {
        self.last.as_ref().filter(|(built, _)| *built == mutant).map_or(&[], |(_, builds)| builds)
    }

    /// Builds a mutant, in place of the last one.
    fn build(&mut self, env: &mut WorkerEnv, index: usize) -> Result<()> {
        let (began, is_rebuild, mutant) = (Instant::now(), self.last.take().is_some(), &self.code.mutants[index]);
        let files = [(mutant.source.path.clone(), mutant.mutated_file())];
        let builds = self.jobs.iter().map(|built| self.code.build_unswitched(env, &built.job, &files));
        self.last = Some((index, builds.collect::<Result<_>>()?));
        if is_rebuild {
            self.expected_time = began.elapsed();
        }
        Ok(())
    }
}
