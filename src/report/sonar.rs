//! SonarQube's generic issues, in the form of 10.3 and later.

use serde_json::{Value, json};

use super::finding::group_message;
use super::groups::{SurvivorGroup, findings};
use super::rules::{self, RULES};
use crate::model::Results;

/// Returns the rules, and an issue for each group of survivors.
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
    let issue = |group: &SurvivorGroup| {
        let mutant = group.survivors[0];
        let range = json!({ "startLine": mutant.line() });
        json!({
            "ruleId": rules::of(mutant).id,
            "primaryLocation": { "message": group_message(group), "filePath": mutant.source.path, "textRange": range },
        })
    };
    json!({ "rules": RULES.each_ref().map(rule), "issues": Vec::from_iter(findings(results).iter().map(issue)) })
}
