//! `polymut report`.

use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use super::out::{OutArguments, write_whole};
use crate::report::{json, text};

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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Every survivor, and the table
    Text,
    /// The mutation-testing-report-schema
    Json,
}

pub fn perform(arguments: Arguments) -> Result<Exit> {
    let results = arguments.out.last_run()?;
    if arguments.output.is_some() {
        console::set_colors_enabled(false);
    }
    let mut rendered = Vec::new();
    match arguments.format {
        Format::Text => rendered = text::full(&results).into_bytes(),
        Format::Json => json::write(&results, &mut rendered)?,
    }
    match &arguments.output {
        Some(file) => write_whole(file, |out| Ok(out.write_all(&rendered)?))?,
        None => super::print(rendered)?,
    }
    Ok(Exit::Complete)
}
