//! The guest that traces, which is started again for each run of the suite where it cannot fork.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Error, Result, anyhow};

use super::guest_command;
use super::protocol::{News, Survey, TraceRequest, TraceSetup, TracedRun};
use crate::adapter::WorkerEnv;
use crate::model::ProjectError;
use crate::system::{Channel, ChannelError, Guest, Limits};

pub const GRACE: Duration = Duration::from_secs(10);
const SHOWN_LINES: usize = 15;

pub struct Tracer {
    python: PathBuf,
    setup: String,
    pub has_fork: bool,
    is_spent: bool,
    channel: Channel,
    guest: Guest,
}

impl Tracer {
    pub fn start(python: PathBuf, setup: &TraceSetup, env: &WorkerEnv) -> Result<(Self, Survey)> {
        Self::with(python, serde_json::to_string(setup)?, env)
    }

    fn with(python: PathBuf, setup: String, env: &WorkerEnv) -> Result<(Self, Survey)> {
        let guest = Guest::start(guest_command(env, &python, "trace"), env.limits(Limits::SETUP.time))?;
        let surveyed = guest.accept(Limits::SETUP.time).and_then(|mut channel| {
            channel.send_line(&setup)?;
            Ok((channel.receive::<Survey>(Limits::SETUP.time)?, channel))
        });
        match surveyed {
            Ok((survey, channel)) => {
                Ok((Self { python, setup, has_fork: survey.has_fork, is_spent: false, channel, guest }, survey))
            }
            Err(silence) => Err(with_last_words(silence.into(), &last_words(guest))),
        }
    }

    /// Of the run that is under way, or of a new one.
    pub fn news(&mut self, start: Option<TracedRun>, limit: Duration, env: &WorkerEnv) -> Result<News> {
        if start.is_some() && std::mem::replace(&mut self.is_spent, !self.has_fork) {
            *self = Self { is_spent: true, ..Self::with(self.python.clone(), self.setup.clone(), env)?.0 };
        }
        let sent = self.channel.send(&TraceRequest { start, seconds: limit.as_secs_f64() });
        match sent.and_then(|()| self.channel.receive(limit + GRACE)) {
            Err(ChannelError::Closed | ChannelError::TimedOut) if !self.has_fork => {
                self.guest.stop();
                Ok(News::Stopped)
            }
            news => Ok(news?),
        }
    }

    /// An error gains the last that the guest has printed.
    pub fn end<T>(self, result: Result<T>) -> Result<T> {
        // With its channel closed it ends the last run, and then itself.
        drop(self.channel);
        let words = last_words(self.guest);
        result.map_err(|error| with_last_words(error, &words))
    }
}

fn last_words(guest: Guest) -> String {
    let _ = guest.accept(GRACE);
    let (_, output) = guest.end();
    let lines: Vec<&str> = output.trim().lines().collect();
    lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n")
}

fn with_last_words(error: Error, words: &str) -> Error {
    if error.is::<ProjectError>() || words.is_empty() { error } else { anyhow!("{error}\n{words}") }
}
