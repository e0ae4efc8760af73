//! `polymut report`: prints the last run again, in any format.

use std::path::PathBuf;

use anyhow::Result;

use crate::cli::arguments::OutArguments;
use crate::cli::exit::Exit;
use crate::cli::outputs::RequestedReport;
use crate::report::Format;
use crate::results::output::OutFolder;

/// The arguments of `polymut report`.
#[derive(clap::Args)]
pub struct ReportArguments {
    /// What to write
    #[arg(long, value_name = "F", default_value = "text")]
    format: Format,
    /// Write to this file, not to stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    out: OutArguments,
}

/// Reads the last run's report, and writes it in the chosen format.
pub fn execute(arguments: ReportArguments) -> Result<Exit> {
    let results = OutFolder::from(arguments.out).last_run()?;
    RequestedReport { format: arguments.format, file: arguments.output }.write(&results)?;
    Ok(Exit::Complete)
}
