//! The host's side of `guest/fork_server.py`: one worker's guest, and the paused sessions that fork its trials.

use std::time::Duration;

use anyhow::{Result, bail};

use super::entries::PythonEntryLog;
use super::protocol::{
    ForkPoint, ForkServerReady, ForkServerSetup, PythonFileOutline, PythonOutcome, PythonStopRequest, PythonTrialReply,
    PythonTrialRequest,
};
use super::suite::PythonSuite;
use crate::adapter::WorkerEnv;
use crate::model::Test;
use crate::system::{Channel, ChannelError, ExitReason, Guest};

/// The time for whatever a server does between trials. It only catches a server that is stuck.
const STUCK_SERVER_LIMIT: Duration = Duration::from_secs(60);
/// The time that the guest gets to exit by itself.
const EXIT_GRACE: Duration = Duration::from_secs(2);
/// A server may take this multiple of the baseline's collection time to start.
const START_FACTOR: u32 = 20;

/// One worker's guest process, and the fork servers that it has started.
pub struct ForkServers {
    /// The running servers. At most one of them pauses at an import.
    servers: Vec<(ForkPoint, Channel)>,
    /// The channel to the guest's first process, which starts the servers.
    launcher: Channel,
    guest: Guest,
    start_limit: Duration,
}

impl ForkServers {
    /// Starts the guest, with no server yet.
    pub fn start(suite: &PythonSuite, entries: &PythonEntryLog, env: &WorkerEnv) -> Result<Self> {
        let start_limit = suite.collection_time * START_FACTOR + STUCK_SERVER_LIMIT;
        env.sandbox.clear_temp_dir()?;
        let guest = Guest::start(suite.invocation.trials_command(env)?, env.limits(start_limit))?;
        let mut launcher = guest.accept(start_limit)?;
        let files =
            suite.code.files.iter().zip(suite.code.file_probes()).zip(&entries.slots).map(|((file, probes), slots)| {
                let outline = probes.outline.as_ref().filter(|_| slots.is_some() || !probes.sites.is_empty());
                PythonFileOutline { path: env.path(file), outline, slots }
            });
        let tests = suite.tests.iter().zip(&suite.fingerprints);
        let file_of = |test: &Test| env.path(test.file.as_deref().unwrap_or("."));
        launcher.send(&ForkServerSetup {
            arguments: &suite.invocation.arguments,
            tree: env.sandbox.tree(),
            files: files.collect(),
            entry_log: entries.log.path(),
            tests: tests.map(|(test, &fingerprint)| (test.name.as_str(), file_of(test), fingerprint)).collect(),
            profile: &suite.profile,
            shortcuts: suite.shortcuts,
            has_finish_hooks: suite.has_finish_hooks,
        })?;
        launcher.receive::<ForkServerReady>(start_limit)?;
        Ok(Self { servers: Vec::new(), launcher, guest, start_limit })
    }

    /// Starts the server for this point unless it is running. If forks are not safe at an import, the server for that
    /// import pauses before the framework starts instead.
    pub fn ensure_server(&mut self, point: ForkPoint) -> Result<()> {
        if self.servers.iter().any(|(other, _)| *other == point) {
            return Ok(());
        }
        let is_import = |point: &ForkPoint| matches!(point, ForkPoint::Import { .. });
        self.servers.retain(|(other, _)| !(is_import(&point) && is_import(other)));
        for actual_point in [point, ForkPoint::Start] {
            self.launcher.send(&actual_point)?;
            let mut server = self.guest.accept(self.start_limit)?;
            if server.receive::<ForkServerReady>(self.start_limit)?.is_ready {
                self.servers.push((point, server));
                return Ok(());
            }
            if !is_import(&point) {
                break;
            }
        }
        bail!("the tests' process cannot be forked while a thread runs or its database is in use")
    }

    /// Runs a trial in a fork of the server that [`Self::ensure_server`] has started for this point.
    pub fn run_in_fork(
        &mut self,
        point: ForkPoint,
        request: &PythonTrialRequest,
        time_limit: Duration,
        env: &WorkerEnv,
    ) -> Result<PythonTrialReply> {
        let Some((_, server)) = self.servers.iter_mut().find(|(other, _)| *other == point) else {
            bail!("the fork server is not running")
        };
        server.send(request)?;
        let mut reply: PythonTrialReply = server.receive(STUCK_SERVER_LIMIT)?;
        if reply.outcome == PythonOutcome::Started {
            reply = match server.receive_by(&mut self.guest.deadline(time_limit)) {
                Err(ChannelError::TimedOut) => {
                    server.send(&PythonStopRequest { stop: true })?;
                    let reply = server.receive(STUCK_SERVER_LIMIT)?;
                    server.receive::<PythonTrialReply>(STUCK_SERVER_LIMIT)?;
                    reply
                }
                reply => reply?,
            };
        }
        env.sandbox.clear_temp_dir()?;
        Ok(reply)
    }

    /// Runs a trial in the guest's first process, which then exits. This is for a Python that has no `os.fork`.
    pub fn run_without_fork(mut self, request: &PythonTrialRequest, time_limit: Duration) -> Result<PythonTrialReply> {
        self.launcher.send(request)?;
        let first: PythonTrialReply = self.launcher.receive(STUCK_SERVER_LIMIT)?;
        if first.outcome != PythonOutcome::Started {
            return Ok(first);
        }
        let outcome = match self.launcher.receive_by(&mut self.guest.deadline(time_limit)) {
            Err(ChannelError::TimedOut) => PythonOutcome::TimedOut,
            Err(ChannelError::Closed) => {
                let _ = self.guest.accept(EXIT_GRACE);
                match self.guest.end().0 {
                    ExitReason::Exited(0) => PythonOutcome::ExitedEarly,
                    _ => PythonOutcome::Crashed,
                }
            }
            reply => return Ok(reply?),
        };
        Ok(outcome.into())
    }

    /// Lets every server end its forks and exit. Returns the last exception that the guest printed.
    pub fn end(self) -> Option<String> {
        drop((self.servers, self.launcher));
        let _ = self.guest.accept(EXIT_GRACE);
        let (_, output) = self.guest.end();
        output.lines().rfind(|line| line.contains("Error: ")).map(str::to_owned)
    }
}
