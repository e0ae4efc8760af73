//! What a test tool must provide for the fast engine.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::protocol::{NodeListing, NodeRequest, NodeResponse, NodeTestFile};
use crate::adapter::{TestRunner, WorkerEnv};
use crate::system::{self, ChannelError, Command, ExitReason};
use crate::typescript::instrument::EffectId;
use crate::typescript::shared_guest;

/// The time limit for starting a driver or a worker. A global set-up may have to start a database.
pub const START_LIMIT: Duration = Duration::from_secs(600);
/// The time limit for ending a driver or a worker.
pub const END_LIMIT: Duration = Duration::from_secs(10);

/// A test tool that the fast engine can run, set up for one suite.
pub trait NodeTool: TestRunner {
    /// Starts a driver, and waits until it has listed the test files.
    fn start_driver(&self, env: &WorkerEnv, files: &DriverFiles) -> Result<Box<dyn NodeDriver>>;

    /// Returns the command that runs the whole suite on instrumented code, and reports to `NodeTestResults`.
    fn own_command(&self, env: &WorkerEnv, stops_at_failure: bool) -> Result<Command>;
}

/// Runs one suite's test files in one sandbox. Dropping it ends its processes.
pub trait NodeDriver: Send {
    /// Returns the description of the suite.
    fn listing(&self) -> &NodeListing;

    /// Returns whether the driver's process is its one worker, so that a new worker needs a new driver.
    fn is_own_worker(&self) -> bool {
        false
    }

    /// Chooses or starts the worker that runs this file next, and returns whether it is new.
    /// If `effects` is given, no other statements may have changed the worker's installed packages.
    fn select_worker(
        &mut self,
        env: &WorkerEnv,
        file: &NodeTestFile,
        must_be_new: bool,
        effects: Option<&BTreeSet<EffectId>>,
    ) -> Result<bool>;

    /// Returns whether the selected worker has run this file before.
    fn has_loaded(&self, _file: &NodeTestFile) -> bool {
        false
    }

    /// Returns the statements that have changed the selected worker's installed packages.
    fn effects(&self) -> BTreeSet<EffectId> {
        BTreeSet::new()
    }

    /// Runs a test file in the selected worker.
    fn run(
        &mut self,
        env: &WorkerEnv,
        file: &NodeTestFile,
        request: NodeRequest,
        limit: Duration,
    ) -> Result<NodeResponse, ChannelError>;

    /// Ends the selected worker, if it is still alive. An error means that the driver must be replaced too.
    fn retire_worker(&mut self) -> Result<(), ChannelError> {
        Ok(())
    }

    /// Ends the driver, after giving a global set-up the time for its teardown.
    fn close(self: Box<Self>) {}
}

/// The files that a driver may write outside the sandbox's tree.
#[derive(Clone)]
pub struct DriverFiles {
    /// The folder for the tool's own temporary files, which last from trial to trial.
    pub temp_dir: PathBuf,
    /// The file to which probes are appended that are hit in any process but a worker. Only a baseline has one.
    pub probe_log: Option<PathBuf>,
}

impl DriverFiles {
    /// Gives every Node process of a command the switches, and tells it of these files.
    pub fn instrument(&self, env: &WorkerEnv, command: &mut Command) -> Result<()> {
        std::fs::create_dir_all(&self.temp_dir)?;
        shared_guest::preload(env, command, &shared_guest::install_shared(env)?.join("switches.cjs"));
        let probe_log = self.probe_log.as_deref();
        command
            .env("POLYMUT_TEST_TMPDIR", env.sandbox.temp_dir())
            .envs(system::TEMP_DIR_VARIABLES.iter().map(|name| (name, &self.temp_dir)))
            .envs(probe_log.map(|log| ("POLYMUT_PROBE_LOG", log)))
            .envs(probe_log.map(|log| ("POLYMUT_BASELINE", baseline_flag(log))));
        Ok(())
    }
}

/// Returns the error for a worker's process that has ended in this way without an answer.
pub fn unanswered(exit: ExitReason) -> ChannelError {
    match exit {
        // Whether the suite's own command would then pass depends on which process runs the file.
        ExitReason::Exited(0) => ChannelError::Garbled("the process has ended early with code 0".to_owned()),
        _ => ChannelError::Closed,
    }
}

/// Returns the file beside a probe log whose presence tells the guests that the baseline is still running.
pub(super) fn baseline_flag(probe_log: &Path) -> PathBuf {
    probe_log.with_file_name("baseline")
}
