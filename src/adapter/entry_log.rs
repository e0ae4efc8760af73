//! The file in which the processes of a trial note the functions that they enter.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A file with one byte for each function, which a guest sets to 1. It outlasts a crash or a timeout.
pub struct EntryLog {
    path: PathBuf,
}

impl EntryLog {
    /// Makes the file with at least this many bytes. It is never truncated, since a process may have it mapped.
    pub fn create(path: PathBuf, length: usize) -> io::Result<Self> {
        let file = File::options().write(true).create(true).truncate(false).open(&path)?;
        if file.metadata()?.len() < length as u64 {
            file.set_len(length as u64)?;
        }
        Ok(Self { path })
    }

    /// Returns the file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Forgets all entries.
    pub fn clear(&self) -> io::Result<()> {
        let mut file = File::options().write(true).open(&self.path)?;
        file.write_all(&vec![0; file.metadata()?.len() as usize])
    }

    /// Returns the positions of the bytes that have been set, or `None` if the file cannot be read.
    pub fn entries(&self) -> Option<Vec<usize>> {
        let bytes = fs::read(&self.path).ok()?;
        Some((0..bytes.len()).filter(|&position| bytes[position] != 0).collect())
    }
}
