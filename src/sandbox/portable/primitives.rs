//! The checks and primitives of write isolation on macOS and Windows.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use crate::sandbox::access_log::AccessLog;
use crate::sandbox::tree::ListingNode;
use crate::system::{self, Command};

/// The macOS program that runs a command under a profile.
pub(super) const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// The reason why the overlay level is not available.
pub(super) const NO_OVERLAY: &str = "it needs Linux";

/// Stands for the observer of reads, which only Linux has.
pub enum AccessObserver {}

impl AccessObserver {
    /// Fails, since observation needs Linux.
    pub fn start() -> io::Result<Self> {
        Err(io::Error::other(NO_OVERLAY))
    }

    /// Cannot be called, since there is no observer.
    pub fn command(&self, _program: &OsStr) -> Command {
        match *self {}
    }

    /// Cannot be called, since there is no observer.
    pub fn set_stage(&self, _stage: usize) {
        match *self {}
    }

    /// Cannot be called, since there is no observer.
    pub fn finish(self) -> AccessLog {
        match self {}
    }
}

/// Returns `None`, since only Linux starts a process to try the overlay level.
pub fn serve_probe_if_asked() -> Option<ExitCode> {
    None
}

/// Fails, since the overlay level needs Linux.
pub fn check_overlay(_root: &Path) -> Result<()> {
    bail!(NO_OVERLAY)
}

/// Fails, since the overlay level needs Linux.
pub fn enter_namespace() -> Result<()> {
    bail!(NO_OVERLAY)
}

/// Fails, since the overlay level needs Linux.
pub fn mount_memory(_folder: &Path) -> Result<()> {
    bail!(NO_OVERLAY)
}

/// Fails, since the overlay level needs Linux.
pub fn whiteout(_path: &Path) -> io::Result<()> {
    Err(io::Error::other(NO_OVERLAY))
}

/// Fails, since the overlay level needs Linux.
pub fn mount_snapshot(_root: &Path, _copies: &Path, _listing: &Arc<ListingNode>, _view: &Path) -> Result<PathBuf> {
    bail!(NO_OVERLAY)
}

/// Returns an error that says why the guarded level does not work here, if it does not.
pub fn check_guard() -> Result<()> {
    ensure!(cfg!(target_os = "macos"), "it needs Linux or macOS");
    let mut trial = Command::unconfined(SANDBOX_EXEC);
    trial.args(["-p", "(version 1) (allow default) (deny file-write*)", "/usr/bin/true"]);
    system::stdout_of(trial).map(drop)
}
