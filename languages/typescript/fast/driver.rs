//! One vitest main process, and the workers that it has started.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::json;

use super::protocol::{Greeting, Listing, Report, Request, TestFile};
use crate::adapter::{WorkerEnv, embedded};
use crate::system::{self, Channel, ChannelError, Guest};
use crate::typescript::project::{Runner, Suite, installed};

const GUEST_FILES: &[(&str, &str)] = embedded!["../guest":
    "channel.mjs", "driver.mjs", "globals.mjs", "modules.mjs", "runner.mjs", "switches.cjs", "timers.mjs",
    "tracer.mjs", "vitest.mjs", "worker.mjs"
];
/// Vitest leaves whatever lies in a `node_modules` to Node, so the guest is no part of the tests' module graph.
const GUEST_FOLDER: &str = "node_modules/polymut";

/// A global set-up may have to start a database.
const START_LIMIT: Duration = Duration::from_secs(600);
const END_LIMIT: Duration = Duration::from_secs(10);
/// Each kind of test file needs a worker of its own, and each worker some 200 MB.
const MOST_WORKERS: usize = 4;

pub(super) struct Driver {
    pub listing: Listing,
    /// Whether it has started a worker, before which vitest runs the global set-up.
    pub has_set_up: bool,
    /// The one that was used last comes last.
    workers: Vec<Worker>,
    orders: Channel,
    guest: Guest,
}

struct Worker {
    kind: String,
    channel: Channel,
    is_new: bool,
}

impl Driver {
    /// Switches that run in any process but a worker are written to `elsewhere`.
    pub fn start(env: &WorkerEnv, suite: &Suite, elsewhere: Option<&Path>) -> Result<Self> {
        let Runner::Vitest(call) = &suite.runner else { bail!("its runner is not vitest") };
        let vitest =
            installed(env.sandbox.tree(), &suite.folder, "vitest").map_err(|missing| anyhow!(missing.problem))?;
        if vitest.version().split('.').next().is_some_and(|major| matches!(major, "0" | "1" | "2")) {
            bail!("the fast engine needs vitest 3 or later, and this is {}", vitest.version());
        }
        let (guest_folder, temporary) = (env.install(GUEST_FOLDER, GUEST_FILES)?, env.sandbox.scratch().join("vitest"));
        std::fs::create_dir_all(&temporary)?;

        let mut command = suite.node(env, call);
        let set = command.get_envs().find(|(name, _)| *name == "NODE_OPTIONS").and_then(|(_, value)| value);
        let inherited = set.map(ToOwned::to_owned).or_else(|| env.variable("NODE_OPTIONS")).unwrap_or_default();
        let preload = json!(guest_folder.join("switches.cjs"));
        command
            .env("NODE_OPTIONS", format!("--require {preload} {}", inherited.display()))
            .env("POLYMUT_VITEST", dunce::canonicalize(&vitest.folder)?)
            .env("POLYMUT_TEMPORARY", env.sandbox.temporary())
            .envs(system::TEMPORARY_VARIABLES.iter().map(|name| (name, &temporary)))
            .envs(elsewhere.map(|log| ("POLYMUT_ELSEWHERE", log)))
            .arg(guest_folder.join("driver.mjs"))
            .args(suite.arguments(env));
        let guest = Guest::start(command, env.limits(START_LIMIT))?;
        match guest.accept(START_LIMIT).and_then(|mut orders| Ok((orders.receive(START_LIMIT)?, orders))) {
            Ok((listing, orders)) => Ok(Self { listing, has_set_up: false, workers: Vec::new(), orders, guest }),
            Err(silence) => bail!("vitest did not start\n{silence}\n{}", guest.end().1),
        }
    }

    /// Readies a worker for this file, and says whether it is a new one.
    pub fn seat(&mut self, env: &WorkerEnv, file: &TestFile, must_be_new: bool) -> Result<bool> {
        match self.workers.iter().position(|worker| worker.kind == file.kind) {
            Some(place) if self.workers[place].is_new || !must_be_new => {
                self.workers[place..].rotate_left(1);
                return Ok(self.workers.last().is_some_and(|worker| worker.is_new));
            }
            Some(place) => self.retire(place)?,
            None if self.workers.len() == MOST_WORKERS => self.retire(0)?,
            None => {}
        }
        self.orders.send(&json!({ "path": system::with_slashes(&env.path(&file.path)), "project": file.project }))?;
        let mut channel = self.guest.accept(START_LIMIT).context("a vitest worker did not start")?;
        if let Greeting::Ended(errors) = channel.receive(START_LIMIT)? {
            bail!("a vitest worker did not start\n{errors}");
        }
        self.workers.push(Worker { kind: file.kind.clone(), channel, is_new: true });
        self.has_set_up = true;
        Ok(true)
    }

    /// Runs a file in the worker that was seated last.
    pub fn run(&mut self, path: &Path, request: Request, limit: Duration) -> Result<Report, ChannelError> {
        let worker = self.workers.last_mut().ok_or(ChannelError::Closed)?;
        worker.is_new = false;
        let mut message = json!(request);
        message["path"] = json!(system::with_slashes(path));
        worker.channel.send(&message)?;
        worker.channel.receive(limit)
    }

    pub fn retire_last(&mut self) -> Result<(), ChannelError> {
        self.workers.len().checked_sub(1).map_or(Ok(()), |last| self.retire(last))
    }

    /// Waits until the worker is gone, since the next may need its ports.
    fn retire(&mut self, place: usize) -> Result<(), ChannelError> {
        drop(self.workers.remove(place));
        self.guest.accept(END_LIMIT)?.receive::<Greeting>(END_LIMIT).map(drop)
    }

    /// Lets a global set-up take down what it has put up.
    pub fn close(self) {
        let Self { listing, workers, orders, guest, .. } = self;
        drop((workers, orders));
        while listing.has_global_setup && guest.accept(END_LIMIT).is_ok() {}
    }
}
