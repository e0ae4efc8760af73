//! The kinds of error that end a command, each with its message and exit code.

use std::path::PathBuf;

use anyhow::{Error, Result};

use super::exit::Exit;
use crate::debug::{InternalError, log};
use crate::model::ProjectError;

/// Why a command has failed.
#[derive(Debug)]
pub enum CommandError {
    /// Something that the user can fix: an argument, a setting, an unreadable file, a full disk.
    User(Error),
    /// A project cannot be judged.
    Project(Error),
    /// A bug in polymut. Holds any other error that the command ended with, which the bug may have caused.
    Internal(Option<Error>),
}

/// Where the user can read the debug log.
pub enum LogLocation {
    File(PathBuf),
    Stderr,
    Nowhere,
}

impl LogLocation {
    /// Returns where this process's log has gone.
    pub fn current() -> Self {
        log::path().map_or(if log::is_verbose() { Self::Stderr } else { Self::Nowhere }, Self::File)
    }
}

impl CommandError {
    /// Sorts a command's result by the type of its error. `has_internal_error` says whether any thread has met a bug,
    /// which outranks whatever the command returned.
    pub fn classify(result: Result<Exit>, has_internal_error: bool) -> Result<Exit, Self> {
        match result {
            Err(error) if error.is::<InternalError>() => Err(Self::Internal(None)),
            result if has_internal_error => Err(Self::Internal(result.err())),
            Err(error) if error.is::<ProjectError>() => Err(Self::Project(error)),
            result => result.map_err(Self::User),
        }
    }

    /// Returns the exit code for this kind of error.
    pub fn exit(&self) -> Exit {
        match self {
            Self::User(_) => Exit::BadInput,
            Self::Project(_) => Exit::CannotJudge,
            Self::Internal(_) => Exit::InternalError,
        }
    }

    /// Returns the message for the user. The text of an internal error is only in the log, where secrets are masked.
    pub fn message(&self, log: &LogLocation) -> String {
        let other = match self {
            Self::User(error) | Self::Project(error) => return format!("{error:#}"),
            Self::Internal(other) => other.as_ref().map(|error| format!("{error:#}\n")).unwrap_or_default(),
        };
        let details = match log {
            LogLocation::File(path) => format!("Please report it, with the log in {}", path.display()),
            LogLocation::Stderr => "Please report it, with the log above.".to_owned(),
            LogLocation::Nowhere => "Please run the command again with -v, and report it with that output.".to_owned(),
        };
        format!("{other}polymut had an internal error. This is a bug in polymut, not in your project. {details}")
    }
}

#[cfg(test)]
mod tests {
    use anyhow::{Context, anyhow};

    use super::*;
    use crate::debug::catch_panic;

    fn exit_code(result: Result<Exit>, has_internal_error: bool) -> u8 {
        CommandError::classify(result, has_internal_error).unwrap_or_else(|error| error.exit()).code()
    }

    #[test]
    fn the_type_of_an_error_decides_the_exit_code_whatever_context_it_has() {
        let errors = [
            anyhow!("unknown key"),
            std::io::Error::from(std::io::ErrorKind::StorageFull).into(),
            ProjectError::new("Its tests fail.", "Fix them.").into(),
            InternalError("a broken invariant".to_owned()).into(),
        ];
        assert_eq!(errors.map(|error| exit_code(Err(error).context("in some step"), false)), [2, 2, 3, 5]);
    }

    #[test]
    fn a_panic_on_this_thread_or_another_outranks_every_other_ending() {
        assert_eq!(exit_code(catch_panic(|| panic!("a bug")), false), 5);
        assert_eq!([false, true].map(|has_panicked| exit_code(Ok(Exit::GateMissed), has_panicked)), [1, 5]);
        let error = CommandError::classify(Err(anyhow!("the disk is full")), true).unwrap_err();
        assert!(error.message(&LogLocation::Stderr).starts_with("the disk is full\npolymut had an internal error."));
    }

    #[test]
    fn an_internal_error_points_to_the_log_and_does_not_quote_the_panic() {
        let error = CommandError::classify(catch_panic(|| panic!("hunter2")), true).unwrap_err();
        for (log, advice) in
            [(LogLocation::File("out/debug.log".into()), "out/debug.log"), (LogLocation::Nowhere, "-v")]
        {
            let message = error.message(&log);
            assert!(message.contains(advice) && !message.contains("hunter2"), "{message}");
        }
    }
}
