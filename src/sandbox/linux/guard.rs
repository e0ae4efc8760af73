//! The guard of a copy on Linux. Landlock denies every write outside the sandbox, and a supervisor makes the exceptions.
//!
//! The supervisor sees each call that would change a file before Landlock does. It replaces the placeholders on the
//! call's path by copies, and itself carries out the writes outside the sandbox that `outside_writes.rs` allows.
//! It also denies changes of mode and owner, which Landlock does not cover.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use landlock::{ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};
use rustix::fs::Access;
use rustix::io::Errno;

use super::outside_writes::OutsideWrites;
use super::places::KERNEL_FOLDERS;
use super::seccomp::{Listener, Notification, Reply};
use super::syscalls::{self, Operand, Operation, Request};
use crate::sandbox::backend::SandboxRequest;
use crate::sandbox::isolation::Isolation;
use crate::sandbox::mirror::Mirror;
use crate::sandbox::snapshot::Snapshot;
use crate::system::{Command, Launcher};

/// The kernel's own limit for one path.
const MOST_LINKS: usize = 40;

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
        self.outside.lock().unwrap().remove_what_mutants_made();
    }

    pub fn take_denied_write(&self) -> Option<PathBuf> {
        self.outside.lock().unwrap().denied.take()
    }
}

/// Answers the held calls of one sandbox's processes.
struct Supervisor {
    isolation: Arc<Isolation>,
    /// The snapshot's folder.
    copies: PathBuf,
    /// The folders in which Landlock allows writes.
    open: Vec<PathBuf>,
    mirror: Arc<Mutex<Mirror>>,
    outside: Arc<Mutex<OutsideWrites>>,
}

/// Where an operand of a call leads.
struct Resolved {
    /// It holds no symbolic link, except at its end.
    path: PathBuf,
    /// Whether this is the sandbox's counterpart of the file that the call names.
    is_redirected: bool,
    is_in_sandbox: bool,
}

impl Supervisor {
    fn answer(&self, call: &Notification) -> Reply {
        // Landlock still guards a process whose memory cannot be read.
        let Ok(request) = syscalls::decode(call) else { return Reply::Continue };
        self.try_to_answer(call.thread, &request).unwrap_or_else(|error| match request.operation {
            Operation::EnterFolder => Reply::Continue,
            _ => Reply::Failed(error),
        })
    }

    fn try_to_answer(&self, thread: u32, request: &Request) -> io::Result<Reply> {
        let operation = &request.operation;
        // Removing or replacing a placeholder needs no copy of what it stands for.
        let replaces = matches!(operation, Operation::Remove { is_folder: false } | Operation::Rename { .. });
        let target = self.locate(thread, &request.target, !replaces && !operation.needs_new_target())?;
        let source = request.source.as_ref().map(|source| match operation {
            Operation::HardLink => self.locate_for_reading(thread, source),
            _ => self.locate(thread, source, true),
        });
        let source = source.transpose()?;
        let operands = || std::iter::once(&target).chain(&source);
        if matches!(operation, Operation::EnterFolder) || operands().all(|it| it.is_in_sandbox && !it.is_redirected) {
            return Ok(Reply::Continue);
        }
        if matches!(operation, Operation::HardLink) && operands().any(|it| it.is_in_sandbox != target.is_in_sandbox) {
            // A write through the link would change the user's file. Tools copy it when they get this error.
            return Err(Errno::XDEV.into());
        }

        let is_present = target.path.symlink_metadata().is_ok();
        match is_present {
            true if operation.needs_new_target() => return Err(Errno::EXIST.into()),
            false if !operation.creates_target() => return Err(Errno::NOENT.into()),
            _ => {}
        }
        let mut outside = self.outside.lock().unwrap();
        let outside_paths = || operands().filter(|it| !it.is_in_sandbox).map(|it| &*it.path);
        if let Some(denied) = outside_paths().find(|path| !outside.allows(path, &self.isolation)) {
            let needs_right_to = if is_present && !replaces { denied } else { denied.parent().unwrap_or(denied) };
            rustix::fs::access(needs_right_to, Access::WRITE_OK)?;
            // Git refreshes the times of the objects that it borrows, and does without.
            if !matches!(operation, Operation::SetTimes) {
                outside.record_denial(denied, &self.isolation);
            }
            return Err(Errno::ACCESS.into());
        }
        let reply = match operation.is_on_metadata() && !target.is_redirected {
            true => Reply::Continue,
            false => operation.carry_out(&target.path, source.as_ref().map(|source| &*source.path))?,
        };
        let moves_users_file = source.as_ref().is_some_and(|it| !it.is_in_sandbox && !outside.is_made_by_mutant(&it.path));
        for path in outside_paths() {
            outside.record(path, path == target.path && !is_present && !moves_users_file, &self.isolation);
        }
        Ok(reply)
    }

