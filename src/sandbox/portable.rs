//! Write isolation on macOS and Windows. Neither has an overlay, and only macOS can guard a copy.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use anyhow::{Result, bail, ensure};

use super::backend::{Backend, Interference, SandboxRequest};
use super::mirror::Mirror;
use super::snapshot::Snapshot;
use super::tree::{Kind, Node};
use crate::system::{self, Command};

/// `sandbox-exec` can only deny a write, so whatever tests may write is copied beforehand.
pub const GUARD_COPIES_ON_WRITE: bool = false;
const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";
const NO_OVERLAY: &str = "it needs Linux";
/// Where programs keep caches, logs and temporary files, in the home folder and outside it.
const OPEN_IN_HOME: &[&str] = &[".cache", "Library/Caches", "Library/Logs", "Library/pnpm"];
const OPEN_ELSEWHERE: &[&str] = &["/dev", "/private/tmp", "/private/var/folders", "/private/var/tmp"];

pub fn serve_probe_if_asked() -> Option<ExitCode> {
    None
}

pub fn check_overlay(_root: &Path) -> Result<()> {
    bail!(NO_OVERLAY)
}

pub fn enter_namespace() -> Result<()> {
    bail!(NO_OVERLAY)
}

pub fn mount_memory(_folder: &Path) -> Result<()> {
    bail!(NO_OVERLAY)
}

pub fn whiteout(_path: &Path) -> io::Result<()> {
    Err(io::Error::other(NO_OVERLAY))
}

pub(super) fn mount_snapshot(_root: &Path, _copies: &Path, _listing: &Arc<Node>, _view: &Path) -> Result<PathBuf> {
    bail!(NO_OVERLAY)
}

pub(super) fn open_overlay(_snapshot: &Snapshot, _request: &SandboxRequest, _home: &Path) -> Result<Arc<dyn Backend>> {
    bail!(NO_OVERLAY)
}

pub fn check_guard() -> Result<()> {
    ensure!(cfg!(target_os = "macos"), "it needs Linux or macOS");
    let mut trial = Command::unconfined(SANDBOX_EXEC);
    trial.args(["-p", "(version 1) (allow default) (deny file-write*)", "/usr/bin/true"]);
    system::stdout_of(trial).map(drop)
}

/// Confines a sandbox's processes with a `sandbox-exec` profile.
pub(super) struct Guard {
    profile: PathBuf,
}

impl Guard {
    pub fn start(snapshot: &Snapshot, request: &SandboxRequest, home: &Path, _: &Arc<Mutex<Mirror>>) -> Result<Self> {
        let (isolation, users_home) = (&snapshot.isolation, std::env::home_dir().unwrap_or_default());
        let mut open: Vec<PathBuf> = OPEN_IN_HOME.iter().map(|folder| users_home.join(folder)).collect();
        open.extend(OPEN_ELSEWHERE.iter().map(PathBuf::from).chain(isolation.writable.iter().cloned()));
        open.extend(isolation.caches_for(request));
        let mut closed = vec![isolation.root.clone(), isolation.pool.folder().to_owned()];
        snapshot.listing.walk(Path::new(""), &mut |_, node| {
            if let Kind::Link(target) = &node.kind {
                closed.extend(dunce::canonicalize(target).ok().filter(|_| target.is_absolute()));
            }
            true
        });
        // Of the rules that match a path, the last one counts.
        let rule = |action: &str, folders: &[PathBuf]| {
            let filters = folders.iter().map(|folder| format!(" (subpath {})", serde_json::json!(folder.to_string_lossy())));
            format!("({action} file-write*{})\n", filters.collect::<String>())
        };
        let rules = [rule("deny", &[]), rule("allow", &open), rule("deny", &closed), rule("allow", &[home.to_owned()])];
        let profile = isolation.new_folder()?.join("profile.sb");
        fs::write(&profile, format!("(version 1)\n(allow default)\n{}", rules.concat()))?;
        Ok(Self { profile })
    }

    pub fn command(&self, program: &OsStr) -> Command {
        let mut command = Command::unconfined(SANDBOX_EXEC);
        command.arg("-f").arg(&self.profile).arg(program);
        command
    }

    /// The profile is the same with and without mutants.
    pub fn admit_mutants(&self) {}

    /// `sandbox-exec` does not tell what was written.
    pub fn remove_outside_files(&self) {}

    /// `sandbox-exec` does not tell what it denied.
    pub fn take_interference(&self) -> Option<Interference> {
        None
    }
}
