//! Keeps a report from replacing a file that polymut did not write.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::atomic::is_stream;
use super::names::{DEFAULT_FOLDER, PAGE_FILE, REPORT_FILE};
use crate::discovery::repository_root;
use crate::report::is_own_output;

/// Fails unless a report can be written to a file that the user has named, and would replace nothing of the user's.
pub fn check_report_file(file: &Path) -> Result<()> {
    ensure!(
        file.file_name().is_some() && !file.is_dir(),
        "`{}` is not a file name. Name a file for the report",
        file.display()
    );
    let folder = std::path::absolute(file)?.with_file_name("");
    ensure!(folder.is_dir(), "cannot write {}, since its folder does not exist. Create it first", file.display());
    check_replaceable(file, "name another file")
}

/// Fails unless a report may be written to `path`: nothing is there, or a device, a pipe, a blank file or earlier
/// output of polymut's. `alternative` tells the user how to choose another place.
pub(super) fn check_replaceable(path: &Path, alternative: &str) -> Result<()> {
    if !path.exists() || is_stream(path) || is_own_report_path(path) {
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

/// Returns whether `folder` is the root's `.polymut` or lies in it.
/// If `.polymut` is a symbolic link, the folder that it leads to is the user's.
pub(super) fn is_own_folder(folder: &Path) -> bool {
    let (Ok(folder), Ok(root)) = (dunce::canonicalize(folder), repository_root()) else { return false };
    folder.starts_with(root.join(DEFAULT_FOLDER))
}

/// Returns whether `path` is a run's report or page in `.polymut`. Such a file is polymut's however damaged it is.
fn is_own_report_path(path: &Path) -> bool {
    [REPORT_FILE, PAGE_FILE].iter().any(|name| path.ends_with(name))
        && path.symlink_metadata().is_ok_and(|file| file.is_file())
        && std::path::absolute(path).is_ok_and(|path| is_own_folder(&path.with_file_name("")))
}
