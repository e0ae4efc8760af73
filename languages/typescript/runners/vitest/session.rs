//! One suite's vitest processes in one sandbox. They start when needed, and are replaced when they cannot be reused.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use tempfile::TempDir;

use super::driver::{VitestDriver, baseline_flag};
use super::protocol::{VitestFile, VitestListing, VitestProcess, VitestRequest, VitestResponse};
use crate::adapter::WorkerEnv;
use crate::system::ChannelError;
use crate::typescript::instrument::{EffectId, ProbeLog};
use crate::typescript::runners::node::NodeSuite;

/// Runs the test files of one suite. Dropping it ends its processes.
pub(super) struct VitestSession {
    pub suite: NodeSuite,
    driver: Option<VitestDriver>,
    /// Holds vitest's temporary files, which a killed driver leaves behind.
    folder: TempDir,
    /// The file in which processes other than workers note the probes that they hit.
    probe_log: Option<PathBuf>,
}

impl VitestSession {
    /// Makes a session that has no processes yet.
    pub fn new(env: &WorkerEnv, suite: &NodeSuite) -> Result<Self> {
        let folder = TempDir::with_prefix_in("vitest-", env.sandbox.scratch())?;
        Ok(Self { suite: suite.clone(), driver: None, folder, probe_log: None })
    }

    /// Makes a session for the baseline, which also records [`Self::outside_workers`].
    pub fn for_baseline(env: &WorkerEnv, suite: &NodeSuite) -> Result<Self> {
        let mut session = Self::new(env, suite)?;
        fs::write(baseline_flag(session.probe_log.insert(session.folder.path().join("probes.txt"))), "")?;
        Ok(session)
    }

    /// Returns what has run where no mutant can be turned on, such as in a global set-up or a child process.
    pub fn outside_workers(&self) -> ProbeLog {
        self.probe_log.as_deref().map(ProbeLog::read).unwrap_or_default()
    }

    /// Returns the file whose presence tells the guests that the baseline is still running.
    pub fn baseline_flag(&self) -> Option<PathBuf> {
        self.probe_log.as_deref().map(baseline_flag)
    }

    /// Turns a session for the baseline into one for trials.
    pub fn end_baseline(&mut self) -> Result<()> {
        Ok(self.probe_log.take().map_or(Ok(()), |log| fs::remove_file(baseline_flag(&log)))?)
    }

    /// Returns vitest's description of the suite.
    pub fn listing(&mut self, env: &WorkerEnv) -> Result<&VitestListing> {
        Ok(&self.driver(env)?.listing)
    }

    /// Resets the sandbox and selects a worker for this file. Returns whether that worker is new.
    /// If `effects` is given, no other statements may have changed the worker's installed packages.
    pub fn prepare(
        &mut self,
        env: &mut WorkerEnv,
        file: &VitestFile,
        needs_new_worker: bool,
        effects: Option<&BTreeSet<EffectId>>,
    ) -> Result<bool> {
        env.sandbox.reset()?;
        let driver = self.driver(env)?;
        let runs_global_setup = driver.listing.has_global_setup && !driver.has_started_a_worker;
        let is_new = driver.select_worker(env, file, needs_new_worker, effects).inspect_err(|_| self.stop())?;
        if runs_global_setup {
            env.sandbox.keep_files_in_use()?;
        }
        if !fs::read_dir(env.sandbox.temp_dir()).is_ok_and(|mut entries| entries.next().is_none()) {
            env.sandbox.clear_temp_dir()?;
        }
        Ok(is_new)
    }

    /// Returns whether the selected worker has run this file before, and so has little to load for it.
    pub fn has_loaded(&self, file: &VitestFile) -> bool {
        self.driver.as_ref().is_some_and(|driver| driver.has_loaded(file))
    }

    /// Returns the statements that have changed the selected worker's installed packages.
    pub fn effects_in_worker(&self) -> BTreeSet<EffectId> {
        self.driver.as_ref().map(VitestDriver::effects).unwrap_or_default()
    }

    /// Ends a global set-up, whose ports the suite's own command will need, and resets the sandbox.
    pub fn make_room_for_own_command(&mut self, env: &mut WorkerEnv) -> Result<()> {
        if self.driver.as_ref().is_some_and(|driver| driver.listing.has_global_setup) {
            self.stop();
        }
        env.sandbox.reset()?;
        env.sandbox.clear_temp_dir()
    }

    /// Runs a file in the worker that [`Self::prepare`] has selected, and ends any process that cannot be reused afterwards.
    pub fn run(
        &mut self,
        env: &WorkerEnv,
        file: &VitestFile,
        request: VitestRequest,
        limit: Duration,
    ) -> Result<VitestResponse, ChannelError> {
        let response = self.driver.as_mut().ok_or(ChannelError::Closed)?.run(env, file, request, limit);
        match response.as_ref().map_or(Some(VitestProcess::Driver), |response| response.must_replace) {
            None => {}
            Some(VitestProcess::Worker) => self.retire_worker(),
            Some(VitestProcess::Driver) => self.stop(),
        }
        response
    }

    /// Ends the worker that ran the last file, if it is still alive.
    pub fn retire_worker(&mut self) {
        if self.driver.as_mut().is_some_and(|driver| driver.retire_worker().is_err()) {
            self.stop();
        }
    }

    /// Ends all processes. The next run starts new ones.
    pub fn stop(&mut self) {
        self.driver.take().into_iter().for_each(VitestDriver::close);
    }

    fn driver(&mut self, env: &WorkerEnv) -> Result<&mut VitestDriver> {
        let driver = match self.driver.take() {
            Some(driver) => driver,
            None => VitestDriver::start(env, &self.suite, &self.folder.path().join("tmp"), self.probe_log.as_deref())?,
        };
        Ok(self.driver.insert(driver))
    }
}

impl Drop for VitestSession {
    fn drop(&mut self) {
        self.stop();
    }
}
