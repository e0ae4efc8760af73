//! Copies what a tool built, for another sandbox.

use std::fs;
use std::io;
use std::path::Path;

/// Copies a file or a whole folder. Files keep their times, since build tools go by those.
pub fn copy_with_times(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        fs::create_dir_all(to)?;
        return fs::read_dir(from)?
            .flatten()
            .try_for_each(|entry| copy_with_times(&entry.path(), &to.join(entry.file_name())));
    }
    fs::create_dir_all(to.with_file_name(""))?;
    fs::copy(from, to)?;
    filetime::set_file_mtime(to, from.metadata()?.modified()?.into())
}
