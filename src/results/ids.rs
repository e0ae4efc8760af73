//! Resolves mutant ids as users type them: in full, or only a prefix.

use std::path::Path;

use anyhow::{Result, bail};

use crate::model::Results;

/// A PATH shorter than this is never taken for an id.
const SHORTEST_PREFIX: usize = 4;

/// Returns the item whose id starts with `typed`, if there is one. Fails if there are several.
pub fn find_by_id<T>(typed: &str, items: impl IntoIterator<Item = T>, id_of: impl Fn(&T) -> &str) -> Result<Option<T>> {
    let mut matches: Vec<T> = items.into_iter().filter(|item| id_of(item).starts_with(typed)).collect();
    match matches.len() {
        0 | 1 => Ok(matches.pop()),
        several => bail!("the ids of {several} mutants start with `{typed}`. Give more of it."),
    }
}

/// Returns the full ids in the last run for `ids`, and for those of `paths` that look like an id and name no file. The
/// latter are removed from `paths`.
pub fn resolve_ids(last_run: &Results, ids: &[String], paths: &mut Vec<String>) -> Result<Vec<String>> {
    let is_id = |typed: &mut String| {
        typed.len() >= SHORTEST_PREFIX
            && typed.bytes().all(|byte| byte.is_ascii_hexdigit())
            && !Path::new(typed).exists()
    };
    let whole = |typed: String| match find_by_id(&typed, last_run.mutants(), |mutant| &mutant.id)? {
        Some(mutant) => Ok(mutant.id.clone()),
        None => bail!("the last run has no mutant `{typed}`. `polymut report` shows its survivors."),
    };
    ids.iter().cloned().chain(paths.extract_if(.., is_id)).map(whole).collect()
}
