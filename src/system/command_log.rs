//! Writes the start and the end of each command to the debug log. Its environment and output are never logged.

use std::ffi::OsStr;
use std::fmt::{self, Display};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

/// A command whose start has been logged. Its number pairs the two events, since workers run commands at the same time.
#[derive(Clone, Copy)]
pub(super) struct CommandLog {
    number: u64,
    start_time: Instant,
}

impl CommandLog {
    /// Logs that a command is about to start, with its folder, program and arguments.
    pub(super) fn start(command: &Command) -> Self {
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);
        let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
        let folder = command.get_current_dir().unwrap_or(".".as_ref());
        tracing::debug!("command {number} starts in {}: {}", folder.display(), CommandWords(command));
        Self { number, start_time: Instant::now() }
    }

    /// Logs how the command has ended, and how long it took.
    pub(super) fn end(self, outcome: impl Display) {
        tracing::debug!(
            "command {} ended after {:.3} s: {outcome}",
            self.number,
            self.start_time.elapsed().as_secs_f64()
        );
    }

    /// Logs that the command could not be started.
    pub(super) fn fail(self, error: &std::io::Error) {
        tracing::debug!("command {} could not start: {error}", self.number);
    }
}

/// Shows a command's program and arguments. The `Debug` form of a command would show its environment too.
struct CommandWords<'a>(&'a Command);

impl Display for CommandWords<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.0.get_program().display())?;
        // Nothing is escaped, or a secret in an argument would no longer match the value that the log masks.
        self.0.get_args().map(OsStr::to_string_lossy).try_for_each(|argument| {
            let quote = if argument.is_empty() || argument.contains(char::is_whitespace) { "'" } else { "" };
            match argument.lines().count() {
                0 | 1 => write!(formatter, " {quote}{argument}{quote}"),
                lines => write!(formatter, " <{lines} lines>"),
            }
        })
    }
}
