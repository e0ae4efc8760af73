//! Finds one mutant by its id, in the last run or else in the present code.

use anyhow::{Context, Result};

use super::ids::find_by_id;
use super::output::OutFolder;
use crate::discovery::{Languages, Repository, ScopeOptions, Warn, repository_root};
use crate::model::{Engine, MutantResult, Status, Verdict};

/// Returns the mutant whose id starts with `id`, with its verdict if the last run has one.
/// With `prefers_current_code`, a mutant whose file has changed since that run is taken from the present file.
pub fn find_mutant(
    id: &str,
    out: &OutFolder,
    prefers_current_code: bool,
    languages: Languages,
    warn: Warn,
) -> Result<MutantResult> {
    let (last_run, root) = (out.last_run_or_empty()?, repository_root()?);
    let mut matches: Vec<MutantResult> = last_run.mutants().filter(|it| it.id.starts_with(id)).cloned().collect();
    let is_current = |mutant: &MutantResult| {
        std::fs::read(root.join(&mutant.source.path)).is_ok_and(|now| now == mutant.source.text.as_bytes())
    };
    if matches.is_empty() || prefers_current_code && !matches.iter().all(is_current) {
        let file = matches.first().map(|mutant| root.join(&mutant.source.path)).filter(|file| file.exists());
        let scope = ScopeOptions::of_paths([file.unwrap_or(root), ".".into()]);
        let mutant_set = Repository::open(scope, languages, warn)?.mutants()?;
        let pending = || Verdict::new(Status::Pending, Engine::Fast).because("the last run did not judge it");
        let current = mutant_set.mutants().filter(|mutant| mutant.id.starts_with(id));
        let current: Vec<MutantResult> = current.map(|mutant| MutantResult::new(mutant, pending())).collect();
        matches = if current.is_empty() { matches } else { current };
    }
    find_by_id(id, matches, |mutant| &mutant.id)?.with_context(|| unknown(id))
}

/// Returns the path of the file that holds the mutant whose id starts with `id`.
pub fn file_of_mutant(id: &str, out: &OutFolder, languages: Languages, warn: Warn) -> Result<String> {
    if let Some(mutant) = find_by_id(id, out.last_run_or_empty()?.mutants(), |mutant| &mutant.id)? {
        return Ok(mutant.source.path.clone());
    }
    let mutant_set = Repository::open(ScopeOptions::of_paths([repository_root()?]), languages, warn)?.mutants()?;
    let mutant = find_by_id(id, mutant_set.mutants(), |mutant| &mutant.id)?.with_context(|| unknown(id))?;
    Ok(mutant.source.path.clone())
}

fn unknown(id: &str) -> String {
    format!("no mutant has the id `{id}`. `polymut list` shows the ids.")
}
