//! Runs a command in a process group of its own, under limits, and leaves nothing behind.

use std::io;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::output::Capture;
use super::{Command, os, watchdog};

const SHOWN_ENTRIES: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// Bytes of data for each process.
    pub memory: Option<u64>,
    /// Bytes of output to keep: half from the start, half from the end.
    pub output: usize,
}

impl Limits {
    /// For builds, baselines and questions to a tool, where no mutant is at work.
    pub const SETUP: Self = Self { time: Duration::from_secs(2 * 60 * 60), memory: None, output: 256 << 20 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitReason {
    Exited(i32),
    Signalled(i32),
    TimedOut,
}

#[derive(Debug)]
pub struct ProcessOutput {
    pub ending: ExitReason,
    /// Standard output and error, interleaved and without colours.
    pub output: String,
    pub elapsed: Duration,
}

impl ProcessOutput {
    pub fn succeeded(&self) -> bool {
        self.ending == ExitReason::Exited(0)
    }

    pub fn ran_out_of_space(&self) -> bool {
        !self.succeeded() && self.output.to_lowercase().contains("no space left on device")
    }

    /// The end of the output, for a message. Listings are cut short, or they would push out their own cause.
    pub fn last_lines(&self, count: usize) -> String {
        let all: Vec<&str> = self.output.trim_end().lines().collect();
        let mut lines = Vec::new();
        for run in all.chunk_by(|one, next| is_listed(one) && is_listed(next)) {
            lines.extend(run.iter().copied().take(SHOWN_ENTRIES));
            lines.extend((run.len() > SHOWN_ENTRIES).then_some("\t…"));
        }
        lines[lines.len().saturating_sub(count)..].join("\n")
    }
}

/// A frame of a stack trace, or an entry of the class path that Maven prints when a plugin fails.
fn is_listed(line: &str) -> bool {
    line.starts_with([' ', '\t']) && line.trim_start().starts_with("at ") || line.starts_with("[ERROR] urls[")
}

/// Runs `command` with no input. An error means that it did not start, or that the run is being stopped.
pub fn run(command: Command, limits: Limits) -> Result<ProcessOutput> {
    Group::start(command, limits, None)?.finish(limits.time)
}

/// Asks a tool a question: its standard output alone, or an error with its complaint.
pub fn stdout_of(command: Command) -> Result<String> {
    Ok(answer_of(command)?.text())
}

pub(super) fn answer_of(command: Command) -> Result<Capture> {
    let program = command.get_program().display().to_string();
    let (answer, answer_end) = io::pipe()?;
    let answer = Capture::start(answer, Limits::SETUP.output);
    let finished = Group::start(command, Limits::SETUP, Some(answer_end))?.finish(Limits::SETUP.time)?;
    if !finished.succeeded() {
        bail!("{program} failed:\n{}", finished.last_lines(30));
    }
    Ok(answer)
}

/// Runs another polymut with these arguments, and starts no thread for it. An error holds what it printed.
#[cfg(target_os = "linux")]
pub fn run_self(arguments: &[&std::ffi::OsStr]) -> Result<()> {
    let output = std::process::Command::new(std::env::current_exe()?).args(arguments).output()?;
    match String::from_utf8_lossy(&output.stdout).trim() {
        _ if output.status.success() => Ok(()),
        "" => bail!("the check ended with {}", output.status),
        complaint => bail!("{complaint}"),
    }
}

/// A process and all that it starts. Dropping it ends them.
pub(super) struct Group {
    child: Child,
    ending: Option<ExitReason>,
    pub(super) output: Capture,
}

impl Group {
    pub(super) fn start(mut command: Command, limits: Limits, stdout: Option<io::PipeWriter>) -> Result<Self> {
        let (pipe, pipe_end) = io::pipe()?;
        let stdout = stdout.map_or_else(|| pipe_end.try_clone(), Ok)?;
        command.stdin(Stdio::null()).stdout(stdout).stderr(pipe_end);
        let program = command.get_program().to_owned();
        let Command { mut inner, launcher } = command;
        let mut spawn = move || watchdog::spawn(&mut inner, limits.memory);
        let child = match launcher {
            Some(launcher) => launcher.call(spawn),
            None => spawn(),
        };
        let child = child.with_context(|| format!("cannot start {}", program.display()))?;
        Ok(Self { child, ending: None, output: Capture::start(pipe, limits.output) })
    }

    pub(super) fn leader(&self) -> u32 {
        self.child.id()
    }

    fn finish(mut self, limit: Duration) -> Result<ProcessOutput> {
        let began = Instant::now();
        let leader = self.leader();
        let (exited, exit) = mpsc::channel::<()>();
        let clock = std::thread::spawn(move || {
            let late = exit.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
            if late {
                os::end_group(leader);
            }
            late
        });
        os::await_exit(leader);
        let elapsed = began.elapsed();
        drop(exited);
        let late = clock.join().unwrap_or(false);
        let ending = self.end();
        if watchdog::is_stopping() {
            bail!("the run was stopped");
        }
        Ok(ProcessOutput {
            ending: if late { ExitReason::TimedOut } else { ending },
            output: self.output.text(),
            elapsed,
        })
    }

    pub(super) fn end(&mut self) -> ExitReason {
        *self.ending.get_or_insert_with(|| {
            os::end_group(self.child.id());
            watchdog::forget(self.child.id());
            match self.child.wait() {
                Ok(status) => status.code().map_or(ExitReason::Signalled(os::signal_of(status)), ExitReason::Exited),
                Err(_) => ExitReason::Signalled(0),
            }
        })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.end();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sh(line: &str) -> Command {
        let mut command = Command::unconfined(os::SHELL);
        os::give_line(&mut command, line, &[]);
        command
    }

    #[test]
    fn a_flood_of_output_keeps_both_ends() {
        let flood = sh("echo first; yes | head -c 3000000; echo last; exit 7");
        let finished = run(flood, Limits { output: 1000, ..Limits::SETUP }).unwrap();
        assert_eq!(finished.ending, ExitReason::Exited(7));
        assert!(finished.output.starts_with("first") && finished.output.ends_with("last\n"));
        assert!(finished.output.len() < 1100);
    }

    #[test]
    fn a_long_stack_trace_leaves_room_for_its_cause() {
        let output = format!("noise\nUnsupported class file\n{}at last\n", "\tat a.B.c(B.java:1)\n".repeat(90));
        let finished = ProcessOutput { ending: ExitReason::Exited(1), output, elapsed: Duration::ZERO };
        let frames = "\tat a.B.c(B.java:1)\n".repeat(3);
        assert_eq!(finished.last_lines(6), format!("Unsupported class file\n{frames}\t…\nat last"));
    }

    #[test]
    fn a_long_class_path_leaves_room_for_its_cause() {
        let entries: Vec<String> = (0..90).map(|index| format!("[ERROR] urls[{index}] = file:/a.jar\n")).collect();
        let output = format!("[ERROR] A plugin failed\n{}[ERROR] -> [Help 1]\n", entries.concat());
        let finished = ProcessOutput { ending: ExitReason::Exited(1), output, elapsed: Duration::ZERO };
        let kept = entries[..3].concat();
        assert_eq!(finished.last_lines(6), format!("[ERROR] A plugin failed\n{kept}\t…\n[ERROR] -> [Help 1]"));
    }

    #[test]
    fn the_clock_ends_a_process_that_waits() {
        let limits = Limits { time: Duration::from_millis(20), ..Limits::SETUP };
        assert_eq!(run(sh("sleep 600"), limits).unwrap().ending, ExitReason::TimedOut);
    }

    #[test]
    fn an_answer_is_kept_apart_from_complaints() {
        assert_eq!(stdout_of(sh("cat; echo noise >&2; echo answer")).unwrap(), "answer\n");
        assert!(stdout_of(sh("echo broken >&2; false")).unwrap_err().to_string().contains("broken"));
    }
}
