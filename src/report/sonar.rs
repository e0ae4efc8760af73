//! SonarQube's generic issues, in the form of 10.3 and later.

use serde_json::{Value, json};

use super::finding::message;
use super::rules::{self, RULES};
use crate::model::{MutantResult, Results};

/// Returns the rules, and an issue for each survivor.
pub(super) fn render(results: &Results) -> Value {
    let rule = |rule: &rules::FindingRule| {
        json!({
            "id": rule.id,
            "name": rule.name,
            "description": rule.advice,
            "engineId": "polymut",
            "cleanCodeAttribute": "TESTED",
            "impacts": [{ "softwareQuality": "RELIABILITY", "severity": "LOW" }],
        })
    };
    // Sonar refuses a column that it counts differently, so only lines are given.
    let issue = |mutant: &MutantResult| {
        let range = json!({ "startLine": mutant.line() });
        json!({
            "ruleId": rules::of(mutant).id,
            "primaryLocation": { "message": message(mutant), "filePath": mutant.source.path, "textRange": range },
        })
    };
    json!({ "rules": RULES.each_ref().map(rule), "issues": Vec::from_iter(results.survivors().map(issue)) })
}
