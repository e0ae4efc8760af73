//! One vitest main process, and the workers that it has started.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::json;

use super::guest_files;
use super::protocol::{VitestFile, VitestListing, VitestRequest, VitestResponse, VitestWorkerEvent};
use crate::adapter::WorkerEnv;
use crate::system::{self, Channel, ChannelError, Guest};
use crate::typescript::project::installed::find_package;
use crate::typescript::runners::node::NodeSuite;

/// The time limit for starting a driver or a worker. A global set-up may have to start a database.
const START_LIMIT: Duration = Duration::from_secs(600);
/// The time limit for ending a driver or a worker.
const END_LIMIT: Duration = Duration::from_secs(10);
/// How many workers stay alive. Each test environment needs its own, and each takes about 200 MB.
const MAX_WORKERS: usize = 4;

/// A running `guest/driver.mjs`.
pub(super) struct VitestDriver {
    pub listing: VitestListing,
    /// Whether a worker has been started. Vitest runs the global set-up before the first one.
    pub has_started_a_worker: bool,
    /// The worker that [`Self::select_worker`] chose, unless it has been retired since.
    selected: Option<VitestWorker>,
    /// The other workers. The most recently used is last.
    idle: Vec<VitestWorker>,
    channel: Channel,
    guest: Guest,
}

/// The connection to one worker. Dropping it ends the worker.
struct VitestWorker {
    /// The [`VitestFile::worker_key`] of the files that it can run.
    key: String,
    channel: Channel,
    /// Whether it has not run any file yet.
    is_new: bool,
}

impl VitestDriver {
    /// Starts vitest, and waits until it has listed its test files. Vitest keeps its own files in `temp_dir`.
    /// Probes that are hit in any process but a worker are appended to `probe_log`.
    pub fn start(env: &WorkerEnv, suite: &NodeSuite, temp_dir: &Path, probe_log: Option<&Path>) -> Result<Self> {
        let vitest =
            find_package(env.sandbox.tree(), &suite.folder, "vitest").map_err(|missing| anyhow!(missing.problem))?;
        if vitest.version().split('.').next().is_some_and(|major| matches!(major, "0" | "1" | "2")) {
            bail!("the fast engine needs vitest 3 or later, and this is {}", vitest.version());
        }
        let folders = guest_files::install(env)?;
        std::fs::create_dir_all(temp_dir)?;

        let mut command = suite.node(env);
        let set = command.get_envs().find(|(name, _)| *name == "NODE_OPTIONS").and_then(|(_, value)| value);
        let node_options = set.map(ToOwned::to_owned).or_else(|| env.variable("NODE_OPTIONS")).unwrap_or_default();
        let preload = json!(folders.shared.join("switches.cjs"));
        command
            .env("NODE_OPTIONS", format!("--require {preload} {}", node_options.display()))
            .env("POLYMUT_VITEST", dunce::canonicalize(&vitest.folder)?)
            .env("POLYMUT_TEST_TMPDIR", env.sandbox.temp_dir())
            .envs(system::TEMP_DIR_VARIABLES.iter().map(|name| (name, temp_dir)))
            .envs(probe_log.map(|log| ("POLYMUT_PROBE_LOG", log)))
            .arg(folders.runner.join("driver.mjs"))
            .args(suite.arguments(env));
        let guest = Guest::start(command, env.limits(START_LIMIT))?;
        match guest.accept(START_LIMIT).and_then(|mut channel| Ok((channel.receive(START_LIMIT)?, channel))) {
            Ok((listing, channel)) => {
                Ok(Self { listing, has_started_a_worker: false, selected: None, idle: Vec::new(), channel, guest })
            }
            Err(error) => bail!("vitest did not start\n{error}\n{}", guest.end().1),
        }
    }

    /// Chooses or starts the worker that runs this file next, and returns whether it is new.
    pub fn select_worker(&mut self, env: &WorkerEnv, file: &VitestFile, must_be_new: bool) -> Result<bool> {
        self.idle.extend(self.selected.take());
        match self.idle.iter().position(|worker| worker.key == file.worker_key) {
            Some(index) if self.idle[index].is_new || !must_be_new => {
                return Ok(self.selected.insert(self.idle.remove(index)).is_new);
            }
            Some(index) => self.idle.remove(index).end(&self.guest)?,
            None if self.idle.len() == MAX_WORKERS => self.idle.remove(0).end(&self.guest)?,
            None => {}
        }
        self.channel.send(&json!({ "path": system::with_slashes(&env.path(&file.path)), "project": file.project }))?;
        let mut channel = self.guest.accept(START_LIMIT).context("a vitest worker did not start")?;
        if let VitestWorkerEvent::Ended(errors) = channel.receive(START_LIMIT)? {
            bail!("a vitest worker did not start\n{errors}");
        }
        self.selected = Some(VitestWorker { key: file.worker_key.clone(), channel, is_new: true });
        self.has_started_a_worker = true;
        Ok(true)
    }

    /// Runs a test file in the selected worker.
    pub fn run(
        &mut self,
        path: &Path,
        request: VitestRequest,
        limit: Duration,
    ) -> Result<VitestResponse, ChannelError> {
        let worker = self.selected.as_mut().ok_or(ChannelError::Closed)?;
        worker.is_new = false;
        let mut message = json!(request);
        message["path"] = json!(system::with_slashes(path));
        worker.channel.send(&message)?;
        worker.channel.receive(limit)
    }

    /// Ends the selected worker, if it is still alive.
    pub fn retire_worker(&mut self) -> Result<(), ChannelError> {
        self.selected.take().map_or(Ok(()), |worker| worker.end(&self.guest))
    }

    /// Ends vitest, after giving a global set-up the time for its teardown.
    pub fn close(self) {
        let Self { listing, selected, idle, channel, guest, .. } = self;
        drop((selected, idle, channel));
        while listing.has_global_setup && guest.accept(END_LIMIT).is_ok() {}
    }
}

impl VitestWorker {
    /// Ends the worker and waits until it is gone, since the next one may need its ports.
    fn end(self, driver: &Guest) -> Result<(), ChannelError> {
        drop(self);
        driver.accept(END_LIMIT)?.receive::<VitestWorkerEvent>(END_LIMIT).map(drop)
    }
}
