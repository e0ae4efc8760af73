//! Keeps one worker's test JVMs between trials, and gives a trial only a JVM whose state it may see.

use anyhow::Result;

use super::launcher::{JvmTuning, TestJvmLauncher};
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
    process: usize,
    tuning: JvmTuning,
    /// How many fresh class loaders it has made.
    loaders: usize,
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
        let fits = |idle: &PooledJvm| {
            let is_clean_enough = need == JvmNeed::WarmLoader || need == JvmNeed::FreshLoader && !idle.keeps_state;
            (idle.process, idle.tuning) == (process, tuning) && is_clean_enough
        };
        // A warm trial leaves the clean JVMs to the others if it can.
        let best = (0..self.0.len()).filter(|&it| fits(&self.0[it])).max_by_key(|&it| self.0[it].keeps_state);
        let mut taken = match best {
            Some(place) => PooledJvm { is_new: false, ..self.0.remove(place) },
            None => {
                self.0.drain(..self.0.len().saturating_sub(MAX_JVMS - 1));
                let jvm = launcher.start(env, tuning)?;
                PooledJvm { jvm, is_new: true, keeps_state: false, process, tuning, loaders: 0 }
            }
        };
        taken.loaders += usize::from(need != JvmNeed::WarmLoader);
        Ok(taken)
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
