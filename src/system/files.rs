//! Copies and removes files and folders, and spells their paths.

use std::fs;
use std::io;
use std::path::Path;

use super::os;

/// Copies a file or a whole folder. Files keep their times, since build tools go by those.
pub fn copy_with_times(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        fs::create_dir_all(to)?;
        return fs::read_dir(from)?
            .flatten()
            .try_for_each(|entry| copy_with_times(&entry.path(), &to.join(entry.file_name())));
    }
    fs::create_dir_all(to.with_file_name(""))?;
    copy_file(from, to)
}

/// Copies one file with its mode and modification time. File systems that can clone it do so.
pub fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to)?;
    filetime::set_file_mtime(to, from.metadata()?.modified()?.into())
}

/// Removes whatever is at `path`, read-only folders included. It follows no link, and a missing path is no error.
pub fn remove_all(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(present) if present.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            os::make_accessible(path)?;
            fs::read_dir(path)?.try_for_each(|entry| remove_all(&entry?.path()))?;
            fs::remove_dir(path)
        }),
        // On Windows, a link to a folder is removed as a folder.
        Ok(_) => fs::remove_file(path).or_else(|error| fs::remove_dir(path).map_err(|_| error)),
        Err(_) => Ok(()),
    }
}

/// Returns a path with `/` as its separator, as reports and guests have it.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