    /// Resolves an operand that is written to. With `copies_last`, a placeholder at its end is replaced too.
    fn locate(&self, thread: u32, operand: &Operand, copies_last: bool) -> io::Result<Resolved> {
        let mut mirror = self.mirror.lock().unwrap();
        let mut follow = |path: &Path| {
            resolve(thread, path, operand.follows_link, |link, is_last| Ok((copies_last || !is_last) && mirror.materialize(link)?))
        };
        let path = follow(&full_path(thread, operand)?)?;
        // A process gets the original's own path by resolving a placeholder, or by opening it as a folder.
        let is_of_repository = path.starts_with(&self.isolation.root) || path.starts_with(&self.copies);
        let is_relative_to_folder = operand.descriptor.is_some() && operand.path.is_relative() && !operand.path.as_os_str().is_empty();
        let may_redirect = !self.is_open(&path) && (is_of_repository || is_relative_to_folder && !self.is_shared(&path));
        let Some(counterpart) = may_redirect.then(|| mirror.counterpart(&path)).flatten() else {
            return Ok(Resolved { is_in_sandbox: self.is_open(&path), is_redirected: false, path });
        };
        let path = resolve(thread, &counterpart, operand.follows_link, |link, is_last| {
            Ok((copies_last || !is_last) && mirror.materialize(link)?)
        })?;
        Ok(Resolved { is_in_sandbox: self.is_open(&path), is_redirected: true, path })
    }

    fn locate_for_reading(&self, thread: u32, operand: &Operand) -> io::Result<Resolved> {
        let path = resolve(thread, &full_path(thread, operand)?, operand.follows_link, |_, _| Ok(false))?;
        Ok(Resolved { is_in_sandbox: self.is_open(&path), is_redirected: false, path })
    }

    fn is_open(&self, path: &Path) -> bool {
        self.open.iter().any(|folder| path.starts_with(folder))
    }

    /// Whether processes use the real file at this path, and not its counterpart.
    fn is_shared(&self, path: &Path) -> bool {
        self.outside.lock().unwrap().is_shared(path, &self.isolation)
    }
}

/// An operand as an absolute path, which may still hold links.
fn full_path(thread: u32, operand: &Operand) -> io::Result<PathBuf> {
    if operand.path.is_absolute() {
        return Ok(operand.path.clone());
    }
    let start = operand.descriptor.map_or(format!("/proc/{thread}/cwd"), |it| format!("/proc/{thread}/fd/{it}"));
    let folder = fs::read_link(&start).map_err(|_| Errno::BADF)?;
    // A pipe and a deleted file have no path, so the kernel's own stands for them.
    let is_named = folder.is_absolute() && folder.symlink_metadata().is_ok();
    Ok(if is_named { folder.join(&operand.path) } else { PathBuf::from("/proc") })
}

/// Resolves the links in an absolute path as the kernel would for this thread. `materialize` is offered each link,
/// with whether it is the path's end, and returns true if it has replaced it.
fn resolve(
    thread: u32,
    path: &Path,
    follows_last: bool,
    mut materialize: impl FnMut(&Path, bool) -> io::Result<bool>,
) -> io::Result<PathBuf> {
    let mut rest: Vec<OsString> = path.iter().rev().map(OsStr::to_owned).collect();
    let (mut resolved, mut links) = (PathBuf::new(), 0);
    while let Some(name) = rest.pop() {
        match name.to_str() {
            Some(".") => continue,
            Some("..") => _ = resolved.pop(),
            Some("self" | "thread-self") if resolved == Path::new("/proc") => resolved.push(thread.to_string()),
            _ => resolved.push(name),
        }
        let target = match fs::read_link(&resolved) {
            Ok(target) => target,
            // A folder that is missing must not be skipped by a later `..`.
            Err(error) if !rest.is_empty() && error.kind() != io::ErrorKind::InvalidInput => return Err(error),
            Err(_) => continue,
        };
        let is_unnamed = resolved.starts_with("/proc") && (target.is_relative() || !target.exists());
        if materialize(&resolved, rest.is_empty())? || rest.is_empty() && (!follows_last || is_unnamed) {
            continue;
        }
        links += 1;
        if links > MOST_LINKS {
            return Err(Errno::LOOP.into());
        }
        resolved.pop();
        rest.extend(target.iter().rev().map(OsStr::to_owned));
    }
    Ok(resolved)
}
