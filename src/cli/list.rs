//! `polymut list`.

use anyhow::Result;
use serde::Serialize;

use super::Exit;
use super::repository::{Repository, ScopeArguments};
use crate::model::{Location, Mutant, Operator};
use crate::report::printable;
use crate::report::text::counted;
use crate::run::Languages;

const SHOWN_COLUMNS: usize = 50;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scope: ScopeArguments,
    /// Print one array of JSON objects
    #[arg(long)]
    json: bool,
    /// List the mutants that are skipped instead, each with its reason
    #[arg(long)]
    skipped: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    id: &'a str,
    file: &'a str,
    mutator_name: Operator,
    location: Location,
    replacement: &'a str,
    function: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status_reason: Option<String>,
}

pub fn perform(arguments: Arguments, languages: Languages) -> Result<Exit> {
    let collected = Repository::open(arguments.scope, languages)?.collect()?;
    let all = collected.projects.iter().flat_map(|(_, mutants)| mutants);
    let (skipped, open): (Vec<&Mutant>, Vec<&Mutant>) = all.partition(|mutant| mutant.skip.is_some());
    let listed = if arguments.skipped { &skipped } else { &open };
    if arguments.json {
        super::print(serde_json::to_string(&listed.iter().copied().map(entry).collect::<Vec<_>>())? + "\n")?;
    } else {
        super::print(listed.iter().copied().map(line).collect::<String>())?;
    }
    let hint = if skipped.is_empty() || arguments.skipped { "" } else { " (see --skipped)" };
    errln!(
        "{} in {}, and {} skipped{hint}",
        counted(open.len(), "mutant"),
        counted(collected.projects.len(), "project"),
        skipped.len()
    );
    Ok(Exit::Complete)
}

fn entry(mutant: &Mutant) -> Entry<'_> {
    Entry {
        id: &mutant.id,
        file: &mutant.source.path,
        mutator_name: mutant.operator,
        location: mutant.location(),
        replacement: &mutant.replacement,
        function: mutant.function_name(),
        status_reason: mutant.skip.as_ref().map(ToString::to_string),
    }
}

fn line(mutant: &Mutant) -> String {
    let start = mutant.source.position(mutant.span.start);
    let skip = mutant.skip.as_ref().map(|skip| format!("  [{skip}]")).unwrap_or_default();
    let (id, file, operator) = (&mutant.id, &mutant.source.path, mutant.operator.name());
    printable(&format!(
        "{id}  {file}:{}:{}  {operator}: {} → {}{skip}\n",
        start.line,
        start.column,
        excerpt(mutant.original()),
        excerpt(&mutant.replacement)
    ))
}

fn excerpt(code: &str) -> String {
    let mut letters = code.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let shown: String = letters.by_ref().take(SHOWN_COLUMNS).collect();
    match letters.next() {
        _ if shown.is_empty() => "(nothing)".to_owned(),
        Some(_) => shown + "…",
        None => shown,
    }
}
