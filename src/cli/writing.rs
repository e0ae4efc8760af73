//! Writes files atomically, and keeps a report from replacing a file that polymut did not write.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::out;
use crate::report::is_own_output;

/// Fails unless a report may be written to `path`: nothing is there, or a device, a pipe, a blank file or earlier
/// output of polymut's. `alternative` tells the user how to choose another place.
pub fn check_replaceable(path: &Path, alternative: &str) -> Result<()> {
    if !path.exists() || is_stream(path) || out::is_own_report_path(path) {
        return Ok(());
    }
    let shown = path.display();
    let is_own = !path.is_dir()
        && File::open(path).and_then(is_own_output).with_context(|| {
            format!("cannot read {shown} to see whether polymut wrote it. Make it readable, or {alternative}")
        })?;
    ensure!(is_own, "{shown} exists and is not a polymut report, so it is not replaced. Move it, or {alternative}");
    Ok(())
}

/// Writes a file so that a reader finds the old content or the new, never a part.
/// It replaces whatever is there, so a report needs [`check_replaceable`] first.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        if is_stream(path) {
            let mut out = BufWriter::new(fs::File::options().append(true).open(path)?);
            return write(&mut out).and_then(|()| Ok(out.flush()?));
        }
        let folder = std::path::absolute(path)?.with_file_name("");
        let draft = tempfile::Builder::new().prefix(".draft").make_in(folder, |draft| fs::File::create_new(draft))?;
        let mut out = BufWriter::new(draft);
        write(&mut out)?;
        out.into_inner().map_err(std::io::IntoInnerError::into_error)?.persist(path)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// Returns whether `path` is a device, a pipe or a link such as /dev/stdout. These are appended to, not replaced.
fn is_stream(path: &Path) -> bool {
    let is_descriptor = path.is_symlink() && path.starts_with("/dev") && !path.starts_with("/dev/shm");
    is_descriptor || path.exists() && !path.is_file() && !path.is_dir()
}
