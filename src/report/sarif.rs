//! SARIF 2.1.0, as GitHub's code scanning reads it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::finding::group_message;
use super::groups::{SurvivorGroup, stable_findings};
use super::rules::{self, RULES};
use crate::model::{Change, Results};

/// GitHub keeps no more results than this.
const MAX_RESULTS: usize = 5000;
const ESCAPED_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Returns a SARIF log with a result for each group of survivors.
pub(super) fn render(results: &Results) -> Value {
    let rule = |rule: &rules::FindingRule| {
        json!({
            "id": rule.id,
            "shortDescription": { "text": rule.name },
            "fullDescription": { "text": rule.advice },
            "help": { "text": rule.advice },
        })
    };
    let driver =
        json!({ "name": "polymut", "version": env!("CARGO_PKG_VERSION"), "rules": RULES.each_ref().map(rule) });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": driver },
            "properties": { "exclusions": results.excluded().count(), "addedExclusions": results.exclusions.added, "unjudged": results.unjudged },
            "columnKind": "utf16CodeUnits",
            "results": Vec::from_iter(stable_findings(results).iter().take(MAX_RESULTS).map(result)),
        }],
    })
}

fn result(group: &SurvivorGroup) -> Value {
    let mutant = group.survivors[0];
    let (location, uri) =
        (mutant.source.location(mutant.span), utf8_percent_encode(&mutant.source.path, ESCAPED_IN_A_PATH));
    // Brackets would make a link, and braces a placeholder.
    let escapes = [("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
    let text = escapes.iter().fold(group_message(group), |text, (raw, escaped)| text.replace(raw, escaped));
    let region = json!({
        "startLine": location.start.line,
        "startColumn": location.start.column,
        "endLine": location.end.line,
        "endColumn": location.end.column,
    });
    let mut result = json!({
        "ruleId": rules::of(mutant).id,
        "level": "warning",
        "message": { "text": text },
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri.to_string() }, "region": region } }],
        // GitHub's uploader adds `primaryLocationLineHash`, and warns if a tool has given another.
        "partialFingerprints": { "mutantId/v1": mutant.id },
    });
    if let Some(change) = mutant.change {
        result["baselineState"] = json!(if change == Change::New { "new" } else { "unchanged" });
    }
    result
}
