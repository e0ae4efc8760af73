//! The folder that a run writes into, and that later commands read.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::model::Results;
use crate::report::{json, page};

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

    /// Done before the run, so that a wrong folder costs no work.
    pub fn create(&self) -> Result<PathBuf> {
        let folder = self.folder()?;
        let unwritable = || format!("cannot write into {}. Give another folder with --out", folder.display());
        fs::create_dir_all(&folder).with_context(unwritable)?;
        let folder = dunce::canonicalize(&folder)?;
        let usual = super::repository::root()?.join(DEFAULT_FOLDER);
        if self.out.is_none() || folder.starts_with(&usual) {
            fs::write(usual.join(".gitignore"), "*\n").with_context(unwritable)?;
        }
        Ok(folder)
    }

    pub fn save(&self, results: &Results) -> Result<PathBuf> {
        let path = self.folder()?.join(REPORT_FILE);
        write_whole(&path, |out| json::write(results, out))?;
        write_whole(&path.with_file_name(PAGE_FILE), |out| page::write(results, out))?;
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

/// A run's folder, or its repository, stands for its report.
pub fn report_at(path: &Path) -> PathBuf {
    let inside = [path.join(REPORT_FILE), path.join(DEFAULT_FOLDER).join(REPORT_FILE)];
    inside.into_iter().find(|file| file.is_file()).unwrap_or(path.to_owned())
}

pub fn read_report(path: &Path) -> Result<Results> {
    let read = fs::read_to_string(report_at(path)).map_err(anyhow::Error::from).and_then(|text| json::read(&text));
    read.with_context(|| format!("cannot read {}", path.display()))
}

/// A reader finds the old file or the new one, never a part.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        // A device or a pipe, such as /dev/stdout, must not be replaced.
        if path.is_symlink() && path.starts_with("/dev") || path.exists() && !path.is_file() {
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
