//! One project's work in one pass over the mutants.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::withdrawals::Withdrawals;
use crate::adapter::{Language, ProjectTools};
use crate::engine::{FastEngine, Reliability};
use crate::model::{Engine, FallbackReason, Mutant, Project, Source, Status};
use crate::reuse::ReuseHistory;
use crate::sandbox::SandboxFiles;

/// The mutants of one project that are to be judged. Events name a mutant by its index here.
pub struct ProjectJob {
    pub project: Arc<Project>,
    pub tools: ProjectTools,
    /// The project's language, if its survivors are to get evidence.
    pub language: Option<&'static dyn Language>,
    /// The name under which the project's build results are kept between runs.
    pub cache_name: String,
    pub mutants: Arc<[Mutant]>,
    /// The files whose line coverage is measured.
    pub measured_files: Vec<Arc<Source>>,
    /// Each mutant's status before this pass. It is `Pending` unless the pass verifies earlier verdicts.
    pub earlier_statuses: Vec<Status>,
    pub reliability: Arc<Reliability>,
    /// Under a budget, each mutant's place in the order of judging, from 0 to 1.
    pub ranks: Option<Vec<f64>>,
    /// The test files that a change has touched.
    pub changed_tests: BTreeSet<String>,
    /// The mutants that are judged only if the baseline shows that a changed test reaches them.
    pub needing_changed_test: Vec<usize>,
    /// The project's code and its earlier verdicts, if the new verdicts are to get footprints.
    pub history: Option<Arc<ReuseHistory>>,
    /// The files that count as inputs only once a process opens them.
    pub unread_files: BTreeSet<String>,
    /// The files that choose the modules to test, or none if all are tested.
    pub module_files: Vec<String>,
}

/// What the workers on one job have built and found so far.
pub(super) struct JobState {
    pub fast_engine: OnceLock<FastEngine>,
    /// For each mutant, why the fast engine left it to the plain one.
    pub fallbacks: Vec<OnceLock<FallbackReason>>,
    /// For each mutant, whether its next task is its unfiltered run.
    pub is_waiting: Vec<AtomicBool>,
    /// Whether the tests have failed on an overlay, so that the project gets guarded copies.
    pub avoids_overlay: AtomicBool,
    leaves_out_modules: AtomicBool,
    /// The files of the sandbox in which the fast engine was built. Other workers read them until the job ends.
    pub first_build: Mutex<Option<SandboxFiles>>,
    pub withdrawals: Mutex<Withdrawals>,
}

impl JobState {
    /// Returns the state of a job that no worker has started.
    pub fn new(job: &ProjectJob) -> Self {
        let (fast_engine, avoids_overlay, first_build, withdrawals) = Default::default();
        let is_waiting = job.mutants.iter().map(|_| AtomicBool::new(false)).collect();
        Self {
            fast_engine,
            fallbacks: vec![OnceLock::new(); job.mutants.len()],
            is_waiting,
            avoids_overlay,
            leaves_out_modules: AtomicBool::new(!job.module_files.is_empty()),
            first_build,
            withdrawals,
        }
    }

    /// Returns whether new sandboxes test only the modules that [`ProjectJob::module_files`] choose.
    pub fn leaves_out_modules(&self) -> bool {
        self.leaves_out_modules.load(Ordering::Relaxed)
    }

    /// Makes new sandboxes test all modules.
    pub fn test_all_modules(&self) {
        self.leaves_out_modules.store(false, Ordering::Relaxed);
    }

    /// Returns the engine that judges this mutant.
    pub fn engine_for(&self, mutant: usize) -> Engine {
        let is_fast = self.fast_engine.get().is_some() && self.fallbacks[mutant].get().is_none();
        if is_fast { Engine::Fast } else { Engine::Plain }
    }
}
