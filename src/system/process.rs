//! Runs a command in a process group of its own, under limits, and leaves no process behind.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::command::Command;
use super::command_log::CommandLog;
use super::deadline::Deadline;
use super::output::OutputCapture;
use super::{os, watchdog};

/// The limits on a command's time, memory and captured output.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The time limit, which counts as a [`Deadline`] does.
    pub time: Duration,
    /// The bytes of data that each process may use.
    pub memory: Option<u64>,
    /// The bytes of output to keep: half from the start, half from the end.
    pub output: usize,
}

impl Limits {
    /// The generous limits for builds, baselines and queries to a tool, in which no mutant runs.
    pub const SETUP: Self = Self { time: Duration::from_secs(2 * 60 * 60), memory: None, output: 256 << 20 };
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitReason {
    /// The process exited with this code.
    Exited(i32),
    /// This signal ended the process.
    Signalled(i32),
    /// The process was killed at its time limit.
    TimedOut {
        /// Whether it was proved never to end. Only [`run_native`] looks for such a proof.
        is_endless: bool,
    },
}

impl fmt::Display for ExitReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(formatter, "exit status: {code}"),
            Self::Signalled(signal) => write!(formatter, "signal: {signal}"),
            Self::TimedOut { is_endless: false } => formatter.write_str("timed out"),
            Self::TimedOut { is_endless: true } => formatter.write_str("timed out in an endless loop"),
        }
    }
}

/// The result of a command that has run to its end.
#[derive(Debug)]
pub struct ProcessOutput {
    pub exit_reason: ExitReason,
    /// Standard output and error, interleaved and without colours.
    pub output: String,
    pub elapsed: Duration,
}

impl ProcessOutput {
    /// Returns whether the command exited with 0.
    pub fn succeeded(&self) -> bool {
        self.exit_reason == ExitReason::Exited(0)
    }

    /// Returns whether the command failed and reported a full disk.
    pub fn ran_out_of_space(&self) -> bool {
        !self.succeeded() && self.output.to_lowercase().contains("no space left on device")
    }

    /// Returns the last `count` lines of the output.
    pub fn last_lines(&self, count: usize) -> String {
        let lines: Vec<&str> = self.output.trim_end().lines().collect();
        lines[lines.len().saturating_sub(count)..].join("\n")
    }
}

/// Runs `command` with no input. An error means that it did not start, or that the run is being stopped.
pub fn run(command: Command, limits: Limits) -> Result<ProcessOutput> {
    ProcessGroup::start(command, limits, None)?.finish(limits.time, None)
}

/// Runs a native program as [`run`] does, and at its time limit tries to prove that it would never end.
/// It may share memory through `own_file`, if that gives it no input.
pub fn run_native(command: Command, limits: Limits, own_file: &Path) -> Result<ProcessOutput> {
    ProcessGroup::start(command, limits, None)?.finish(limits.time, Some(own_file.to_owned()))
}

/// Runs a command, and returns its standard output alone. If it fails, the error holds the end of its standard error.
pub fn stdout_of(command: Command) -> Result<String> {
    Ok(capture_stdout(command)?.text())
}

/// Runs a command as [`stdout_of`] does, and returns its standard output unchanged.
pub(super) fn capture_stdout(command: Command) -> Result<OutputCapture> {
    let program = command.get_program().display().to_string();
    let (stdout, stdout_end) = io::pipe()?;
    let stdout = OutputCapture::start(stdout, Limits::SETUP.output);
    let finished = ProcessGroup::start(command, Limits::SETUP, Some(stdout_end))?.finish(Limits::SETUP.time, None)?;
    if !finished.succeeded() {
        bail!("{program} failed:\n{}", finished.last_lines(200));
    }
    Ok(stdout)
}

/// Runs another polymut with these arguments, and starts no thread for it. An error holds what it printed.
#[cfg(target_os = "linux")]
pub fn run_self(arguments: &[&std::ffi::OsStr]) -> Result<()> {
    let mut command = std::process::Command::new(std::env::current_exe()?);
    let log = CommandLog::start(command.args(arguments));
    let output = command.output().inspect_err(|error| log.fail(error))?;
    log.end(output.status);
    match String::from_utf8_lossy(&output.stdout).trim() {
        _ if output.status.success() => Ok(()),
        "" => bail!("the check ended with {}", output.status),
        message => bail!("{message}"),
    }
}

/// Hands this process over to `command`, so that the command's exit is its own. Returns only if that cannot start.
pub fn replace_process(command: std::process::Command) -> io::Error {
    let log = CommandLog::start(&command);
    let error = os::replace_process(command);
    log.fail(&error);
    error
}

/// A process and all that it starts. Dropping the group kills them.
pub(super) struct ProcessGroup {
    child: Child,
    log: CommandLog,
    /// How the group has ended, if that was at its time limit.
    timeout: Option<ExitReason>,
    exit_reason: Option<ExitReason>,
    pub(super) output: OutputCapture,
}

impl ProcessGroup {
    /// Starts a command with no input. Its standard output goes to `stdout` if that is given, and is captured
    /// otherwise.
    pub(super) fn start(mut command: Command, limits: Limits, stdout: Option<io::PipeWriter>) -> Result<Self> {
        let (pipe, pipe_end) = io::pipe()?;
        let stdout = stdout.map_or_else(|| pipe_end.try_clone(), Ok)?;
        command.stdin(Stdio::null()).stdout(stdout).stderr(pipe_end);
        let program = command.get_program().to_owned();
        let Command { mut inner, launcher } = command;
        let log = CommandLog::start(&inner);
        let mut spawn = move || watchdog::spawn(&mut inner, limits.memory);
        let child = match launcher {
            Some(launcher) => launcher.call(spawn),
            None => spawn(),
        };
        let child = child
            .inspect_err(|error| log.fail(error))
            .with_context(|| format!("cannot start {}", program.display()))?;
        Ok(Self { child, log, timeout: None, exit_reason: None, output: OutputCapture::start(pipe, limits.output) })
    }

