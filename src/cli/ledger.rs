//! Reads and writes the repository's `polymut-triage.toml`.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::ids;
use super::out::OutArguments;
use super::repository::{Repository, ScopeArguments};
use super::writing::write_whole;
use crate::model::{Mutant, Results, TriageDecision};
use crate::run::{self, Decisions, Languages};
use crate::triage::{Entry, FILE_NAME, Ledger};

pub fn load(root: &Path) -> Result<Ledger> {
    match std::fs::read_to_string(root.join(FILE_NAME)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ledger::parse(""),
        text => Ledger::parse(&text.with_context(|| format!("cannot read {FILE_NAME}, which must be UTF-8"))?),
    }
}

/// Two commands that write at once take turns, so that neither loses the other's decision.
pub fn edit<T>(root: &Path, change: impl FnOnce(&mut Ledger) -> Result<T>) -> Result<T> {
    let _turn = crate::system::lock_folder(root)?;
    let mut ledger = load(root)?;
    let result = change(&mut ledger)?;
    write_whole(&root.join(FILE_NAME), |out| Ok(out.write_all(ledger.text().as_bytes())?))?;
    Ok(result)
}

/// The last run, with the decisions as they stand now.
pub fn last_run(root: &Path, out: &OutArguments, languages: Languages) -> Result<Results> {
    let mut results = out.last_run()?;
    Decisions::find(&load(root)?, root, languages, |_| true, |_| false).label(&mut results);
    Ok(results)
}

/// The file of the mutant with this id, by the last run or else by the code.
pub fn file_of(id: &str, root: &Path, out: &OutArguments, languages: Languages) -> Result<String> {
    let last_run = if out.has_run()? { out.last_run()? } else { Results::default() };
    if let Some(mutant) = ids::pick(id, last_run.mutants(), |mutant| &mutant.id)? {
        return Ok(mutant.source.path.clone());
    }
    let collected = Repository::open(ScopeArguments::of_paths([root.to_owned()]), languages)?.collect()?;
    match ids::pick(id, collected.projects.iter().flat_map(|(_, mutants)| mutants), |mutant| &mutant.id)? {
        Some(mutant) => Ok(mutant.source.path.clone()),
        None => bail!("no mutant has the id `{id}`. `polymut list` shows the ids."),
    }
}

/// A proposal never takes the place of a person's decision.
pub fn decide(root: &Path, file: &str, id: &str, decision: TriageDecision, languages: Languages) -> Result<Mutant> {
    ensure!(!decision.reason.trim().is_empty(), "a decision needs a reason, which the next reader can check.");
    let mutants = run::keyed_mutants(root, file, languages);
    let (key, mutant) = ids::pick(id, &mutants, |(_, mutant)| &mutant.id)?
        .with_context(|| format!("the code of `{id}` has changed since the last run. Run polymut again."))?;
    edit(root, |ledger| {
        let is_stale = |old: &String| mutants.iter().all(|(live, _)| live != old);
        let stale = ledger.entries.iter().find(|(old, entry)| entry.id == mutant.id && is_stale(old));
        if let Some(earlier) =
            ledger.entries.get(key).filter(|it| decision.proposed.is_some() && it.decision().proposed.is_none())
        {
            bail!("a person has decided on {} already: {}", mutant.id, earlier.decision());
        }
        if let Some(old) = stale
            .map(|(old, _)| old.clone())
            .filter(|_| decision.proposed.is_none() && !ledger.entries.contains_key(key))
        {
            ledger.rekey(&old, key);
        }
        ledger.record(key, Entry::new(mutant, decision));
        Ok(mutant.clone())
    })
}
