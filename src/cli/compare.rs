//! `polymut compare`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::out::{DEFAULT_FOLDER, report_at};
use super::{Exit, outputs};
use crate::report::fleet::{self, Format, Row};

/// The folders and the names that tools give their reports, which say nothing of a repository.
const USUAL_NAMES: &[&str] =
    &[DEFAULT_FOLDER, "report", "reports", "mutation", "mutations", "target", "pit-reports", "build", "pitest"];

#[derive(clap::Args)]
pub struct Arguments {
    /// A report.json or its repository, Stryker's JSON or PIT's mutations.xml. NAME=REPORT names the repository
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<String>,
    /// What to write
    #[arg(long, value_name = "F", default_value = "text")]
    format: Format,
    /// Write to this file, not to stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn perform(arguments: Arguments) -> Result<Exit> {
    let mut rows = Vec::new();
    for typed in &arguments.reports {
        let named = typed.split_once('=').filter(|_| !Path::new(typed).exists());
        let (name, path) = named.map_or((None, Path::new(typed)), |(name, path)| (Some(name), Path::new(path)));
        rows.extend(read(path, name).with_context(|| format!("cannot read {}", path.display()))?);
    }
    let standings = fleet::standings(rows);
    outputs::deliver(arguments.output.as_deref(), |out| arguments.format.write(&standings, out))?;
    Ok(Exit::Complete)
}

fn read(path: &Path, name: Option<&str>) -> Result<Vec<Row>> {
    let file = report_at(path);
    let mut rows = fleet::read(&std::fs::read_to_string(&file)?)?;
    for row in rows.iter_mut().filter(|row| name.is_some() || row.repository.is_empty()) {
        row.repository = name.map_or_else(|| name_by_place(&file), str::to_owned);
    }
    Ok(rows)
}

fn name_by_place(file: &Path) -> String {
    let full = std::path::absolute(file).unwrap_or_default().with_extension("");
    let mut names = full.iter().rev().map(|name| name.to_string_lossy());
    names.find(|name| !USUAL_NAMES.contains(&&**name)).unwrap_or_default().into_owned()
}
