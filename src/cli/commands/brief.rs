//! `polymut brief`: prints the last run's survivors as questions for whoever writes the next test.

use anyhow::Result;

use crate::cli::arguments::OutArguments;
use crate::cli::exit::Exit;
use crate::cli::streams::{print, warn};
use crate::discovery::{Languages, repository_root};
use crate::report::brief;
use crate::results::SurvivorFilter;
use crate::results::output::OutFolder;
use crate::results::triage::with_current_decisions;

/// How many findings are shown unless the user asks for another number.
pub const DEFAULT_LIMIT: usize = 10;

/// The arguments of `polymut brief`.
#[derive(clap::Args)]
pub struct BriefArguments {
    /// A folder, a file, FILE:10-40 or a survivor's id [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// How many findings to show [default: 10, and all with --json]
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    limit: Option<usize>,
    /// Print one array of JSON objects
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    out: OutArguments,
}

/// Prints the brief.
pub fn execute(BriefArguments { paths, limit, json, out }: BriefArguments, languages: Languages) -> Result<Exit> {
    let (root, out) = (repository_root()?, OutFolder::from(out));
    let results = with_current_decisions(out.last_run()?, &root, languages)?;
    let filter = SurvivorFilter::new(&root, &results, paths, &[])?;
    filter.warning(&root, &results, languages).iter().for_each(|warning| warn(warning));
    let (briefs, all) =
        filter.briefs(&results, limit.unwrap_or(if json { usize::MAX } else { DEFAULT_LIMIT }), languages);
    let again = format!("polymut run --survivors{}", out.as_flag());
    print(if json { serde_json::to_string(&briefs)? + "\n" } else { brief::render(&briefs, all, &again) })?;
    Ok(Exit::Complete)
}
