//! The host's side of `guest/trace_server.py`, which instruments the files once and forks for each traced session.

use std::time::Duration;

use anyhow::{Error, Result, anyhow};

use super::invocation::PythonInvocation;
use super::protocol::{
    PythonEventRequest, PythonSessionEvent, PythonSessionOptions, TraceServerReady, TraceServerSetup,
};
use crate::adapter::WorkerEnv;
use crate::python::instrument::InstrumentedPython;
use crate::system::{Channel, ChannelError, Guest, Limits};

/// The time that the server may need beyond a session's own limit, and to exit.
pub const GRACE: Duration = Duration::from_secs(10);
/// How many lines of the server's output an error shows.
const SHOWN_LINES: usize = 15;

/// A running trace server.
pub struct TraceServer {
    /// Whether Python has `os.fork`. Without it, the server runs one session in its own process and then exits.
    pub has_fork: bool,
    channel: Channel,
    guest: Guest,
}

impl TraceServer {
    /// Starts a server, has it instrument the files, and records their probes in `code`.
    pub fn start(invocation: &PythonInvocation, code: &InstrumentedPython, env: &WorkerEnv) -> Result<Self> {
        let setup = TraceServerSetup {
            arguments: &invocation.arguments,
            tree: env.sandbox.tree(),
            files: code.file_requests(env),
            originals: env.project.sources.iter().map(|file| env.root.join(file)).collect(),
            child_log: env.sandbox.scratch().join("child-hits.txt"),
        };
        let guest = Guest::start(invocation.trace_command(env)?, env.limits(Limits::SETUP.time))?;
        let handshake = guest.accept(Limits::SETUP.time).and_then(|mut channel| {
            channel.send(&setup)?;
            Ok((channel.receive::<TraceServerReady>(Limits::SETUP.time)?, channel))
        });
        match handshake {
            Ok((ready, channel)) => {
                code.record_probes(ready.files)?;
                Ok(Self { has_fork: ready.has_fork, channel, guest })
            }
            Err(error) => Err(with_output(error.into(), &end_guest(guest))),
        }
    }

    /// Returns the next event of the current session, or the first one of the session that `start` describes.
    pub fn next_event(&mut self, start: Option<PythonSessionOptions>, limit: Duration) -> Result<PythonSessionEvent> {
        let sent = self.channel.send(&PythonEventRequest { start, seconds: limit.as_secs_f64() });
        match sent.and_then(|()| self.channel.receive(limit + GRACE)) {
            Err(ChannelError::Closed | ChannelError::TimedOut) if !self.has_fork => {
                self.guest.stop();
                Ok(PythonSessionEvent::Stopped)
            }
            event => Ok(event?),
        }
    }

    /// Ends the server, and returns the last lines that it printed.
    pub fn end(self) -> String {
        // Once its channel is closed, it ends its last session and exits.
        drop(self.channel);
        end_guest(self.guest)
    }
}

fn end_guest(guest: Guest) -> String {
    let _ = guest.accept(GRACE);
    let (_, output) = guest.end();
    let lines: Vec<&str> = output.trim().lines().collect();
    lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n")
}

/// Appends what [`TraceServer::end`] returned to an error.
pub fn with_output(error: Error, output: &str) -> Error {
    if output.is_empty() { error } else { anyhow!("{error}\n{output}") }
}
