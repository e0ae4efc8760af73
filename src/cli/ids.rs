//! Mutants' ids as users type them: whole, or only their start.

use std::path::Path;

use anyhow::{Result, bail};

use crate::model::Results;

const SHORTEST: usize = 4;

/// The one item whose id starts like this.
pub fn pick<T>(typed: &str, items: impl IntoIterator<Item = T>, id_of: impl Fn(&T) -> &str) -> Result<Option<T>> {
    let mut found: Vec<T> = items.into_iter().filter(|item| id_of(item).starts_with(typed)).collect();
    match found.len() {
        0 | 1 => Ok(found.pop()),
        several => bail!("the ids of {several} mutants start with `{typed}`. Give more of it."),
    }
}

/// The whole ids of these, and of those `paths` that are no files but look like ids, which are taken from there.
pub fn of_survivors(last_run: &Results, ids: &[String], paths: &mut Vec<String>) -> Result<Vec<String>> {
    let is_id = |typed: &mut String| {
        typed.len() >= SHORTEST && typed.bytes().all(|byte| byte.is_ascii_hexdigit()) && !Path::new(typed).exists()
    };
    let whole = |typed: String| match pick(&typed, last_run.mutants(), |mutant| &mutant.id)? {
        Some(mutant) => Ok(mutant.id.clone()),
        None => bail!("the last run has no mutant `{typed}`. `polymut report` shows its survivors."),
    };
    ids.iter().cloned().chain(paths.extract_if(.., is_id)).map(whole).collect()
}
