//! Finds the mutants that could leave state behind in a process, as far as their own function shows it.
//!
//! The engine checks each of their kills in the tests' own order. Survivors need no such guess: all pass an unfiltered run.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::adapter::{SiteFindings, SuiteFindings};
use crate::model::{Mutant, by_file, pattern};
use crate::rust::instrument::RustCode;

static MUTABLE_STATIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)(?:^|\s)static\s+(?:mut\s+(\w+)|(?:ref\s+)?(\w+)\s*:[^=;]*(?:Mutex|RwLock|Atomic|Cell|DashMap))")
});
const PROCESS_SETTERS: &[&str] = &["set_var", "remove_var", "set_current_dir"];

/// Returns the findings that are the same for any suite, once it has been traced.
pub fn findings(code: &RustCode) -> Result<SuiteFindings> {
    let site = |(mutant, touches_shared_state)| {
        Ok(SiteFindings { infection: code.infection(mutant)?, touches_shared_state, ..SiteFindings::default() })
    };
    Ok(SuiteFindings {
        sites: touched_by(&code.mutants).into_iter().enumerate().map(site).collect::<Result<_>>()?,
        other_hits: code.compile_time_hits().into_iter().collect(),
        ..SuiteFindings::default()
    })
}

/// Returns, for each mutant, whether its function names a static that can change, or changes the process's environment.
fn touched_by(mutants: &[Mutant]) -> Vec<bool> {
    let files = by_file(mutants);
    let statics = files.iter().flat_map(|(source, _)| MUTABLE_STATIC.captures_iter(&source.text));
    let mut names: Vec<&str> = statics.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str())).collect();
    names.extend(PROCESS_SETTERS);
    let touches = |mutant: &Mutant| {
        let body = mutant.function.as_ref().map_or("", |function| mutant.source.slice(function.body));
        names.iter().any(|name| body.contains(name))
    };
    mutants.iter().map(touches).collect()
}
