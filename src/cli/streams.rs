//! Writes to stdout and stderr. The standard print macros panic when a stream is closed or full, and these do not.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Context, Result};
use console::style;

use crate::report::printable;

/// Writes a line to stderr, with the arguments of `eprintln!`. A failure is ignored.
macro_rules! errln {
    ($($argument:tt)+) => {
        $crate::cli::streams::print_to_stderr(format_args!("{}\n", format_args!($($argument)+)))
    };
}

/// Writes to stderr. A failure is ignored, since there is nowhere left to report it.
pub fn print_to_stderr(text: impl Display) {
    let _ = io::stderr().write_all(text.to_string().as_bytes());
}

/// Writes to stdout. A reader that has closed the pipe, as `head` does, is no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

/// Formats a warning for stderr.
pub fn warning_line(text: &str) -> String {
    format!("{} {}", style("warning:").for_stderr().yellow().bold(), printable(text))
}

/// Formats an error for stderr.
pub fn error_line(text: &str) -> String {
    format!("{} {}", style("error:").for_stderr().red().bold(), printable(text))
}

/// Writes a warning to stderr.
pub fn warn(text: &str) {
    print_to_stderr(warning_line(text) + "\n");
}
