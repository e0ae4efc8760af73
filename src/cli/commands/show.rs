//! `polymut show`: prints all that is known about one mutant, or its patch.

use anyhow::Result;

use crate::cli::arguments::OutArguments;
use crate::cli::exit::Exit;
use crate::cli::streams::{print, warn};
use crate::discovery::Languages;
use crate::report;
use crate::results::find_mutant;

/// The arguments of `polymut show`.
#[derive(clap::Args)]
pub struct ShowArguments {
    /// The mutant's id, or the start of it
    #[arg(value_name = "ID")]
    id: String,
    /// Print only a patch for `git apply`
    #[arg(long)]
    patch: bool,
    #[command(flatten)]
    out: OutArguments,
}

/// Prints the mutant. A patch is made from the present code, so that it applies.
pub fn execute(ShowArguments { id, patch, out }: ShowArguments, languages: Languages) -> Result<Exit> {
    let mutant = find_mutant(&id, &out.into(), patch, languages, warn)?;
    print(if patch { report::patch(&mutant) } else { report::detail(&mutant).into_bytes() })?;
    Ok(Exit::Complete)
}
