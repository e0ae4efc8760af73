//! Reads the reports that `polymut compare` is given, and names the repository of each.

use std::path::Path;

use anyhow::{Context, Result};

use super::output::{DEFAULT_FOLDER, report_at};
use crate::report::comparison::{self, ComparisonRow};

/// The names that tools give their reports and output folders, which say nothing about the repository.
const GENERIC_NAMES: &[&str] =
    &[DEFAULT_FOLDER, "report", "reports", "mutation", "mutations", "target", "pit-reports", "build", "pitest"];

/// Reads the report that a `REPORT` or `NAME=REPORT` argument stands for, as one row for each project.
pub fn read_for_comparison(typed: &str) -> Result<Vec<ComparisonRow>> {
    let named = typed.split_once('=').filter(|_| !Path::new(typed).exists());
    let (name, path) = named.map_or((None, typed), |(name, path)| (Some(name), path));
    let file = report_at(Path::new(path));
    let rows = std::fs::read_to_string(&file).map_err(anyhow::Error::from).and_then(|text| comparison::read(&text));
    let mut rows = rows.with_context(|| format!("cannot read {path}"))?;
    for row in rows.iter_mut().filter(|row| name.is_some() || row.repository.is_empty()) {
        row.repository = name.map_or_else(|| name_from_path(&file), str::to_owned);
    }
    Ok(rows)
}

fn name_from_path(file: &Path) -> String {
    let full = std::path::absolute(file).unwrap_or_default().with_extension("");
    let mut names = full.iter().rev().map(|name| name.to_string_lossy());
    names.find(|name| !GENERIC_NAMES.contains(&&**name)).unwrap_or_default().into_owned()
}
