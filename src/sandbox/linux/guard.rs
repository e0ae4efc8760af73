//! The guard of a copy on Linux. Landlock denies every write outside the sandbox, and a supervisor makes the exceptions.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use landlock::{ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};

use super::outside_writes::OutsideWrites;
use super::places::KERNEL_FOLDERS;
use super::seccomp::{Listener, Reply};
use super::supervisor::Supervisor;
use super::syscalls;
use crate::sandbox::backend::{Interference, SandboxRequest};
use crate::sandbox::mirror::Mirror;
use crate::sandbox::snapshot::Snapshot;
use crate::system::{Command, Launcher};

/// Confines the processes of one sandbox.
pub(in crate::sandbox) struct Guard {
    launcher: Launcher,
    outside: Arc<Mutex<OutsideWrites>>,
}

/// Finds out whether the guard works here, on a thread that ends afterwards.
pub fn check_guard() -> Result<()> {
    let launcher = Launcher::start()?;
    let listener = confine(&launcher, Vec::new())?;
    std::thread::scope(|scope| {
        scope.spawn(move || launcher.call(|| fs::create_dir("/")));
        let call = listener.next().context("seccomp holds no call")?;
        let decoded = syscalls::decode(&call);
        listener.reply(&call, Reply::Continue);
        decoded.map(drop).context("cannot read a process's memory")
    })
}

/// Lets the launcher's processes write only below `folders`, and has their writes held for the returned listener.
fn confine(launcher: &Launcher, folders: Vec<PathBuf>) -> Result<Listener> {
    // A socket holds nobody's data, and no supervisor could bind one for a process.
    let writes = |version| AccessFs::from_write(version) & !AccessFs::MakeSock;
    let restrict = move || -> Result<_, landlock::RulesetError> {
        // The first version forbids every move between folders, and the third adds truncation.
        let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(writes(ABI::V2))?;
        let ruleset = required.set_compatibility(CompatLevel::BestEffort).handle_access(writes(ABI::V3))?;
        ruleset.create()?.add_rules(path_beneath_rules(folders, writes(ABI::V3)))?.restrict_self()
    };
    let restricted = launcher.call(|| restrict().map_err(io::Error::other));
    restricted.ok().context("it needs Landlock, as Linux has it since 5.19")?;
    launcher.call(|| Listener::install(&syscalls::traps())).context("cannot install a seccomp filter")
}

impl Guard {
    pub fn start(snapshot: &Snapshot, request: &SandboxRequest, home: &Path, mirror: &Arc<Mutex<Mirror>>) -> Result<Self> {
        let isolation = snapshot.isolation.clone();
        // Shared memory must be writable, unless the user's files lie there too.
        let holds_users_files = |folder: &Path| isolation.root.starts_with(folder) || home.starts_with(folder);
        let mut open = vec![home.to_owned()];
        for folder in KERNEL_FOLDERS.map(Path::new) {
            if holds_users_files(folder) {
                open.extend(fs::read_dir(folder)?.flatten().map(|it| it.path()).filter(|it| !it.is_symlink() && !holds_users_files(it)));
            } else {
                open.push(folder.to_owned());
            }
        }
        let launcher = Launcher::start()?;
        let listener = confine(&launcher, open.clone())?;
        let outside = Arc::new(Mutex::new(OutsideWrites::new(&isolation, request)));
        let copies = snapshot.copies.clone();
        let supervisor = Supervisor { isolation, copies, open, mirror: mirror.clone(), outside: outside.clone() };
        supervisor.repeat_redirects()?;
        std::thread::Builder::new().spawn(move || {
            while let Some(call) = listener.next() {
                listener.reply(&call, supervisor.answer(&call));
            }
        })?;
        Ok(Self { launcher, outside })
    }

    pub fn command(&self, program: &OsStr) -> Command {
        Command::new(program, Some(self.launcher.clone()))
    }

    pub fn admit_mutants(&self) {
        self.outside.lock().unwrap().has_mutants = true;
    }

    pub fn remove_outside_files(&self) {
        self.outside.lock().unwrap().end_trial();
    }

    pub fn take_interference(&self) -> Option<Interference> {
        self.outside.lock().unwrap().interference.take()
    }
}

