//! One suite's processes in one sandbox. They start when needed, and are replaced when they cannot be reused.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tempfile::TempDir;

use super::driver::{DriverFiles, NodeDriver, NodeTool, baseline_flag};
use super::protocol::{NodeListing, NodeProcess, NodeRequest, NodeResponse, NodeTestFile};
use crate::adapter::WorkerEnv;
use crate::system::ChannelError;
use crate::typescript::instrument::{EffectId, ProbeLog};

/// Runs the test files of one suite. Dropping it ends its processes.
pub struct NodeSession {
    pub tool: Arc<dyn NodeTool>,
    driver: Option<Box<dyn NodeDriver>>,
    /// Whether the driver has selected a worker. A global set-up runs before the first one is ready.
    has_had_a_worker: bool,
    /// Holds the tool's temporary files, which a killed driver leaves behind.
    folder: TempDir,
    /// The file in which processes other than workers note the probes that they hit.
    probe_log: Option<PathBuf>,
}

impl NodeSession {
    /// Makes a session that has no processes yet.
    pub fn new(env: &WorkerEnv, tool: Arc<dyn NodeTool>) -> Result<Self> {
        let folder = TempDir::with_prefix_in("node-", env.sandbox.scratch())?;
        Ok(Self { tool, driver: None, has_had_a_worker: false, folder, probe_log: None })
    }

    /// Makes a session for the baseline, which also records [`Self::outside_workers`].
    pub fn for_baseline(env: &WorkerEnv, tool: Arc<dyn NodeTool>) -> Result<Self> {
        let mut session = Self::new(env, tool)?;
        fs::write(baseline_flag(session.probe_log.insert(session.folder.path().join("probes.txt"))), "")?;
        Ok(session)
    }

    /// Returns what has run where no mutant can be turned on, such as in a global set-up or a child process.
    pub fn outside_workers(&self) -> ProbeLog {
        self.probe_log.as_deref().map(ProbeLog::read_with_children).unwrap_or_default()
    }

    /// Returns the file whose presence tells the guests that the baseline is still running.
    pub fn baseline_flag(&self) -> Option<PathBuf> {
        self.probe_log.as_deref().map(baseline_flag)
    }

    /// Turns a session for the baseline into one for trials.
    pub fn end_baseline(&mut self) -> Result<()> {
        Ok(self.probe_log.take().map_or(Ok(()), |log| fs::remove_file(baseline_flag(&log)))?)
    }

    /// Returns the driver's description of the suite.
    pub fn listing(&mut self, env: &WorkerEnv) -> Result<&NodeListing> {
        Ok(self.driver(env)?.listing())
    }

    /// Resets the sandbox and selects a worker for this file. Returns whether that worker is new.
    /// If `effects` is given, no other statements may have changed the worker's installed packages.
    pub fn prepare(
        &mut self,
        env: &mut WorkerEnv,
        file: &NodeTestFile,
        needs_new_worker: bool,
        effects: Option<&BTreeSet<EffectId>>,
    ) -> Result<bool> {
        if let Some(driver) = self.driver.as_ref().filter(|driver| driver.is_own_worker()) {
            // One that was started only for its listing has lost the files of its global set-up in a reset.
            let has_lost_files = !self.has_had_a_worker && driver.listing().has_global_setup;
            if has_lost_files || self.has_had_a_worker && needs_new_worker {
                self.stop();
            }
        }
        env.sandbox.reset()?;
        let is_first_worker = !self.has_had_a_worker;
        let driver = self.driver(env)?;
        let runs_global_setup = driver.listing().has_global_setup && is_first_worker;
        let is_new = driver.select_worker(env, file, needs_new_worker, effects).inspect_err(|_| self.stop())?;
        self.has_had_a_worker = true;
        if runs_global_setup {
            env.sandbox.keep_files_in_use()?;
        }
        if !fs::read_dir(env.sandbox.temp_dir()).is_ok_and(|mut entries| entries.next().is_none()) {
            env.sandbox.clear_temp_dir()?;
        }
        Ok(is_new)
    }

    /// Returns whether the selected worker has run this file before, and so has little to load for it.
    pub fn has_loaded(&self, file: &NodeTestFile) -> bool {
        self.driver.as_ref().is_some_and(|driver| driver.has_loaded(file))
    }

    /// Returns the statements that have changed the selected worker's installed packages.
    pub fn effects_in_worker(&self) -> BTreeSet<EffectId> {
        self.driver.as_ref().map(|driver| driver.effects()).unwrap_or_default()
    }

    /// Ends a global set-up, whose ports the suite's own command will need, and resets the sandbox.
    pub fn make_room_for_own_command(&mut self, env: &mut WorkerEnv) -> Result<()> {
        if self.driver.as_ref().is_some_and(|driver| driver.listing().has_global_setup) {
            self.stop();
        }
        env.sandbox.reset()?;
        env.sandbox.clear_temp_dir()
    }

    /// Runs a file in the worker that [`Self::prepare`] has selected, and ends any process that cannot be reused afterwards.
    pub fn run(
        &mut self,
        env: &WorkerEnv,
        file: &NodeTestFile,
        request: NodeRequest,
        limit: Duration,
    ) -> Result<NodeResponse, ChannelError> {
        let response = self.driver.as_mut().ok_or(ChannelError::Closed)?.run(env, file, request, limit);
        match response.as_ref().map_or(Some(NodeProcess::Driver), |response| response.must_replace) {
            None => {}
            Some(NodeProcess::Worker) => self.retire_worker(),
            Some(NodeProcess::Driver) => self.stop(),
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
        self.has_had_a_worker = false;
        self.driver.take().into_iter().for_each(NodeDriver::close);
    }

    fn driver(&mut self, env: &WorkerEnv) -> Result<&mut Box<dyn NodeDriver>> {
        let driver = match self.driver.take() {
            Some(driver) => driver,
            None => self.tool.start_driver(
                env,
                &DriverFiles { temp_dir: self.folder.path().join("tmp"), probe_log: self.probe_log.clone() },
            )?,
        };
        Ok(self.driver.insert(driver))
    }
}

impl Drop for NodeSession {
    fn drop(&mut self) {
        self.stop();
    }
}
