//! Keeps the cost of switches from turning a slow mutant into a timeout.
//!
//! Switches make a tight loop about ten times slower, and optimised code far more. So a trial that is slow on
//! instrumented code is repeated on a build of that mutant alone. Where such a build takes longer than the switches
//! can waste, the trial gets that much more time instead.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::adapter::WorkerEnv;
use crate::rust::instrument::{RustCode, WorkerBuild};

/// The share of the grace after which a trial on instrumented code counts as slow.
pub const FIRST_GRACE_SHARE: f64 = 0.25;
/// How many times slower switches are taken to make unoptimised code at the most.
pub const MAX_SLOWDOWN: f64 = 16.0;
/// How many times quicker than the instrumented build a build after one edit is guessed to be.
const GUESSED_SPEED_UP: u32 = 8;

/// One worker's builds of single mutants.
pub struct UnswitchedBuilds {
    last: Option<(usize, WorkerBuild)>,
    expected_time: Duration,
}

impl UnswitchedBuilds {
    /// Starts with no build.
    pub fn new(code: &RustCode) -> Self {
        Self { last: None, expected_time: code.build_time / GUESSED_SPEED_UP }
    }

    /// Returns the build of this mutant, if it was the last to be built.
    pub fn of(&self, mutant: usize) -> Option<&WorkerBuild> {
        self.last.as_ref().filter(|(built, _)| *built == mutant).map(|(_, build)| build)
    }

    /// Returns whether a build is likely to be quicker than waiting for instrumented code with this grace.
    pub fn saves_time(&self, grace: Duration) -> bool {
        self.expected_time < grace.mul_f64(MAX_SLOWDOWN)
    }

    /// Builds a mutant, in place of the last one.
    pub fn build(&mut self, env: &mut WorkerEnv, code: &RustCode, mutant: usize) -> Result<()> {
        let (began, is_rebuild) = (Instant::now(), self.last.take().is_some());
        self.last = Some((mutant, code.build_unswitched(env, mutant)?));
        if is_rebuild {
            self.expected_time = began.elapsed();
        }
        Ok(())
    }
}
