//! The guard of a copy on macOS, which is a `sandbox-exec` profile.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};

use super::primitives::{AccessObserver, NO_OVERLAY, SANDBOX_EXEC};
use crate::sandbox::backend::{Interference, SandboxBackend, SandboxRequest};
use crate::sandbox::mirror::Mirror;
use crate::sandbox::snapshot::Snapshot;
use crate::sandbox::tree::ListingKind;
use crate::system::Command;

/// Where programs keep caches, logs and temporary files, in the home folder and outside it.
const OPEN_IN_HOME: &[&str] = &[".cache", "Library/Caches", "Library/Logs", "Library/pnpm"];
const OPEN_ELSEWHERE: &[&str] = &["/dev", "/private/tmp", "/private/var/folders", "/private/var/tmp"];

/// Fails, since the overlay level needs Linux.
pub fn open_overlay(_snapshot: &Snapshot, _request: &SandboxRequest, _home: &Path) -> Result<Arc<dyn SandboxBackend>> {
    bail!(NO_OVERLAY)
}

/// Confines a sandbox's processes with a `sandbox-exec` profile.
pub struct SandboxExecGuard {
    profile: PathBuf,
}

impl SandboxExecGuard {
    /// Writes the profile for the sandbox in `home`.
    pub fn start(snapshot: &Snapshot, request: &SandboxRequest, home: &Path, _: &Arc<Mutex<Mirror>>) -> Result<Self> {
        let (isolation, users_home) = (&snapshot.isolation, std::env::home_dir().unwrap_or_default());
        let mut open: Vec<PathBuf> = OPEN_IN_HOME.iter().map(|folder| users_home.join(folder)).collect();
        open.extend(OPEN_ELSEWHERE.iter().map(PathBuf::from).chain(isolation.writable.iter().cloned()));
        open.extend(isolation.caches_for(request));
        let mut closed = vec![isolation.root.clone(), isolation.pool.folder().to_owned()];
        snapshot.listing.walk(Path::new(""), &mut |_, node| {
            if let ListingKind::Link(target) = &node.kind {
                closed.extend(dunce::canonicalize(target).ok().filter(|_| target.is_absolute()));
            }
            true
        });
        // Of the rules that match a path, the last one counts.
        let rule = |action: &str, folders: &[PathBuf]| {
            let filters =
                folders.iter().map(|folder| format!(" (subpath {})", serde_json::json!(folder.to_string_lossy())));
            format!("({action} file-write*{})\n", filters.collect::<String>())
        };
        let rules = [rule("deny", &[]), rule("allow", &open), rule("deny", &closed), rule("allow", &[home.to_owned()])];
        let profile = isolation.new_folder()?.join("profile.sb");
        fs::write(&profile, format!("(version 1)\n(allow default)\n{}", rules.concat()))?;
        Ok(Self { profile })
    }

    /// Returns a command whose process is confined to the sandbox.
    pub fn command(&self, program: &OsStr) -> Command {
        let mut command = Command::unconfined(SANDBOX_EXEC);
        command.arg("-f").arg(&self.profile).arg(program);
        command
    }

    /// Fails, since `sandbox-exec` does not report what was read.
    pub fn observe(&self) -> Result<AccessObserver> {
        Ok(AccessObserver::start()?)
    }

    /// Does nothing, since the profile is the same with and without mutants.
    pub fn restrict_for_mutants(&self) {}

    /// Does nothing, since `sandbox-exec` does not report what was written.
    pub fn remove_outside_files(&self) {}

    /// Returns `None`, since `sandbox-exec` does not report what it denied.
    pub fn take_interference(&self) -> Option<Interference> {
        None
    }
}
