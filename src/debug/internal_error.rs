//! Errors that are bugs in polymut: a panic on any thread, or a broken invariant.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::fmt;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

static HAS_OCCURRED: AtomicBool = AtomicBool::new(false);

/// A bug in polymut, as opposed to a problem with the user's input, project or machine.
/// Its text can quote anything, so it is shown only where secrets are masked.
#[derive(Clone, Debug)]
pub struct InternalError(pub String);

impl InternalError {
    /// Logs an error that the command works around for now. The command still ends with an internal error.
    pub fn record(&self) {
        HAS_OCCURRED.store(true, Ordering::SeqCst);
        tracing::debug!("{self}");
    }
}

impl fmt::Display for InternalError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "internal error: {}", self.0)
    }
}

impl std::error::Error for InternalError {}

/// Returns whether any thread has panicked or has recorded an [`InternalError`].
pub fn has_internal_error() -> bool {
    HAS_OCCURRED.load(Ordering::SeqCst)
}

/// Does `work`, and turns a panic in it into an [`InternalError`].
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(InternalError(message.unwrap_or("a panic with no message").to_owned()).into())
    })
}

/// Makes a panic on any thread record an [`InternalError`]. Only its location goes straight to stderr, since the
/// message may hold a secret.
pub fn install_panic_hook() {
    panic::set_hook(Box::new(|panic| {
        let location = panic.location().map(ToString::to_string).unwrap_or_default();
        let _ = writeln!(std::io::stderr(), "polymut panicked at {location}");
        let backtrace = Some(Backtrace::capture()).filter(|it| Backtrace::status(it) == BacktraceStatus::Captured);
        let backtrace = backtrace.map(|backtrace| format!("\n{backtrace}")).unwrap_or_default();
        InternalError(format!("panic at {location}: {}{backtrace}", panic.payload_as_str().unwrap_or_default()))
            .record();
    }));
}
