//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::finding::group_message;
use super::groups::{SurvivorGroup, stable_findings};
use super::{rules, unjudged};
use crate::model::{Change, Results, Unjudged};

/// Returns an entry for each group of survivors, and for the unjudged code on which a gate cannot pass.
pub(super) fn render(results: &Results) -> Value {
    let finding = |group: &SurvivorGroup| {
        let mutant = group.survivors[0];
        json!({
            "description": group_message(group),
            "check_name": format!("polymut/{}", rules::of(mutant).id),
            "fingerprint": mutant.id,
            "severity": if mutant.change == Some(Change::New) { "major" } else { "minor" },
            "location": { "path": mutant.source.path, "lines": { "begin": mutant.line() } },
        })
    };
    let obstacle = |entry: &Unjudged| {
        json!({
            "description": format!("Not judged: {}", unjudged::with_remedy(entry)),
            "check_name": "polymut/not-judged",
            "fingerprint": format!("{} {}", entry.path, entry.reason),
            "severity": "major",
            "location": { "path": entry.path, "lines": { "begin": entry.lines.first().map_or(1, |[first, _]| *first) } },
        })
    };
    results.unjudged_under_gates().map(obstacle).chain(stable_findings(results).iter().map(finding)).collect()
}
