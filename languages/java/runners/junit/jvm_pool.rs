//! Keeps one worker's test JVMs between trials, and gives a trial only a JVM whose state it may see.

use anyhow::Result;

use super::launcher::{JvmTuning, TestJvmLauncher};
use super::protocol::JUnitRun;
use crate::adapter::WorkerEnv;
use crate::java::instrument::GuestJvm;

/// How many idle JVMs a worker keeps.
const MAX_JVMS: usize = 4;
/// A JVM is replaced after this many class loaders, since libraries leak a little memory with each.
const MAX_LOADERS: usize = 400;

/// How little a JVM may have been used before a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JvmNeed {
    /// The trial runs in the class loader that warm trials share.
    WarmLoader,
    /// The trial gets a new class loader, and the JDK's registries must be untouched.
    FreshLoader,
    /// The same, and earlier trials must have left no state that could make up for a mutant.
    CleanJvm,
    /// No test may have run in the JVM.
    NewJvm,
}

/// A running JVM for the tests of one launcher.
pub struct PooledJvm {
    pub jvm: GuestJvm,
    /// Whether it has been started for the present trial.
    pub is_new: bool,
    /// Whether tests have left state in it that a new class loader would still see.
    pub keeps_state: bool,
    /// Whether tests may have left other state in it, which no check would see.
    pub may_keep_state: bool,
    process: usize,
    tuning: JvmTuning,
    /// How many fresh class loaders it has made.
    loaders: usize,
}

impl PooledJvm {
    /// Notes what a run has left in the JVM.
    pub fn record(&mut self, run: &JUnitRun) {
        self.keeps_state |= run.changed_registries;
        if let Some(holder) = run.unwatched_state.as_ref().filter(|_| !self.may_keep_state) {
            tracing::debug!(holder, "a JVM may keep state, so it can show no further survivor");
            self.may_keep_state = true;
        }
    }

    fn meets(&self, need: JvmNeed) -> bool {
        match need {
            JvmNeed::WarmLoader => true,
            JvmNeed::FreshLoader => !self.keeps_state,
            JvmNeed::CleanJvm => !self.keeps_state && !self.may_keep_state,
            JvmNeed::NewJvm => false,
        }
    }
}

/// The idle JVMs. The most recently used is last.
#[derive(Default)]
pub struct JvmPool(Vec<PooledJvm>);

impl JvmPool {
    /// Takes a fitting JVM for the launcher with the index `process` out of the pool, or starts one.
    pub fn take(
        &mut self,
        env: &WorkerEnv,
        (process, launcher): (usize, &TestJvmLauncher),
        tuning: JvmTuning,
        need: JvmNeed,
    ) -> Result<PooledJvm> {
        let mut taken = match self.find(process, tuning, need) {
            Some(place) => PooledJvm { is_new: false, ..self.0.remove(place) },
            None => {
                self.0.drain(..self.0.len().saturating_sub(MAX_JVMS - 1));
                let jvm = launcher.start(env, tuning)?;
                PooledJvm { jvm, is_new: true, keeps_state: false, may_keep_state: false, process, tuning, loaders: 0 }
            }
        };
        taken.loaders += usize::from(need != JvmNeed::WarmLoader);
        Ok(taken)
    }

    /// Returns whether [`Self::take`] would start no JVM.
    pub fn has(&self, process: usize, tuning: JvmTuning, need: JvmNeed) -> bool {
        self.find(process, tuning, need).is_some()
    }

    /// Returns the place of the least clean JVM that fits, which leaves the cleaner ones to the trials that need them.
    fn find(&self, process: usize, tuning: JvmTuning, need: JvmNeed) -> Option<usize> {
        let fits =
            |(_, idle): &(usize, &PooledJvm)| (idle.process, idle.tuning) == (process, tuning) && idle.meets(need);
        let best = self.0.iter().enumerate().filter(fits).max_by_key(|(_, it)| (it.keeps_state, it.may_keep_state));
        best.map(|(place, _)| place)
    }

    /// Keeps a JVM for later trials, unless it holds state that belongs to a class loader which is gone.
    pub fn put_back(&mut self, jvm: PooledJvm, keeps_its_loader: bool) {
        if (keeps_its_loader || !jvm.keeps_state) && jvm.loaders < MAX_LOADERS {
            self.0.push(jvm);
        }
    }

    /// Ends all idle JVMs.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}