    /// Returns the id of the group's first process.
    pub(super) fn leader(&self) -> u32 {
        self.child.id()
    }

    fn finish(mut self, limit: Duration, own_file: Option<PathBuf>) -> Result<ProcessOutput> {
        let start_time = Instant::now();
        let leader = self.leader();
        let (exited, exit) = mpsc::channel::<()>();
        let timer = std::thread::spawn(move || {
            let mut deadline = Deadline::start(leader, limit);
            while let Some(wait) = deadline.next_wait() {
                if exit.recv_timeout(wait) != Err(RecvTimeoutError::Timeout) {
                    return None;
                }
            }
            let is_endless = own_file.is_some_and(|file| os::loops_forever(leader, &file));
            os::end_group(leader);
            Some(ExitReason::TimedOut { is_endless })
        });
        os::await_exit(leader);
        let elapsed = start_time.elapsed();
        drop(exited);
        // The wait also ends when the timer stops the leader for a proof, so only now has the leader surely ended.
        self.timeout = timer.join().unwrap_or_default();
        let exit_reason = self.end();
        if watchdog::is_stopping() {
            bail!("the run was stopped");
        }
        Ok(ProcessOutput { exit_reason, output: self.output.text(), elapsed })
    }

    /// Kills whatever is left of the group, and returns how its first process ended.
    pub(super) fn end(&mut self) -> ExitReason {
        *self.exit_reason.get_or_insert_with(|| {
            os::end_group(self.child.id());
            watchdog::forget(self.child.id());
            let reason = match self.child.wait() {
                Ok(status) => status.code().map_or(ExitReason::Signalled(os::signal_of(status)), ExitReason::Exited),
                Err(_) => ExitReason::Signalled(0),
            };
            let reason = self.timeout.unwrap_or(reason);
            self.log.end(reason);
            reason
        })
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.end();
    }
}

// The commands are for a POSIX shell.
#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn sh(line: &str) -> Command {
        let mut command = Command::unconfined(os::SHELL);
        os::set_shell_line(&mut command, line, &[]);
        command
    }

    #[test]
    fn a_flood_of_output_keeps_both_ends() {
        let flood = sh("echo first; yes | head -c 3000000; echo last; exit 7");
        let finished = run(flood, Limits { output: 1000, ..Limits::SETUP }).unwrap();
        assert_eq!(finished.exit_reason, ExitReason::Exited(7));
        assert!(finished.output.starts_with("first") && finished.output.ends_with("last\n"));
        assert!(finished.output.len() < 1100);
    }

    /// Returns the debug log of `action`.
    fn log_of(action: impl FnOnce()) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        let subscriber = tracing_subscriber::fmt()
            .with_max_level(tracing::Level::DEBUG)
            .with_writer(file.reopen().unwrap())
            .finish();
        // With only one subscriber, another test's thread could mark an event as disabled for all threads.
        let _second = tracing::Dispatch::new(tracing_subscriber::fmt().with_writer(io::sink).finish());
        tracing::subscriber::with_default(subscriber, action);
        std::fs::read_to_string(file.path()).unwrap()
    }

    #[test]
    fn a_command_is_logged_without_its_environment_or_output() {
        let mut command = sh("echo $TOKEN; exit 3");
        command.env("TOKEN", "hunter2").current_dir("/");
        let log = log_of(|| assert_eq!(run(command, Limits::SETUP).unwrap().output, "hunter2\n"));
        let [start, end] = log.lines().collect::<Vec<_>>()[..] else { panic!("{log}") };
        assert!(start.ends_with("starts in /: sh -c 'echo $TOKEN; exit 3'"), "{log}");
        assert!(end.ends_with(" s: exit status: 3") && !log.contains("hunter2"), "{log}");
    }

    #[test]
    fn the_log_shows_a_timeout_a_failed_start_and_a_group_that_is_dropped() {
        let log = log_of(|| {
            run(sh("sleep 600"), Limits { time: Duration::from_millis(20), ..Limits::SETUP }).unwrap();
            stdout_of(Command::unconfined("/no/such/program")).unwrap_err();
            ProcessGroup::start(sh("sleep 600"), Limits::SETUP, None).unwrap();
        });
        let ends = [" s: timed out", "could not start: ", " s: signal: 9"];
        assert_eq!((log.lines().count(), ends.map(|end| log.matches(end).count())), (6, [1; 3]), "{log}");
    }

    #[test]
    fn the_clock_ends_a_process_that_waits() {
        let limits = Limits { time: Duration::from_millis(20), ..Limits::SETUP };
        assert_eq!(run(sh("sleep 600"), limits).unwrap().exit_reason, ExitReason::TimedOut { is_endless: false });
    }

    #[test]
    fn the_cpu_time_of_a_child_ends_a_process_that_waits_for_it() {
        let limits = Limits { time: Duration::from_millis(200), ..Limits::SETUP };
        assert_eq!(
            run(sh("sh -c 'while :; do :; done'; true"), limits).unwrap().exit_reason,
            ExitReason::TimedOut { is_endless: false }
        );
    }

    #[test]
    fn an_answer_is_kept_apart_from_complaints() {
        assert_eq!(stdout_of(sh("cat; echo noise >&2; echo answer")).unwrap(), "answer\n");
        assert!(stdout_of(sh("echo broken >&2; false")).unwrap_err().to_string().contains("broken"));
    }
}
