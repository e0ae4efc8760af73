//! The folder that a run writes into, and that later commands read.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::writing::{check_replaceable, write_whole};
use crate::model::Results;
use crate::report::{json, page};
use crate::store::Store;

pub const DEFAULT_FOLDER: &str = ".polymut";
pub const REPORT_FILE: &str = "report.json";
pub const PAGE_FILE: &str = "report.html";

#[derive(Default, clap::Args)]
pub struct OutArguments {
    /// The folder for the run's report and results [default: .polymut at the root]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl OutArguments {
    fn folder(&self) -> Result<PathBuf> {
        self.out.clone().map_or_else(|| Ok(super::repository::root()?.join(DEFAULT_FOLDER)), Ok)
    }

    /// The flag that leads a later command to the same folder.
    pub fn as_flag(&self) -> String {
        let quoted = self.out.as_ref().and_then(|out| shlex::try_quote(&out.to_string_lossy()).ok().map(String::from));
        quoted.map(|out| format!(" --out {out}")).unwrap_or_default()
    }

    /// Fails if a run would replace or change a file in the folder that is not polymut's. It writes nothing.
    pub fn check(&self) -> Result<()> {
        let folder = self.folder()?;
        check_reports(&folder)?;
        Store::check(&folder, is_own_folder(&folder))
    }

    /// Checks the folder and creates it. Done before the run, so that a wrong folder costs no work.
    pub fn create(&self) -> Result<PathBuf> {
        self.check()?;
        let folder = self.folder()?;
        let unwritable = || format!("cannot write into {}. Give another folder with --out", folder.display());
        fs::create_dir_all(&folder).with_context(unwritable)?;
        // A path such as `new/../docs` leads to its files only now that `new` exists.
        self.check()?;
        if is_own_folder(&folder) {
            let gitignore = super::repository::root()?.join(DEFAULT_FOLDER).join(".gitignore");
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
        write_whole(&path, |out| json::write(results, out))?;
        write_whole(&folder.join(PAGE_FILE), |out| page::write(results, out))?;
        Ok(path)
    }

    pub fn has_run(&self) -> Result<bool> {
        Ok(self.folder()?.join(REPORT_FILE).exists())
    }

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

/// Returns whether `folder` is the root's `.polymut` or lies in it.
/// If `.polymut` is a symbolic link, the folder that it leads to is the user's.
fn is_own_folder(folder: &Path) -> bool {
    let (Ok(folder), Ok(root)) = (dunce::canonicalize(folder), super::repository::root()) else { return false };
    folder.starts_with(root.join(DEFAULT_FOLDER))
}

/// Returns whether `path` is a run's report or page in `.polymut`. Such a file is polymut's however damaged it is.
pub fn is_own_report_path(path: &Path) -> bool {
    [REPORT_FILE, PAGE_FILE].iter().any(|name| path.ends_with(name))
        && path.symlink_metadata().is_ok_and(|file| file.is_file())
        && std::path::absolute(path).is_ok_and(|path| is_own_folder(&path.with_file_name("")))
}

/// A run's folder, or its repository, stands for its report.
pub fn report_at(path: &Path) -> PathBuf {
    let inside = [path.join(REPORT_FILE), path.join(DEFAULT_FOLDER).join(REPORT_FILE)];
    inside.into_iter().find(|file| file.is_file()).unwrap_or(path.to_owned())
}

pub fn read_report(path: &Path) -> Result<Results> {
    let read = fs::read_to_string(report_at(path)).map_err(anyhow::Error::from).and_then(|text| json::read(&text));
    read.with_context(|| format!("cannot read {}", path.display()))
}
