//! `polymut compare`: shows coverage beside mutation score for several reports.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::exit::Exit;
use crate::cli::outputs::write_report;
use crate::report::comparison::{self, ComparisonFormat};
use crate::results::read_for_comparison;

/// The arguments of `polymut compare`.
#[derive(clap::Args)]
pub struct CompareArguments {
    /// A report.json or its repository, Stryker's JSON or PIT's mutations.xml. NAME=REPORT names the repository
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<String>,
    /// What to write
    #[arg(long, value_name = "F", default_value = "text")]
    format: ComparisonFormat,
    /// Write to this file, not to stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// Reads the reports, and writes the comparison.
pub fn execute(arguments: CompareArguments) -> Result<Exit> {
    let mut rows = Vec::new();
    for typed in &arguments.reports {
        rows.extend(read_for_comparison(typed)?);
    }
    let projects = comparison::group_by_project(rows);
    write_report(arguments.output.as_deref(), |out| arguments.format.write(&projects, out))?;
    Ok(Exit::Complete)
}
