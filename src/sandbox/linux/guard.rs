//! The guard of a copy on Linux. Landlock denies every write outside the sandbox, and a supervisor makes the exceptions.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::confinement::confine;
use super::observer::AccessObserver;
use super::outside_writes::OutsideWrites;
use super::places::KERNEL_FOLDERS;
use super::seccomp::SeccompReply;
use super::supervisor::SyscallSupervisor;
use super::{read_calls, syscalls};
use crate::sandbox::backend::{Interference, SandboxRequest};
use crate::sandbox::mirror::Mirror;
use crate::sandbox::snapshot::Snapshot;
use crate::system::{Command, Launcher};

/// Confines the processes of one sandbox.
pub struct LandlockGuard {
    launcher: Launcher,
    supervisor: Arc<SyscallSupervisor>,
}

impl LandlockGuard {
    /// Restricts a new launcher thread to the sandbox in `home`, and starts its supervisor.
    pub fn start(
        snapshot: &Snapshot,
        request: &SandboxRequest,
        home: &Path,
        mirror: &Arc<Mutex<Mirror>>,
    ) -> Result<Self> {
        let isolation = snapshot.isolation.clone();
        // Shared memory must be writable, unless the user's files lie there too.
        let holds_users_files = |folder: &Path| isolation.root.starts_with(folder) || home.starts_with(folder);
        let mut open = vec![home.to_owned()];
        for folder in KERNEL_FOLDERS.map(Path::new) {
            if holds_users_files(folder) {
                open.extend(
                    fs::read_dir(folder)?
                        .flatten()
                        .map(|it| it.path())
                        .filter(|it| !it.is_symlink() && !holds_users_files(it)),
                );
            } else {
                open.push(folder.to_owned());
            }
        }
        let launcher = Launcher::start()?;
        let listener = confine(&launcher, open.clone(), syscalls::traps())?;
        let outside = Arc::new(Mutex::new(OutsideWrites::new(&isolation, request)));
        let copies = snapshot.copies.clone();
        let supervisor = Arc::new(SyscallSupervisor { isolation, copies, open, mirror: mirror.clone(), outside });
        supervisor.repeat_redirects()?;
        let guard = Self { launcher, supervisor: supervisor.clone() };
        std::thread::Builder::new().spawn(move || {
            while let Some(call) = listener.next() {
                listener.reply(&call, supervisor.answer(&call));
            }
        })?;
        Ok(guard)
    }

    /// Starts an observer whose processes are confined in the same way, and have the same supervisor.
    pub fn observe(&self) -> Result<AccessObserver> {
        let (launcher, supervisor, writes) = (Launcher::start()?, self.supervisor.clone(), syscalls::traps());
        // The observer's traps come first, since they hold every `open` and the guard's only some.
        let traps = read_calls::traps().into_iter().chain(syscalls::traps()).collect();
        let listener = confine(&launcher, supervisor.open.clone(), traps)?;
        Ok(AccessObserver::listen(launcher, listener, move |call| {
            if writes.iter().any(|trap| trap.holds(call)) { supervisor.answer(call) } else { SeccompReply::Continue }
        })?)
    }

    /// Returns a command whose process is confined to the sandbox.
    pub fn command(&self, program: &OsStr) -> Command {
        Command::new(program, Some(self.launcher.clone()))
    }

    /// Takes away the rights that only code with no mutant has.
    pub fn restrict_for_mutants(&self) {
        self.supervisor.outside.lock().unwrap().has_mutants = true;
    }

    /// Removes what a mutant has made outside the sandbox.
    pub fn remove_outside_files(&self) {
        self.supervisor.outside.lock().unwrap().end_trial();
    }

    /// Returns the most serious interference since the last call.
    pub fn take_interference(&self) -> Option<Interference> {
        self.supervisor.outside.lock().unwrap().interference.take()
    }
}
