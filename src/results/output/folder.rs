//! The folder that a run writes into, and that later commands read.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::atomic::write_atomically;
use super::names::{DEFAULT_FOLDER, PAGE_FILE, REPORT_FILE};
use super::overwriting::{check_replaceable, is_own_folder};
use crate::cache::ResultsDatabase;
use crate::debug::log_file::{self, LOG_FILE};
use crate::discovery::repository_root;
use crate::model::Results;
use crate::report::{json, page};

/// The folder that `--out` names. `None` stands for `.polymut` at the root.
#[derive(Default)]
pub struct OutFolder(pub Option<PathBuf>);

impl OutFolder {
    fn folder(&self) -> Result<PathBuf> {
        self.0.clone().map_or_else(|| Ok(repository_root()?.join(DEFAULT_FOLDER)), Ok)
    }

    /// Returns the `--out` flag, with a space before it, that leads a later command to the same folder. It is empty for
    /// the default.
    pub fn as_flag(&self) -> String {
        let quoted = self.0.as_ref().and_then(|out| shlex::try_quote(&out.to_string_lossy()).ok().map(String::from));
        quoted.map(|out| format!(" --out {out}")).unwrap_or_default()
    }

    /// Fails if a run would replace or change a file in the folder that is not polymut's. It writes nothing.
    pub fn check(&self) -> Result<()> {
        let folder = self.folder()?;
        check_reports(&folder)?;
        log_file::check_replaceable(&folder.join(LOG_FILE))?;
        ResultsDatabase::check(&folder, is_own_folder(&folder))
    }

    /// Checks and creates the folder, and returns its full path. This is done before the run, so that a wrong folder
    /// wastes no work.
    pub fn create(&self) -> Result<PathBuf> {
        self.check()?;
        let folder = self.folder()?;
        let unwritable = || format!("cannot write into {}. Give another folder with --out", folder.display());
        fs::create_dir_all(&folder).with_context(unwritable)?;
        // A path such as `new/../docs` leads to its files only now that `new` exists.
        self.check()?;
        if is_own_folder(&folder) {
            let gitignore = repository_root()?.join(DEFAULT_FOLDER).join(".gitignore");
            // One with content is polymut's already, or the user has edited it.
            if !gitignore.symlink_metadata().is_ok_and(|file| file.len() > 0) {
                fs::write(gitignore, "*\n").with_context(unwritable)?;
            }
        }
        Ok(dunce::canonicalize(&folder)?)
    }

    /// Writes the JSON report and the page, and returns the path of the first.
    pub fn save(&self, results: &Results) -> Result<PathBuf> {
        let folder = self.folder()?;
        // A file can have appeared during the run.
        check_reports(&folder)?;
        let path = folder.join(REPORT_FILE);
        write_atomically(&path, |out| json::write(results, out))?;
        write_atomically(&folder.join(PAGE_FILE), |out| page::write(results, out))?;
        Ok(path)
    }

    /// Reads the last run's report, or returns empty results if there is none.
    pub fn last_run_or_empty(&self) -> Result<Results> {
        if self.folder()?.join(REPORT_FILE).exists() { self.last_run() } else { Ok(Results::default()) }
    }

    /// Reads the last run's report, and fails if there is none.
    pub fn last_run(&self) -> Result<Results> {
        let path = self.folder()?.join(REPORT_FILE);
        ensure!(path.exists(), "there is no report at {}. `polymut run` writes one.", path.display());
        read_report(&path)
    }
}

fn check_reports(folder: &Path) -> Result<()> {
    [REPORT_FILE, PAGE_FILE]
        .iter()
        .try_for_each(|name| check_replaceable(&folder.join(name), "give another folder with --out"))
}

/// Returns the report in `path` if that is an output folder or a repository, and otherwise `path` itself.
pub fn report_at(path: &Path) -> PathBuf {
    let inside = [path.join(REPORT_FILE), path.join(DEFAULT_FOLDER).join(REPORT_FILE)];
    inside.into_iter().find(|file| file.is_file()).unwrap_or(path.to_owned())
}

/// Reads the JSON report that [`report_at`] finds.
pub fn read_report(path: &Path) -> Result<Results> {
    let read = fs::read_to_string(report_at(path)).map_err(anyhow::Error::from).and_then(|text| json::read(&text));
    read.with_context(|| format!("cannot read {}", path.display()))
}

/// Removes the root's `.polymut` with its reports, database and debug log.
pub fn remove_default_folder(root: &Path) -> Result<()> {
    let folder = root.join(DEFAULT_FOLDER);
    if folder.exists() {
        fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    Ok(())
}
