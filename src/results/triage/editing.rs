//! Adds decisions to `polymut-triage.toml`, and removes stale ones.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::decisions::{TriageDecisions, keyed_mutants_in};
use super::file::{TRIAGE_FILE, TriageEntry, TriageFile};
use crate::discovery::Languages;
use crate::model::{Mutant, TriageDecision};
use crate::results::ids::find_by_id;
use crate::results::output::write_atomically;
use crate::system;

/// Records a decision on the mutant in `file` whose id starts with `id`, and returns that mutant.
/// A coding agent's proposal never replaces a person's decision.
pub fn record_decision(
    root: &Path,
    file: &str,
    id: &str,
    decision: TriageDecision,
    languages: Languages,
) -> Result<Mutant> {
    ensure!(!decision.reason.trim().is_empty(), "a decision needs a reason, which the next reader can check.");
    let mutants = keyed_mutants_in(root, file, languages);
    let (key, mutant) = find_by_id(id, &mutants, |(_, mutant)| &mutant.id)?
        .with_context(|| format!("the code of `{id}` has changed since the last run. Run polymut again."))?;
    edit(root, |triage| {
        let (is_proposal, earlier) = (decision.proposed.is_some(), triage.entries.get(key).map(TriageEntry::decision));
        if let Some(earlier) = earlier.as_ref().filter(|earlier| is_proposal && earlier.proposed.is_none()) {
            bail!("a person has decided on {} already: {earlier}", mutant.id);
        }
        // A stale decision on the same mutant is replaced, and keeps its comments.
        let is_stale = |old: &String| mutants.iter().all(|(live, _)| live != old);
        let stale = triage.entries.iter().find(|(old, entry)| entry.id == mutant.id && is_stale(old));
        if let Some(old) = stale.map(|(old, _)| old.clone()).filter(|_| !is_proposal && earlier.is_none()) {
            triage.rekey(&old, key);
        }
        triage.record(key, TriageEntry::new(mutant, decision));
        Ok(mutant.clone())
    })
}

/// Removes the decisions whose code has changed, and returns how many there were.
pub fn remove_stale_decisions(root: &Path, languages: Languages) -> Result<usize> {
    let stale = TriageDecisions::find_all(root, languages)?.stale;
    if !stale.is_empty() {
        edit(root, |triage| {
            stale.iter().for_each(|key| triage.remove(key));
            Ok(())
        })?;
    }
    Ok(stale.len())
}

/// Changes the file under a lock, so that two commands that write at once do not lose each other's decisions.
fn edit<T>(root: &Path, change: impl FnOnce(&mut TriageFile) -> Result<T>) -> Result<T> {
    let _lock = system::lock_folder(root)?;
    let mut triage = TriageFile::load(root)?;
    let result = change(&mut triage)?;
    write_atomically(&root.join(TRIAGE_FILE), |out| Ok(out.write_all(triage.into_text().as_bytes())?))?;
    Ok(result)
}
