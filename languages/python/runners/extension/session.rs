//! A pytest session that has collected its tests, and runs them as `guest/polymut_host.py` is asked to.
//!
//! | polymut sends | the guest answers |
//! |---|---|
//! | | `collected` |
//! | `tests`, and whether it `forks` for them | `test` for the first |
//! | whether it `goes_on` | `test` for the next, or `done`. Without a fork, `exit` follows. |

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::json;

use crate::adapter::{AfterHostTest, HostEnding, HostRun, HostSession, HostStart, HostTest, HostTestResult, WorkerEnv};
use crate::system::{Channel, ChannelError, Command, ExitReason, Guest, ProcessOutput};

/// The time on the clock that pytest gets, beyond its limit, to load its plugins or to exit.
const SPARE_TIME: Duration = Duration::from_secs(30);
/// pytest's exit codes when all tests have passed, and when it has found none.
const PASSING_CODES: [i32; 2] = [0, 5];

/// A message of the guest.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum PytestHostEvent {
    Collected { tests: Vec<CollectedHostTest>, can_fork: bool },
    Test { test: usize, passed: bool, seconds: f64 },
    Done { has_crashed: bool },
    Exit,
}

/// One test as the guest describes it.
#[derive(Deserialize)]
struct CollectedHostTest {
    key: String,
    name: String,
    path: PathBuf,
}

/// One pytest process.
pub struct PytestHostSession {
    /// `None` once the process has ended.
    guest: Option<Guest>,
    channel: Channel,
    tests: Vec<HostTest>,
    can_fork: bool,
}

impl PytestHostSession {
    /// Starts a pytest command that loads the guest, and waits until it has collected the tests.
    pub fn start(env: &WorkerEnv, command: Command, time_limit: Duration) -> Result<HostStart> {
        let guest = Guest::start(command, env.limits(time_limit))?;
        let mut channel = match guest.accept(time_limit + SPARE_TIME) {
            Ok(channel) => channel,
            Err(ChannelError::TimedOut) => return Ok(Err(HostEnding::TimedOut)),
            Err(_) => return Ok(Err(failure(output_of(guest)))),
        };
        let (tests, can_fork) = match channel.receive_by(&mut guest.deadline(time_limit)) {
            Ok(PytestHostEvent::Collected { tests, can_fork }) => (tests, can_fork),
            Err(ChannelError::TimedOut) => return Ok(Err(HostEnding::TimedOut)),
            _ => return Ok(Err(failure(await_exit(guest)))),
        };
        let described = |CollectedHostTest { key, name, path }| HostTest { key, name, file: env.relative(&path) };
        Ok(Ok(Box::new(Self {
            guest: Some(guest),
            channel,
            tests: tests.into_iter().map(described).collect(),
            can_fork,
        })))
    }
}

impl HostSession for PytestHostSession {
    fn tests(&self) -> &[HostTest] {
        &self.tests
    }

    fn can_be_kept(&self) -> bool {
        self.can_fork
    }

    fn run(&mut self, _env: &mut WorkerEnv, run: &HostRun, after_test: &mut AfterHostTest) -> Result<HostEnding> {
        let Some(guest) = self.guest.take() else { bail!("pytest has ended") };
        let (mut deadline, mut has_failed_test, mut is_stopped) = (guest.deadline(run.time_limit), false, false);
        self.channel.send(&json!({ "tests": run.tests, "forks": run.keeps_session }))?;
        loop {
            match self.channel.receive_by(&mut deadline) {
                Ok(PytestHostEvent::Test { test, passed, seconds }) => {
                    let duration = Duration::try_from_secs_f64(seconds).unwrap_or_default();
                    has_failed_test |= !passed;
                    is_stopped = after_test(HostTestResult { test, passed, duration }).is_break();
                    self.channel.send(&json!({ "goes_on": !is_stopped }))?;
                }
                Ok(PytestHostEvent::Done { has_crashed: false })
                    if run.is_unfiltered && !run.keeps_session && !is_stopped => {}
                Ok(PytestHostEvent::Done { has_crashed: false }) => {
                    self.guest = run.keeps_session.then_some(guest);
                    return Ok(HostEnding::Finished(None));
                }
                Ok(PytestHostEvent::Exit) => break,
                Err(ChannelError::TimedOut) => return Ok(HostEnding::TimedOut),
                _ => return Ok(HostEnding::Crashed),
            }
        }
        Ok(match await_exit(guest) {
            output @ ProcessOutput { exit_reason: ExitReason::Exited(code), .. }
                if has_failed_test || PASSING_CODES.contains(&code) =>
            {
                HostEnding::Finished(Some(output))
            }
            output => failure(output),
        })
    }
}

/// Lets pytest exit by itself, since its exit code counts.
fn await_exit(guest: Guest) -> ProcessOutput {
    // No other connection comes, so the wait ends when the process does.
    let _ = guest.accept(SPARE_TIME);
    output_of(guest)
}

fn output_of(guest: Guest) -> ProcessOutput {
    let (exit_reason, output) = guest.end();
    ProcessOutput { exit_reason, output, elapsed: Duration::ZERO }
}

/// Describes the end of a process that should have gone on, or should have passed.
fn failure(output: ProcessOutput) -> HostEnding {
    match output.exit_reason {
        ExitReason::Exited(code) if code != 0 && !output.ran_out_of_space() => HostEnding::Failed(output),
        _ => HostEnding::Crashed,
    }
}
