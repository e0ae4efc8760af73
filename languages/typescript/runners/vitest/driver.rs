//! One vitest main process, and the workers that it has started.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde_json::json;

use super::guest_files;
use crate::adapter::WorkerEnv;
use crate::system::{self, Channel, ChannelError, Guest};
use crate::typescript::instrument::EffectId;
use crate::typescript::project::installed::find_package;
use crate::typescript::runners::fast::driver::{DriverFiles, END_LIMIT, NodeDriver, START_LIMIT};
use crate::typescript::runners::fast::protocol::{NodeListing, NodeRequest, NodeResponse, NodeTestFile};
use crate::typescript::runners::node::NodeSuite;

/// How many workers stay alive. Each test environment needs its own, and each takes about 200 MB.
const MAX_WORKERS: usize = 4;

/// A running `guest/driver.mjs`.
pub(super) struct VitestDriver {
    listing: NodeListing,
    /// The worker that [`Self::select_worker`] chose, unless it has been retired since.
    selected: Option<VitestWorker>,
    /// The other workers. The most recently used is last.
    idle: Vec<VitestWorker>,
    channel: Channel,
    guest: Guest,
}

/// The connection to one worker. Dropping it ends the worker.
struct VitestWorker {
    /// The [`NodeTestFile::worker_key`] of the files that it can run.
    key: String,
    channel: Channel,
    /// The files that it has run.
    files: HashSet<String>,
    /// The statements that have changed its installed packages, which no reset undoes.
    effects: BTreeSet<EffectId>,
}

/// The first message on each connection after the driver's own.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum VitestWorkerEvent {
    /// A new worker waits for requests on this connection.
    Ready,
    /// The driver reports that a worker has ended. Holds vitest's errors.
    Ended(String),
}

impl VitestDriver {
    /// Starts vitest, and waits until it has listed its test files.
    pub fn start(env: &WorkerEnv, suite: &NodeSuite, files: &DriverFiles) -> Result<Self> {
        let vitest =
            find_package(env.sandbox.tree(), &suite.folder, "vitest").map_err(|missing| anyhow!(missing.problem))?;
        let numbers = Vec::from_iter(vitest.version().split('.').map_while(|number| number.parse::<u32>().ok()));
        if numbers[..] < [1, 6][..] {
            bail!("the fast engine needs vitest 1.6 or later, and this is {}", vitest.version());
        }
        let folders = guest_files::install(env)?;
        let mut command = suite.node(env);
        files.instrument(env, &mut command)?;
        // Node 22.1 and later then compile vitest only for the first worker.
        command.env("NODE_COMPILE_CACHE", files.temp_dir.join("compiled"));
        command.env("POLYMUT_VITEST", dunce::canonicalize(&vitest.folder)?);
        command.arg(folders.runner.join("driver.mjs")).args(suite.arguments(env));
        let guest = Guest::start(command, env.limits(START_LIMIT))?;
        match guest.accept(START_LIMIT).and_then(|mut channel| Ok((channel.receive(START_LIMIT)?, channel))) {
            Ok((listing, channel)) => Ok(Self { listing, selected: None, idle: Vec::new(), channel, guest }),
            Err(error) => bail!("vitest did not start\n{error}\n{}", guest.end().1),
        }
    }
}

impl NodeDriver for VitestDriver {
    fn listing(&self) -> &NodeListing {
        &self.listing
    }

    fn select_worker(
        &mut self,
        env: &WorkerEnv,
        file: &NodeTestFile,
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
        Ok(true)
    }

    fn has_loaded(&self, file: &NodeTestFile) -> bool {
        self.selected.as_ref().is_some_and(|worker| worker.files.contains(&file.path))
    }

    fn effects(&self) -> BTreeSet<EffectId> {
        self.selected.as_ref().map(|worker| worker.effects.clone()).unwrap_or_default()
    }

    fn run(
        &mut self,
        env: &WorkerEnv,
        file: &NodeTestFile,
        request: NodeRequest,
        limit: Duration,
    ) -> Result<NodeResponse, ChannelError> {
        let worker = self.selected.as_mut().ok_or(ChannelError::Closed)?;
        worker.files.insert(file.path.clone());
        worker.channel.send(&request.for_file(env, file))?;
        let response: NodeResponse = worker.channel.receive_by(&mut self.guest.deadline(limit))?;
        // The statements in the test file itself have no probes.
        worker.effects.extend(file.effects.iter().chain(&response.effects));
        Ok(response)
    }

    fn retire_worker(&mut self) -> Result<(), ChannelError> {
        self.selected.take().map_or(Ok(()), |worker| worker.end(&self.guest))
    }

    fn close(self: Box<Self>) {
        let Self { listing, selected, idle, channel, guest } = *self;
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
