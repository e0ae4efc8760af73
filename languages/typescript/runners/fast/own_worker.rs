//! The driver for a tool that runs tests in its main process, where `guest/warm_process.mjs` answers requests.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use anyhow::{Result, bail};

use super::driver::{END_LIMIT, NodeDriver, START_LIMIT, unanswered};
use super::protocol::{NodeListing, NodeRequest, NodeResponse, NodeTestFile};
use crate::adapter::WorkerEnv;
use crate::model::RunnerName;
use crate::system::{Channel, ChannelError, Command, Guest};
use crate::typescript::instrument::EffectId;
use crate::typescript::runners::results::NodeTestResults;

/// The time for which a process that has closed its connection is given to end.
const EXIT_TIME: Duration = Duration::from_secs(1);

/// A running tool whose process is its one worker.
pub struct OwnWorkerDriver {
    listing: NodeListing,
    /// It is `None` once the process has ended, as it does at once if it finds no tests.
    process: Option<(Channel, Guest)>,
    /// The files that it has run.
    files: HashSet<String>,
}

impl OwnWorkerDriver {
    /// Makes a driver with no process, whose listing says why the fast engine cannot run the suite.
    pub fn unsupported(reason: String) -> Self {
        Self {
            listing: NodeListing { unsupported: Some(reason), ..NodeListing::default() },
            process: None,
            files: HashSet::new(),
        }
    }

    /// Starts a command that reports to [`NodeTestResults`], and waits for its listing.
    pub fn start(env: &WorkerEnv, tool: RunnerName, command: Command) -> Result<Self> {
        let guest = Guest::start(command, env.limits(START_LIMIT))?;
        let (listing, process) =
            match guest.accept(START_LIMIT).and_then(|mut channel| Ok((channel.receive(START_LIMIT)?, channel))) {
                Ok((listing, channel)) => (listing, Some((channel, guest))),
                Err(_) if NodeTestResults::read(env).found_no_tests => (NodeListing::default(), None),
                Err(error) => bail!("{tool} did not hand over its tests\n{error}\n{}", guest.end().1),
            };
        Ok(Self { listing, process, files: HashSet::new() })
    }
}

impl NodeDriver for OwnWorkerDriver {
    fn listing(&self) -> &NodeListing {
        &self.listing
    }

    fn is_own_worker(&self) -> bool {
        true
    }

    fn select_worker(
        &mut self,
        _: &WorkerEnv,
        _: &NodeTestFile,
        _: bool,
        _: Option<&BTreeSet<EffectId>>,
    ) -> Result<bool> {
        Ok(self.files.is_empty())
    }

    fn has_loaded(&self, file: &NodeTestFile) -> bool {
        self.files.contains(&file.path)
    }

    fn run(
        &mut self,
        env: &WorkerEnv,
        file: &NodeTestFile,
        request: NodeRequest,
        limit: Duration,
    ) -> Result<NodeResponse, ChannelError> {
        let (mut channel, guest) = self.process.take().ok_or(ChannelError::Closed)?;
        self.files.insert(file.path.clone());
        channel.send(&request.for_file(env, file))?;
        match channel.receive_by(&mut guest.deadline(limit)) {
            Ok(response) => {
                self.process = Some((channel, guest));
                Ok(response)
            }
            Err(ChannelError::Closed) => {
                drop(guest.accept(EXIT_TIME));
                Err(unanswered(guest.end().0))
            }
            error => error,
        }
    }

    fn retire_worker(&mut self) -> Result<(), ChannelError> {
        Err(ChannelError::Closed)
    }

    fn close(self: Box<Self>) {
        if let Some((channel, guest)) = self.process.filter(|_| self.listing.has_global_setup) {
            drop(channel);
            drop(guest.accept(END_LIMIT));
        }
    }
}
