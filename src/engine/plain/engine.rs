//! The plain engine's state in one sandbox.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::adapter::{ProjectTools, Stage, WorkerEnv};
use crate::engine::reliability::Reliability;
use crate::engine::timeouts::Timeouts;

/// What a build after one edit is taken to need at the most, beyond the time of the tests.
const GUESSED_REBUILD: Duration = Duration::from_secs(2);

/// Whether it still has to be shown that the project's tests run the sandbox's code, and not an installed copy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SandboxCheck {
    Needed,
    Done,
}

/// The plain engine for one project in one worker's sandbox. [`PlainEngine::start`] makes one.
pub struct PlainEngine {
    pub(super) tools: ProjectTools,
    pub(super) env: WorkerEnv,
    pub(super) timeouts: Timeouts,
    pub(super) reliability: Arc<Reliability>,
    /// The baseline's build time.
    pub(super) build_time: Duration,
    /// The baseline's time for all suites.
    pub(super) suite_time: Duration,
    pub(super) has_tests: bool,
    /// The files that have been restored since the last build.
    pub(super) restored: Vec<String>,
}

impl PlainEngine {
    /// Returns whether the baseline ran any test.
    pub fn has_tests(&self) -> bool {
        self.has_tests
    }

    /// Estimates the time to judge a mutant. A build after one edit is quicker than the first.
    pub fn expected_time(&self) -> Duration {
        self.suite_time + self.build_time.min(self.suite_time + GUESSED_REBUILD)
    }

    /// Returns the watched files that its builds and tests may have opened since the last call.
    pub fn take_opened_files(&mut self) -> Vec<String> {
        self.env.sandbox.take_opened_files()
    }

    /// Does `work` while these files have these contents, and then restores them.
    pub(super) fn with_files<T>(
        &mut self,
        files: Vec<(&str, Vec<u8>)>,
        work: impl FnOnce(&mut Self, Stage) -> Result<T>,
    ) -> Result<T> {
        let restored =
            std::mem::replace(&mut self.restored, files.iter().map(|(path, _)| (*path).to_owned()).collect());
        let changed: BTreeSet<&str> =
            files.iter().map(|(path, _)| *path).chain(restored.iter().map(String::as_str)).collect();
        let written = files.iter().try_for_each(|(path, text)| self.env.sandbox.write(path, text));
        let result = written.and_then(|()| work(self, Stage::Trial(&Vec::from_iter(changed))));
        files.iter().try_for_each(|(path, _)| self.env.sandbox.restore(path))?;
        result
    }

    /// Undoes what the last run of the tests wrote.
    pub(super) fn clean_up(&mut self) -> Result<()> {
        self.env.sandbox.reset()?;
        self.env.sandbox.clear_temp_dir()
    }
}
