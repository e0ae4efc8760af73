//! The functions that Linux and macOS share.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::file_stamp::FileStamp;

/// The shell that runs the user's own commands.
pub const SHELL: &str = "sh";
/// The variables from which tools take their temporary folder.
pub const TEMP_DIR_VARIABLES: &[&str] = &["TMPDIR"];

/// Makes a [`SHELL`] command run a line as the user would type it, followed by arguments that it does not interpret.
pub fn set_shell_line(shell: &mut Command, line: &str, arguments: &[String]) {
    let quoted = shlex::try_join(arguments.iter().map(String::as_str)).unwrap_or_default();
    shell.arg("-c").arg(format!("{} {quoted}", line.trim_end()).trim_end());
}

/// Returns what to start for a program's name. The system searches the `PATH` itself, so that is just the name.
pub fn program(name: &OsStr, _search_path: impl FnOnce() -> Option<OsString>) -> OsString {
    name.to_owned()
}

/// Makes a symbolic link at `link`.
pub fn symlink(target: &Path, link: &Path, _is_folder: bool) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Lets the owner list and change a folder, whatever mode a test has given it.
pub fn make_accessible(folder: &Path) -> io::Result<()> {
    std::fs::set_permissions(folder, Permissions::from_mode(0o755))
}

/// Returns whether the owner can list and change a folder.
pub fn is_accessible(folder: &Metadata) -> bool {
    folder.mode() & 0o700 == 0o700
}

/// Swaps two entries in one step, so that no process finds either one missing.
pub fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

/// Makes a program available under a second path.
pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    symlink(program, link, false)
}

/// Replaces this process with `command`. Returns only if that cannot start.
pub fn replace_process(mut command: Command) -> io::Error {
    command.exec()
}

/// Waits for an exclusive lock on a folder, and holds it until the returned file is dropped.
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    let lock = File::open(folder)?;
    lock.lock().map(|()| lock)
}

/// Gives a command a process group of its own, so that the terminal's Ctrl-C does not reach it.
pub fn detach(command: &mut Command) {
    command.process_group(0);
}

pub(super) fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(id).ok()?)
}

/// Kills every process in the group of this leader.
pub fn end_group(leader: u32) {
    if let Some(leader) = pid(leader) {
        // The group is often empty already.
        let _ = rustix::process::kill_process_group(leader, Signal::KILL);
    }
}

/// Waits for a child to exit without reaping it, so that its id is not reused until its group has been killed.
pub fn await_exit(child: u32) {
    let Some(child) = pid(child) else { return };
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    let _ = rustix::io::retry_on_intr(|| rustix::process::waitid(WaitId::Pid(child), options));
}

/// Returns the signal that ended a process, or 0 if none did.
pub fn signal_of(status: ExitStatus) -> i32 {
    status.signal().unwrap_or_default()
}

/// Calls `handler` with the signal's number whenever this process is asked to stop.
pub fn on_signal(handler: impl Fn(i32) + Send + Sync + 'static) -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    std::thread::spawn(move || signals.forever().for_each(handler));
    Ok(())
}

/// Returns a stamp that changes whenever a file's content or mode does, even if its modification time is set back.
pub fn stamp(metadata: &Metadata) -> FileStamp {
    let nanoseconds = |seconds: i64, rest: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(rest);
    [
        metadata.len().cast_signed(),
        nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
        nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
        metadata.ino().cast_signed(),
    ]
}

/// Returns a folder in the system's temporary folder that only this user can enter, and creates it if needed.
pub fn private_folder(name: &str) -> io::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let folder = std::env::temp_dir().join(format!("{name}-{user}"));
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    if std::fs::symlink_metadata(&folder)?.uid() != user {
        return Err(io::Error::other(format!("{} belongs to another user", folder.display())));
    }
    folder.canonicalize()
}
