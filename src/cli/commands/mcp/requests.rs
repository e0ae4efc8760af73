//! The arguments of the MCP tools. Their fields' doc comments become the descriptions that an agent reads.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use crate::model::TriageClass;

/// The arguments of the `run` tool.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct McpRunRequest {
    /// Folders, files or `file:10-40`, from the repository's root. The default is everything.
    pub paths: Vec<String>,
    /// A git reference. Only what has changed since then is judged.
    since: Option<String>,
    /// Judge only this many mutants.
    sample: Option<usize>,
    /// Stop after this long, such as `90s` or `10m`, with a fair sample judged.
    budget: Option<String>,
}

/// The arguments of the `survivors` tool.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PageRequest {
    /// Only the survivors in these folders or files.
    pub paths: Vec<String>,
    /// The last page's `nextOffset`.
    pub offset: usize,
    /// The size of a page: 25 unless given, and at most 200.
    pub limit: Option<usize>,
}

/// The arguments of the `brief` tool.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BriefRequest {
    /// The survivors in these folders or files.
    pub paths: Vec<String>,
    /// The survivors with these ids.
    pub ids: Vec<String>,
    /// How many findings to show: 10 unless given.
    pub limit: Option<usize>,
}

/// The arguments of the `check_again` tool.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CheckRequest {
    /// Only the survivors in these folders or files.
    pub paths: Vec<String>,
    /// Only the survivors with these ids.
    ids: Vec<String>,
}

/// The arguments of the `propose` tool.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    /// The survivor's id.
    pub id: String,
    /// What you take it for.
    pub class: ProposedClass,
    /// Why, in a way that a person can check.
    pub reason: String,
}

/// The triage class that is proposed for a survivor.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub enum ProposedClass {
    Actionable,
    Equivalent,
    NotActionable,
    DeadCode,
    Undecided,
}

impl From<ProposedClass> for TriageClass {
    fn from(class: ProposedClass) -> Self {
        match class {
            ProposedClass::Actionable => Self::Actionable,
            ProposedClass::Equivalent => Self::Equivalent,
            ProposedClass::NotActionable => Self::NotActionable,
            ProposedClass::DeadCode => Self::DeadCode,
            ProposedClass::Undecided => Self::Undecided,
        }
    }
}

impl McpRunRequest {
    /// Returns the flags for `polymut run`. Each value is joined to its flag, so that none is read as another flag.
    pub fn flags(&self) -> Vec<String> {
        let values = [
            ("since", self.since.clone()),
            ("sample", self.sample.map(|it| it.to_string())),
            ("budget", self.budget.clone()),
        ];
        values.into_iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value?))).collect()
    }
}

impl CheckRequest {
    /// Returns the flags for `polymut run`.
    pub fn flags(&self) -> Vec<String> {
        ["--survivors".to_owned()].into_iter().chain(self.ids.iter().map(|id| format!("--id={id}"))).collect()
    }
}
