//! The file `debug.log`: tells polymut's own from a user's file of that name, and lets one run at a time write it.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// The log's file name in the `--out` folder.
pub const LOG_FILE: &str = "debug.log";
/// The first line of every log, by which later runs recognise it.
const HEADER: &str = "# polymut debug log\n";

/// What to do if another run is writing the log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfLocked {
    Skip,
    Wait,
}

/// Returns whether `path` is a log that any run of polymut has written.
pub fn is_own(path: &Path) -> bool {
    path.ends_with(LOG_FILE)
        && path.symlink_metadata().is_ok_and(|file| file.is_file())
        && File::open(path).and_then(has_header).unwrap_or(false)
}

/// Fails unless `path` is missing, an empty file or an earlier log. A link is refused wherever it leads.
pub fn check_replaceable(path: &Path) -> Result<()> {
    let Ok(present) = path.symlink_metadata() else { return Ok(()) };
    let shown = path.display();
    let unreadable = || {
        format!(
            "cannot read {shown} to see whether polymut wrote it. Make it readable, or give another folder with --out"
        )
    };
    ensure!(
        present.is_file() && (present.len() == 0 || File::open(path).and_then(has_header).with_context(unreadable)?),
        "{shown} exists and is not a polymut log, so it is not replaced. Move it, or give another folder with --out"
    );
    Ok(())
}

/// Locks the log for as long as the returned file is open, and empties it.
/// Returns `None` if it is skipped or cannot be written, since a run can do without it.
pub(super) fn open(path: &Path, if_locked: IfLocked) -> Result<Option<File>> {
    check_replaceable(path)?;
    let attempt = || -> io::Result<File> {
        let mut file = File::create_new(path).or_else(|_| File::options().write(true).open(path))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if if_locked == IfLocked::Wait => file.lock()?,
            Err(locked @ TryLockError::WouldBlock) => return Err(locked.into()),
            // Some network file systems have no locks.
            Ok(()) | Err(TryLockError::Error(_)) => {}
        }
        // The header is never absent, or a run that shares the checkout would take the file for one of its inputs.
        file.write_all(HEADER.as_bytes())?;
        let end = file.stream_position()?;
        file.set_len(end).map(|()| file)
    };
    Ok(attempt().ok())
}

fn has_header(file: File) -> io::Result<bool> {
    let mut start = Vec::new();
    file.take(HEADER.len() as u64).read_to_end(&mut start)?;
    Ok(start == HEADER.as_bytes())
}
