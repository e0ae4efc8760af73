//! `polymut list`: prints the mutants in scope, without building or testing.

use anyhow::Result;
use serde::Serialize;

use crate::cli::arguments::ScopeArguments;
use crate::cli::exit::Exit;
use crate::cli::streams::{print, warn};
use crate::discovery::{Languages, Repository};
use crate::model::{Location, Mutant, Operator};
use crate::report::text::counted;
use crate::report::{printable, unjudged};

const SHOWN_COLUMNS: usize = 50;

/// The arguments of `polymut list`.
#[derive(clap::Args)]
pub struct ListArguments {
    #[command(flatten)]
    scope: ScopeArguments,
    /// Print one array of JSON objects
    #[arg(long)]
    json: bool,
    /// List the mutants that are skipped instead, each with its reason
    #[arg(long)]
    skipped: bool,
    /// List the files and folders that get no mutants instead, each with its reason
    #[arg(long, conflicts_with = "skipped")]
    unjudged: bool,
}

/// One object of `--json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ListedMutant<'a> {
    id: &'a str,
    file: &'a str,
    mutator_name: Operator,
    location: Location,
    replacement: &'a str,
    function: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status_reason: Option<String>,
}

/// Prints the mutants to stdout, and their counts to stderr.
pub fn execute(arguments: ListArguments, languages: Languages) -> Result<Exit> {
    let repository = Repository::open(arguments.scope.into(), languages, warn)?;
    let mut mutant_set = repository.mutants()?;
    let left_out = repository.collapse(std::mem::take(&mut mutant_set.unjudged));
    let (skipped, unskipped): (Vec<&Mutant>, Vec<&Mutant>) =
        mutant_set.mutants().partition(|mutant| mutant.skip.is_some());
    let listed = if arguments.skipped { &skipped } else { &unskipped };
    if arguments.unjudged && arguments.json {
        print(serde_json::to_string(&left_out)? + "\n")?;
    } else if arguments.unjudged {
        print(left_out.iter().map(|entry| printable(&unjudged::line(entry)) + "\n").collect::<String>())?;
    } else if arguments.json {
        print(serde_json::to_string(&listed.iter().copied().map(entry).collect::<Vec<_>>())? + "\n")?;
    } else {
        print(listed.iter().copied().map(line).collect::<String>())?;
    }
    let hint = if skipped.is_empty() || arguments.skipped { "" } else { " (see --skipped)" };
    errln!(
        "{} in {}, and {} skipped{hint}",
        counted(unskipped.len(), "mutant"),
        counted(mutant_set.projects.len(), "project"),
        skipped.len()
    );
    if let Some(count) = unjudged::count(&left_out) {
        errln!("{count}{}", if arguments.unjudged { "" } else { " See --unjudged." });
    }
    Ok(Exit::Complete)
}

fn entry(mutant: &Mutant) -> ListedMutant<'_> {
    ListedMutant {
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
