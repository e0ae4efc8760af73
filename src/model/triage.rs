//! Triage decisions on survivors, and the exclusions that take mutants out of the score.

use serde::{Deserialize, Serialize};

/// The conclusion that triage has reached about a survivor.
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
    /// Returns the class as the command line and the triage file spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Actionable => "actionable",
            Self::Equivalent => "equivalent",
            Self::NotActionable => "not-actionable",
            Self::DeadCode => "dead-code",
            Self::Undecided => "undecided",
        }
    }

    /// Returns whether a mutant of this class is left out of the score.
    pub fn excludes(self) -> bool {
        matches!(self, Self::Equivalent | Self::NotActionable)
    }
}

/// A recorded decision on one survivor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TriageDecision {
    pub class: TriageClass,
    pub reason: String,
    /// The class that a coding agent suggests for an undecided survivor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposed: Option<TriageClass>,
    /// Whether the change under review added the decision, so that it excludes nothing until a reviewer accepts it.
    #[serde(default, rename = "heldBack", skip_serializing_if = "std::ops::Not::not")]
    pub awaits_review: bool,
}

impl TriageDecision {
    /// Returns whether the decision takes its mutant out of the score.
    pub fn excludes(&self) -> bool {
        self.class.excludes() && !self.awaits_review
    }
}

impl std::fmt::Display for TriageDecision {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let proposal = self.proposed.map(|class| format!(", proposed as {}", class.name())).unwrap_or_default();
        let state = if self.awaits_review { ", not yet accepted" } else { "" };
        write!(formatter, "{}{proposal}{state}: {}", self.class.name(), self.reason)
    }
}

/// The exclusions that a reviewer should look at: skip comments, globs and triage decisions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Exclusions {
    /// A description of each exclusion that the change under `--since` adds.
    pub added: Vec<String>,
    /// Whether the added exclusions are in force.
    pub accepted: bool,
    /// A description of each triage decision whose code has changed.
    pub stale: Vec<String>,
    /// The ways in which the change alters how its own tests are judged. They are in force, accepted or not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<AlteredCommand>,
}

/// A change to how tests are run or judged, which could turn survivors into kills.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AlteredCommand {
    /// The path of the project that it applies to, or `None` for all.
    pub project: Option<String>,
    pub description: String,
}
