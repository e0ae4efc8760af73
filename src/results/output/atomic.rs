//! Writes a file so that a reader never finds it half written.

use std::fs::{self};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};

/// Writes a temporary file and renames it to `path`. It replaces whatever is there, so check first that it may.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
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
pub(super) fn is_stream(path: &Path) -> bool {
    let is_descriptor = path.is_symlink() && path.starts_with("/dev") && !path.starts_with("/dev/shm");
    is_descriptor || path.exists() && !path.is_file() && !path.is_dir()
}
