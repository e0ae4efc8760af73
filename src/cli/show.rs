//! `polymut show`.

use anyhow::{Result, bail};

use super::Exit;
use super::out::OutArguments;
use super::repository::{self, Repository, ScopeArguments};
use crate::model::{Engine, MutantResult, Status, Verdict};
use crate::report;
use crate::run::Languages;

#[derive(clap::Args)]
pub struct Arguments {
    /// The mutant's id, or the start of it
    #[arg(value_name = "ID")]
    id: String,
    /// Print only a patch for `git apply`
    #[arg(long)]
    patch: bool,
    #[command(flatten)]
    out: OutArguments,
}

pub fn perform(arguments: Arguments, languages: Languages) -> Result<Exit> {
    let id = &arguments.id;
    let last_run = if arguments.out.has_run()? { arguments.out.last_run()? } else { Default::default() };
    let mut found: Vec<MutantResult> = last_run.mutants().filter(|mutant| mutant.id.starts_with(id)).cloned().collect();
    let root = repository::root()?;
    let is_current = |mutant: &MutantResult| {
        std::fs::read(root.join(&mutant.source.path)).is_ok_and(|now| now == mutant.source.text.as_bytes())
    };
    if found.is_empty() || arguments.patch && !found.iter().all(is_current) {
        let current = in_the_code(id, found.first().map(|mutant| mutant.source.path.as_str()), languages)?;
        found = if current.is_empty() { found } else { current };
    }
    match found.as_slice() {
        [] => bail!("no mutant has the id `{id}`. `polymut list` shows the ids."),
        [mutant] if arguments.patch => super::print(report::patch(mutant))?,
        [mutant] => super::print(report::detail(mutant))?,
        several => bail!("the ids of {} mutants start with `{id}`. Give more of it.", several.len()),
    }
    Ok(Exit::Complete)
}

/// For an id that `list` gave, or a patch for a file that has changed since the run.
fn in_the_code(id: &str, file: Option<&str>, languages: Languages) -> Result<Vec<MutantResult>> {
    let root = repository::root()?;
    let file = file.map(|file| root.join(file)).filter(|file| file.exists());
    let scope = ScopeArguments::of_paths([file.unwrap_or(root), ".".into()]);
    let collected = Repository::open(scope, languages)?.collect()?;
    let mutants = collected.projects.iter().flat_map(|(_, mutants)| mutants).filter(|mutant| mutant.id.starts_with(id));
    Ok(mutants
        .map(|mutant| {
            MutantResult::new(
                mutant,
                Verdict::new(Status::Pending, Engine::Fast).because("the last run did not judge it"),
            )
        })
        .collect())
}
