//! The part of the repository that a run covers.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// The limits of a run, which tell a reader how far its score can be compared with that of a full run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RunScope {
    /// The git reference that was given to `--since`.
    pub since: Option<String>,
    /// Under `--since`, the ids of the mutants on changed lines.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub on_changed_lines: BTreeSet<String>,
    /// The paths and operators that the run was limited to.
    pub only: Vec<String>,
    /// Whether the run was limited to some lines of a file, and so to the functions that hold them.
    #[serde(rename = "byLines")]
    pub is_by_lines: bool,
    /// Whether the score is estimated from a sample of the mutants.
    #[serde(rename = "sampled")]
    pub is_sample: bool,
    /// Whether a signal or the time budget ended the run early.
    #[serde(rename = "cutShort")]
    pub is_cut_short: bool,
    /// The ids of the survivors that `--survivors` was to judge again.
    pub rechecked: Option<Vec<String>>,
    /// The shard, if the run is one part of a larger one.
    pub shard: Option<ShardIdentity>,
    /// Sentences that explain why the scope is not the one that a reader would expect.
    pub notes: Vec<String>,
    /// Sentences on what else makes the run incomplete, such as a missing shard.
    pub gaps: Vec<String>,
}

/// Identifies the shard that a report holds. The digests are the same in all shards of one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardIdentity {
    /// The shard's number, from 1.
    pub number: usize,
    /// The number of shards in the run.
    pub count: usize,
    /// A digest of the code under test.
    pub code: String,
    /// A digest of the settings that decide which mutants each shard gets.
    pub settings: String,
}
