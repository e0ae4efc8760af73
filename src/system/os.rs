//! The calls that differ between operating systems.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};

/// A command line as the user would type it.
pub fn shell(line: &str) -> [&str; 3] {
    ["sh", "-c", line]
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Becomes `command`, so that its exit is this process's own. Returns only if it cannot start.
pub fn replace_process(mut command: Command) -> io::Error {
    command.exec()
}

/// The files that this process's output goes to, where the system tells.
pub fn log_files() -> impl Iterator<Item = std::path::PathBuf> {
    ["/proc/self/fd/1", "/proc/self/fd/2"].into_iter().filter_map(|stream| std::fs::read_link(stream).ok())
}

pub(super) fn lead_a_group(command: &mut Command) {
    command.process_group(0);
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(id).ok()?)
}

pub(super) fn end_group(leader: u32) {
    if let Some(leader) = pid(leader) {
        // The group is often empty already.
        let _ = rustix::process::kill_process_group(leader, Signal::KILL);
    }
}

/// Waits without reaping, so that the id stays ours until its group has been ended.
pub(super) fn await_exit(child: u32) {
    let Some(child) = pid(child) else { return };
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    let _ = rustix::io::retry_on_intr(|| rustix::process::waitid(WaitId::Pid(child), options));
}

pub(super) fn signal_of(status: ExitStatus) -> i32 {
    status.signal().unwrap_or_default()
}

/// Set from outside after the start, since a hook before `exec` would make every start a slow `fork`.
#[cfg(target_os = "linux")]
pub(super) fn limit_memory(child: u32, bytes: u64) {
    use rustix::process::{Resource, Rlimit, prlimit};
    let exactly = |limit| Rlimit { current: Some(limit), maximum: Some(limit) };
    if let Some(child) = pid(child) {
        // These fail when the child has gone, or when the user's own limit is lower.
        let _ = prlimit(Some(child), Resource::Data, exactly(bytes));
        let _ = prlimit(Some(child), Resource::Core, exactly(0));
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn limit_memory(_child: u32, _bytes: u64) {}

/// Ends the descendants that left their groups, known by a `NAME=value` that only they inherited.
pub(super) fn end_marked(mark: &str) {
    for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Some(id) = entry.file_name().to_str().and_then(|name| pid(name.parse().ok()?)) else { continue };
        let environment = std::fs::read(entry.path().join("environ")).unwrap_or_default();
        if environment.split(|&byte| byte == 0).any(|variable| variable == mark.as_bytes()) {
            let _ = rustix::process::kill_process(id, Signal::KILL);
        }
    }
}

/// Changes whenever a file's content or mode does, even if its modification time is set back.
pub(super) fn stamp(metadata: &Metadata) -> [i64; 4] {
    let nanoseconds = |seconds: i64, rest: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(rest);
    [
        metadata.len().cast_signed(),
        nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
        nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
        metadata.ino().cast_signed(),
    ]
}

/// A folder in the system's temporary one that only this user can enter.
pub(super) fn private_folder(name: &str) -> io::Result<std::path::PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let folder = std::env::temp_dir().join(format!("{name}-{user}"));
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    if std::fs::symlink_metadata(&folder)?.uid() != user {
        return Err(io::Error::other(format!("{} belongs to another user", folder.display())));
    }
    folder.canonicalize()
}
