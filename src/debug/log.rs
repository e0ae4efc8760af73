//! The process's debug log: buffers lines, masks secrets in them, and writes them to `debug.log` and to stderr.
//!
//! No line is written before [`mask_with`] has said what the secrets are. Without `-v`, a thread that logs only appends
//! to the buffer, and a background thread does the masking and the writing.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use anyhow::Result;

use super::log_file::{self, IfLocked};
use crate::report::printable;
use crate::sandbox::Secrets;

/// The most that a reader of the file lags behind, and that is lost if polymut is killed outright.
const FLUSH_INTERVAL: Duration = Duration::from_millis(200);

static IS_VERBOSE: AtomicBool = AtomicBool::new(false);
static BUFFER: Mutex<String> = Mutex::new(String::new());
static WRITER: Mutex<LogWriter> = Mutex::new(LogWriter { secrets: None, file: None });

struct LogWriter {
    secrets: Option<Arc<Secrets>>,
    file: Option<(PathBuf, File)>,
}

/// The log must still work after a panic, which is when it is needed most.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn set_verbose(is_verbose: bool) {
    IS_VERBOSE.store(is_verbose, Ordering::Relaxed);
}

/// Returns whether the log also goes to stderr.
pub fn is_verbose() -> bool {
    IS_VERBOSE.load(Ordering::Relaxed)
}

pub(super) fn add_line(line: &str) {
    lock(&BUFFER).extend([line, "\n"]);
    // A thread that panics may hold the writer's lock.
    if is_verbose() && !std::thread::panicking() {
        flush();
    }
}

/// Makes the log go to `debug.log` in this folder, unless it has a file already.
pub fn open_file(folder: &Path, if_locked: IfLocked) -> Result<()> {
    if path().is_none() {
        let path = folder.join(log_file::LOG_FILE);
        let file = log_file::open(&path, if_locked)?;
        lock(&WRITER).file = file.map(|file| (path, file));
    }
    Ok(())
}

/// Returns the path of the log's file, if it has one and every write to it has succeeded.
pub fn path() -> Option<PathBuf> {
    lock(&WRITER).file.as_ref().map(|(path, _)| path.clone())
}

/// Sets the secrets to mask, and so lets the buffered lines be written. It starts a thread.
pub fn mask_with(secrets: Arc<Secrets>) {
    static FLUSHER: Once = Once::new();
    lock(&WRITER).secrets = Some(secrets);
    FLUSHER.call_once(|| {
        // Without this thread the lines are only written later.
        let _ = std::thread::Builder::new().name("log".to_owned()).spawn(|| {
            loop {
                flush();
                std::thread::sleep(FLUSH_INTERVAL);
            }
        });
    });
}

/// Returns whether lines are held back only because [`mask_with`] has not been called.
pub fn needs_secrets() -> bool {
    let writer = lock(&WRITER);
    writer.secrets.is_none() && (is_verbose() || writer.file.is_some()) && !lock(&BUFFER).is_empty()
}

/// Masks and writes the buffered lines. A failure to write never fails the command.
pub fn flush() {
    let writer = &mut *lock(&WRITER);
    let Some(secrets) = &writer.secrets else { return };
    let lines = std::mem::take(&mut *lock(&BUFFER));
    if lines.is_empty() {
        return;
    }
    let lines = printable(&secrets.mask(&lines));
    if is_verbose() {
        let _ = io::stderr().write_all(lines.as_bytes());
    }
    writer.file.take_if(|(_, file)| file.write_all(lines.as_bytes()).is_err());
}
