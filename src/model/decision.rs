//! What a person has decided about a survivor, and what else is left out of the score.

use serde::{Deserialize, Serialize};

use super::{MutantResult, Results, SKIPPED, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum TriageClass {
    /// A requirement lacks its test. It stays in the score
    Actionable,
    /// No input tells it from the original. It leaves the score, but is still run
    Equivalent,
    /// It differs in a way that nobody should test. It leaves the score
    NotActionable,
    /// The code should be deleted. It stays in the score
    DeadCode,
    /// Somebody must look. It stays in the score
    Undecided,
}

impl TriageClass {
    pub fn name(self) -> &'static str {
        match self {
            Self::Actionable => "actionable",
            Self::Equivalent => "equivalent",
            Self::NotActionable => "not-actionable",
            Self::DeadCode => "dead-code",
            Self::Undecided => "undecided",
        }
    }

    pub fn excludes(self) -> bool {
        matches!(self, Self::Equivalent | Self::NotActionable)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TriageDecision {
    pub class: TriageClass,
    pub reason: String,
    /// For an undecided one, what a coding agent takes it for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposed: Option<TriageClass>,
    /// The change under review has added it, so it excludes nothing yet.
    #[serde(default, rename = "heldBack", skip_serializing_if = "std::ops::Not::not")]
    pub is_held_back: bool,
}

impl TriageDecision {
    pub fn excludes(&self) -> bool {
        self.class.excludes() && !self.is_held_back
    }
}

impl std::fmt::Display for TriageDecision {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let proposal = self.proposed.map(|class| format!(", proposed as {}", class.name())).unwrap_or_default();
        let state = if self.is_held_back { ", not yet accepted" } else { "" };
        write!(formatter, "{}{proposal}{state}: {}", self.class.name(), self.reason)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Exclusions {
    /// Those that the change under `--since` brings, each in words.
    pub added: Vec<String>,
    /// Whether those are in force.
    pub accepted: bool,
    /// The decisions whose code has changed, each in words.
    pub stale: Vec<String>,
}

impl MutantResult {
    /// Whether a person has taken it out of the score.
    pub fn is_excluded(&self) -> bool {
        let is_skipped = self.verdict.reason.as_ref().is_some_and(|reason| reason.starts_with(SKIPPED));
        self.verdict.status == Status::Ignored && (is_skipped || self.is_triaged_out())
    }

    pub fn is_triaged_out(&self) -> bool {
        self.decision.as_ref().is_some_and(TriageDecision::excludes) && !self.is_wrongly_equivalent()
    }

    pub fn is_wrongly_equivalent(&self) -> bool {
        self.verdict.status.is_detected()
            && self.decision.as_ref().is_some_and(|it| it.class == TriageClass::Equivalent)
    }
}

impl Results {
    pub fn excluded(&self) -> impl Iterator<Item = &MutantResult> {
        self.mutants().filter(|mutant| mutant.is_excluded())
    }
}
