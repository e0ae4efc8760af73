//! A survivor's `evidence`, as `report.json`, `brief --json` and the MCP tools give it.

use serde::{Deserialize, Serialize};

use crate::model::{Evidence, Verdict};

/// The fields that a survivor has if it is known how far its fault has got.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EvidenceFields {
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<JsonEvidence>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lost_in: Option<String>,
}

/// What a test has got back without the mutant and with it.
#[derive(Serialize, Deserialize)]
struct JsonEvidence {
    test: String,
    function: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<String>,
    #[serde(rename = "callLine", skip_serializing_if = "Option::is_none")]
    call_line: Option<usize>,
    /// Whether the values are an object that the call has changed, and not its result.
    #[serde(default, rename = "ofObject", skip_serializing_if = "std::ops::Not::not")]
    is_of_object: bool,
    original: String,
    mutated: String,
}

impl EvidenceFields {
    /// Returns the fields of a verdict.
    pub fn of(verdict: &Verdict) -> Self {
        let Some(own) = &verdict.evidence else { return Self::default() };
        let Evidence { test, function, arguments, call_line, is_of_object, lost_in, .. } = Evidence::clone(own);
        let values = own.values_in_test().cloned();
        let evidence = values.map(|[original, mutated]| JsonEvidence {
            test,
            function,
            arguments,
            call_line,
            is_of_object,
            original,
            mutated,
        });
        Self { evidence, lost_in }
    }

    /// Converts the fields back.
    pub(super) fn into_evidence(self) -> Option<Evidence> {
        match self.evidence {
            Some(JsonEvidence { test, function, arguments, call_line, is_of_object, original, mutated }) => {
                Some(Evidence {
                    test,
                    function,
                    arguments,
                    call_line,
                    is_of_object,
                    values: Some([original, mutated]),
                    ..Evidence::default()
                })
            }
            None => Some(Evidence { lost_in: Some(self.lost_in?), ..Evidence::default() }),
        }
    }
}
