//! The keys of `polymut.toml` and their limits. The manual and the JSON Schema are generated from the doc comments
//! here.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use crate::engine::Timeouts;
use crate::model::{Operator, Thresholds};

/// The configuration's file name, at the root.
pub const CONFIG_FILE: &str = "polymut.toml";
/// The limits that `max-crap` and `--max-crap` accept.
pub const CRAP_RANGE: RangeInclusive<f64> = 1.0..=1_000_000.0;
pub(super) const VERSION: u32 = 1;
pub(super) const DEFAULT_MEGABYTES: f64 = 4096.0;
pub(super) const MEGABYTE_RANGE: RangeInclusive<f64> = 64.0..=16_777_216.0;
pub(super) const FACTOR_RANGE: RangeInclusive<f64> = 1.0..=1000.0;
pub(super) const GRACE_RANGE: RangeInclusive<f64> = 0.0..=86400.0;
pub(super) const SCORE_RANGE: RangeInclusive<f64> = 0.0..=100.0;

/// The settings of polymut, the mutation tester.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "polymut.toml")]
pub struct ConfigFile {
    /// The file's format. A higher one is refused.
    #[schemars(with = "u32", range(min = VERSION, max = VERSION), extend("default" = VERSION))]
    pub version: Option<Spanned<u32>>,
    /// Globs. If there are any, other files have no mutants.
    #[schemars(with = "Vec<String>")]
    pub include: Vec<Spanned<String>>,
    /// Globs. The mutants of these files are `Ignored`.
    #[schemars(with = "Vec<String>")]
    pub exclude: Vec<Spanned<String>>,
    /// The operators to use in place of the default ones. `--operator` overrides it.
    pub operators: Vec<Operator>,
    /// Judge arid code too: logging, sleeps, messages and the like.
    pub arid: bool,
    /// The memory limit for each test process, in megabytes.
    #[schemars(with = "f64", transform = within(MEGABYTE_RANGE), extend("default" = DEFAULT_MEGABYTES))]
    pub memory: Option<Spanned<f64>>,
    /// A run fails if the score of all projects together is lower. `--break` overrides it.
    #[schemars(with = "f64", transform = within(SCORE_RANGE))]
    pub r#break: Option<Spanned<f64>>,
    /// A run fails if a function in scope has a higher CRAP. `--max-crap` overrides it.
    #[serde(rename = "max-crap")]
    #[schemars(with = "f64", transform = within(CRAP_RANGE))]
    pub max_crap: Option<Spanned<f64>>,
    /// The lowest score that is shown in green.
    #[schemars(with = "f64", transform = within(SCORE_RANGE), extend("default" = Thresholds::default().high))]
    pub high: Option<Spanned<f64>>,
    /// The lowest score that is shown in yellow.
    #[schemars(with = "f64", transform = within(SCORE_RANGE), extend("default" = Thresholds::default().low))]
    pub low: Option<Spanned<f64>>,
    pub timeouts: TimeoutsTable,
    pub project: Vec<ProjectTable>,
}

/// How long a trial may take.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TimeoutsTable {
    /// A trial may take this many times as long as its tests take with no mutant, plus the grace.
    /// The limit is on CPU time. Tests that only wait are ended four seconds later.
    #[schemars(with = "f64", transform = within(FACTOR_RANGE), extend("default" = Timeouts::default().factor))]
    pub factor: Option<Spanned<f64>>,
    /// Seconds that are added to each trial's limit.
    #[schemars(with = "f64", transform = within(GRACE_RANGE), extend("default" = Timeouts::default().grace.as_secs()))]
    pub grace: Option<Spanned<f64>>,
}

/// The settings of one project.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProjectTable {
    /// The project's folder, as `polymut doctor` shows it.
    #[schemars(with = "String")]
    pub path: Spanned<String>,
    /// Which project is meant, where two languages share the folder.
    #[serde(default)]
    #[schemars(with = "String")]
    pub language: Option<Spanned<String>>,
    /// The folder in which the tests start, relative to the root, if it is not the one that polymut finds.
    #[serde(default, rename = "working-directory")]
    #[schemars(with = "String")]
    pub working_directory: Option<Spanned<String>>,
    /// A shell command that runs the tests, in the project's folder or its `working-directory`. Exit code 0 is a pass.
    #[serde(default)]
    #[schemars(with = "String")]
    pub command: Option<String>,
    /// A shell command that runs before the tests. A mutant that fails it is unviable.
    #[serde(default)]
    #[schemars(with = "String")]
    pub build: Option<String>,
    /// More arguments for the test runner, or for `command`.
    #[serde(default)]
    pub args: Vec<String>,
    /// Variables for the build and the tests.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Cargo features.
    #[serde(default)]
    pub features: Vec<String>,
    /// Maven profiles.
    #[serde(default)]
    pub profiles: Vec<String>,
    /// Never run its tests in two workers at once.
    #[serde(default)]
    pub serial: bool,
    /// A run fails if this project's score is lower.
    #[serde(default)]
    #[schemars(with = "f64", transform = within(SCORE_RANGE))]
    pub r#break: Option<Spanned<f64>>,
}

/// Returns a transform that limits a number's schema to this range.
fn within(range: RangeInclusive<f64>) -> impl FnMut(&mut schemars::Schema) {
    move |schema| {
        schema.insert("minimum".to_owned(), (*range.start()).into());
        schema.insert("maximum".to_owned(), (*range.end()).into());
    }
}
