//! One vitest main process, and the workers that it has started.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::json;

use super::guest_files;
use super::protocol::{VitestFile, VitestListing, VitestRequest, VitestResponse, VitestWorkerEvent};
use crate::adapter::WorkerEnv;
use crate::system::{self, Channel, ChannelError, Guest};
use crate::typescript::instrument::EffectId;
use crate::typescript::project::installed::find_package;
use crate::typescript::runners::node::NodeSuite;
use crate::typescript::shared_guest;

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
    /// The files that it has run.
    files: HashSet<String>,
    /// The statements that have changed its installed packages, which no reset undoes.
    effects: BTreeSet<EffectId>,
}

impl VitestDriver {
    /// Starts vitest, and waits until it has listed its test files. Vitest keeps its own files in `temp_dir`.
    /// Probes that are hit in any process but a worker are appended to `probe_log`, which only a baseline has.
    pub fn start(env: &WorkerEnv, suite: &NodeSuite, temp_dir: &Path, probe_log: Option<&Path>) -> Result<Self> {
        let vitest =
            find_package(env.sandbox.tree(), &suite.folder, "vitest").map_err(|missing| anyhow!(missing.problem))?;
        if vitest.version().split('.').next().is_some_and(|major| matches!(major, "0" | "1" | "2")) {
            bail!("the fast engine needs vitest 3 or later, and this is {}", vitest.version());
        }
        let folders = guest_files::install(env)?;
        std::fs::create_dir_all(temp_dir)?;

        let mut command = suite.node(env);
        shared_guest::preload(env, &mut command, &folders.shared.join("switches.cjs"));
        command
            .env("POLYMUT_VITEST", dunce::canonicalize(&vitest.folder)?)
            .env("POLYMUT_TEST_TMPDIR", env.sandbox.temp_dir())
            .envs(system::TEMP_DIR_VARIABLES.iter().map(|name| (name, temp_dir)))
            .envs(probe_log.map(|log| ("POLYMUT_PROBE_LOG", log)))
            .envs(probe_log.map(|log| ("POLYMUT_BASELINE", baseline_flag(log))))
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
    /// If `effects` is given, no other statements may have changed the worker's installed packages.
    pub fn select_worker(
        &mut self,
        env: &WorkerEnv,
        file: &VitestFile,
        must_be_new: bool,
        effects: Option<&BTreeSet<EffectId>>,
    ) -> Result<bool> {
        self.idle.extend(self.selected.take());
        let fits = |worker: &VitestWorker| {
            worker.key == file.worker_key && effects.is_none_or(|effects| worker.effects.is_subset(effects))
        };
        match self.idle.iter().rposition(fits) {
            Some(index) if self.idle[index].files.is_empty() || !must_be_new => {
                return Ok(self.selected.insert(self.idle.remove(index)).files.is_empty());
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
        let (files, effects) = Default::default();
        self.selected = Some(VitestWorker { key: file.worker_key.clone(), channel, files, effects });
        self.has_started_a_worker = true;
        Ok(true)
    }

    /// Returns whether the selected worker has run this file before.
    pub fn has_loaded(&self, file: &VitestFile) -> bool {
        self.selected.as_ref().is_some_and(|worker| worker.files.contains(&file.path))
    }

    /// Returns the statements that have changed the selected worker's installed packages.
    pub fn effects(&self) -> BTreeSet<EffectId> {
        self.selected.as_ref().map(|worker| worker.effects.clone()).unwrap_or_default()
    }

    /// Runs a test file in the selected worker.
    pub fn run(
        &mut self,
        env: &WorkerEnv,
        file: &VitestFile,
        request: VitestRequest,
        limit: Duration,
    ) -> Result<VitestResponse, ChannelError> {
        let worker = self.selected.as_mut().ok_or(ChannelError::Closed)?;
        worker.files.insert(file.path.clone());
        let mut message = json!(request);
        message["path"] = json!(system::with_slashes(&env.path(&file.path)));
        worker.channel.send(&message)?;
        let response: VitestResponse = worker.channel.receive_by(&mut self.guest.deadline(limit))?;
        // The statements in the test file itself have no probes.
        worker.effects.extend(file.effects.iter().chain(&response.effects));
        Ok(response)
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

/// Returns the file beside a probe log whose presence tells the guests that the baseline is still running.
pub(super) fn baseline_flag(probe_log: &Path) -> PathBuf {
    probe_log.with_file_name("baseline")
}

impl VitestWorker {
    /// Ends the worker and waits until it is gone, since the next one may need its ports.
    fn end(self, driver: &Guest) -> Result<(), ChannelError> {
        drop(self);
        driver.accept(END_LIMIT)?.receive::<VitestWorkerEvent>(END_LIMIT).map(drop)
    }
}
