//! `polymut report`.

use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use super::out::OutArguments;
use super::outputs::Output;
use crate::report::Format;

#[derive(clap::Args)]
pub struct Arguments {
    /// What to write
    #[arg(long, value_name = "F", default_value = "text")]
    format: Format,
    /// Write to this file, not to stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    out: OutArguments,
}

pub fn perform(arguments: Arguments) -> Result<Exit> {
    Output { format: arguments.format, file: arguments.output }.write(&arguments.out.last_run()?)?;
    Ok(Exit::Complete)
}
