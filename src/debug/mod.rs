//! Finding out why something happened: the log behind `-v` and `debug.log`, and errors in polymut itself.
//!
//! Any module logs with `tracing::debug!`. The events end up here, where secrets are masked before a line is written.

mod internal_error;
pub mod log;
pub mod log_file;
mod subscriber;

pub use internal_error::{InternalError, catch_panic, has_internal_error, install_panic_hook};
pub use subscriber::install_subscriber;
