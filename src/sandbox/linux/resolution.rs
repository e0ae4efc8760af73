//! Resolves the path that a held system call names, as the kernel will for the calling thread.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

use super::syscalls::PathOperand;

/// The kernel's own limit for one path.
pub const MAX_LINKS: usize = 40;

/// Returns an operand as an absolute path, which may still hold links.
pub fn full_path(thread: u32, operand: &PathOperand) -> io::Result<PathBuf> {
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
pub fn resolve(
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
        if links > MAX_LINKS {
            return Err(Errno::LOOP.into());
        }
        resolved.pop();
        rest.extend(target.iter().rev().map(OsStr::to_owned));
    }
    Ok(resolved)
}
