//! How much of the code a run is about.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RunScope {
    /// The reference that `--since` was given.
    pub since: Option<String>,
    /// The paths and the operators that it was limited to.
    pub only: Vec<String>,
    /// It is about some lines of a file, and so about the functions that hold those.
    #[serde(rename = "byLines")]
    pub is_by_lines: bool,
    /// Its score stands for more mutants than were judged.
    #[serde(rename = "sampled")]
    pub is_sample: bool,
    /// A signal or the budget ended it early.
    #[serde(rename = "cutShort")]
    pub is_cut_short: bool,
    /// The ids of the survivors that `--survivors` was to judge again.
    pub rechecked: Option<Vec<String>>,
    pub shard: Option<ShardMark>,
    /// Why its scope is not the one that a reader would expect.
    pub notes: Vec<String>,
    /// What else keeps it from being complete, such as a shard that is missing.
    pub gaps: Vec<String>,
}

/// Which share of a run a report holds. The digests are the same in all of that run's shards.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardMark {
    /// From 1.
    pub number: usize,
    pub count: usize,
    pub code: String,
    pub settings: String,
}
