//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::finding::message;
use super::ranking::most_useful_first;
use super::rules;
use crate::model::{Change, MutantResult, Results};

/// Returns an entry for each survivor.
pub(super) fn render(results: &Results) -> Value {
    let finding = |mutant: &MutantResult| {
        json!({
            "description": message(mutant),
            "check_name": format!("polymut/{}", rules::of(mutant).id),
            "fingerprint": mutant.id,
            "severity": if mutant.change == Some(Change::New) { "major" } else { "minor" },
            "location": { "path": mutant.source.path, "lines": { "begin": mutant.line() } },
        })
    };
    most_useful_first(results).into_iter().map(finding).collect()
}
