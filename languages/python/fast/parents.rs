//! One worker's guest, and the parents in it from which trials are forked.

use std::time::Duration;

use anyhow::{Result, bail};

use super::protocol::{Answer, ExitReason, OutlinedFile, Readiness, Stop, TrialRequest, TrialSetup};
use super::{Prepared, guest_command};
use crate::adapter::WorkerEnv;
use crate::model::Test;
use crate::system::{self, Channel, ChannelError, Guest};

/// A parent keeps a trial's time limit itself, so this is only for one that is stuck.
const BACKSTOP: Duration = Duration::from_secs(60);
const FAREWELL: Duration = Duration::from_secs(2);
const START_PATIENCE: u32 = 20;

pub struct Parents {
    /// At most one that has collected the tests, and one other.
    waiting: Vec<(Stop, Channel)>,
    first: Channel,
    guest: Guest,
    start_limit: Duration,
}

impl Parents {
    pub fn start(prepared: &Prepared, env: &WorkerEnv) -> Result<Self> {
        let start_limit = prepared.collection_time * START_PATIENCE + BACKSTOP;
        env.sandbox.clear_temp_dir()?;
        let guest = Guest::start(guest_command(env, &prepared.python, "trials"), env.limits(start_limit))?;
        let mut first = guest.accept(start_limit)?;
        let files = prepared.files.iter().zip(&prepared.outlines);
        let tests = prepared.tests.iter().zip(&prepared.fingerprints);
        let file_of = |test: &Test| env.path(test.file.as_deref().unwrap_or("."));
        first.send(&TrialSetup {
            arguments: &prepared.arguments,
            tree: env.sandbox.tree(),
            files: files.map(|(file, outline)| OutlinedFile { path: env.path(file), outline }).collect(),
            tests: tests.map(|(test, &fingerprint)| (test.name.as_str(), file_of(test), fingerprint)).collect(),
            habits: &prepared.habits,
            shortcuts: prepared.shortcuts,
            needs_ending: prepared.needs_ending,
        })?;
        first.receive::<Readiness>(start_limit)?;
        Ok(Self { waiting: Vec::new(), first, guest, start_limit })
    }

    /// Makes sure that a parent waits at this stop, or as early as threads make it necessary.
    pub fn summon(&mut self, stop: Stop) -> Result<()> {
        if self.waiting.iter().any(|(other, _)| *other == stop) {
            return Ok(());
        }
        self.waiting.retain(|(other, _)| stop == Stop::Tests || *other == Stop::Tests);
        for place in [stop, Stop::Start] {
            self.first.send(&place)?;
            let mut parent = self.guest.accept(self.start_limit)?;
            if parent.receive::<Readiness>(self.start_limit)?.is_ready {
                self.waiting.push((stop, parent));
                return Ok(());
            }
            if stop == Stop::Tests {
                break;
            }
        }
        bail!("a thread is alive where the tests would be forked")
    }

    pub fn ask(&mut self, stop: Stop, request: &TrialRequest, env: &WorkerEnv) -> Result<Answer> {
        let Some((_, parent)) = self.waiting.iter_mut().find(|(other, _)| *other == stop) else {
            bail!("no process waits to fork the tests")
        };
        parent.send(request)?;
        let answer = parent.receive(Duration::from_secs_f64(request.seconds) + BACKSTOP)?;
        env.sandbox.clear_temp_dir()?;
        Ok(answer)
    }

    /// Where there is no `fork`, the first process runs the trial and ends.
    pub fn ask_once(mut self, request: &TrialRequest) -> Result<Answer> {
        self.first.send(request)?;
        let outcome = match self.first.receive(Duration::from_secs_f64(request.seconds)) {
            Err(ChannelError::TimedOut) => ExitReason::TimedOut,
            Err(ChannelError::Closed) => {
                let _ = self.guest.accept(FAREWELL);
                if self.guest.end().0 == system::ExitReason::Exited(0) {
                    ExitReason::Vanished
                } else {
                    ExitReason::Crashed
                }
            }
            answer => return Ok(answer?),
        };
        Ok(Answer { outcome, test: None, failures: Vec::new() })
    }

    /// Lets each process end its forks and wait for them, and gives the last exception that the guest printed.
    pub fn end(self) -> Option<String> {
        drop((self.waiting, self.first));
        let _ = self.guest.accept(FAREWELL);
        let (_, output) = self.guest.end();
        output.lines().rfind(|line| line.contains("Error: ")).map(str::to_owned)
    }
}
