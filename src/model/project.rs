//! A project with its settings, and the error that keeps one from being judged.

use std::collections::BTreeMap;

use super::names::LanguageName;

/// A folder of sources in one language, which are built and tested together.
#[derive(Clone, Debug)]
pub struct Project {
    /// The project's folder, relative to the root, with `/`. The root itself is `.`.
    pub path: String,
    pub language: LanguageName,
    /// The files that may be mutated, relative to the root.
    pub sources: Vec<String>,
    pub settings: ProjectSettings,
}

/// What `polymut.toml` says about one project.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProjectSettings {
    /// The folder in which the tests start, relative to the root. It overrides the one that discovery finds.
    pub working_directory: Option<String>,
    /// A shell command that runs the tests in place of the usual runner.
    pub command: Option<String>,
    /// A shell command that replaces all build steps. A mutant that fails it is unviable.
    pub build: Option<String>,
    /// More arguments for the test command, in both engines.
    pub args: Vec<String>,
    /// Environment variables for the project's builds and tests.
    pub env: BTreeMap<String, String>,
    /// The Cargo features to turn on.
    pub features: Vec<String>,
    /// The Maven profiles to turn on.
    pub profiles: Vec<String>,
    /// Whether the project's tests must never run in two workers at once.
    pub serial: bool,
    /// The score below which a run fails.
    pub min_score: Option<f64>,
}

impl ProjectSettings {
    /// Returns the folder in which a suite starts, relative to the root: the configured one, or else `found`.
    pub fn working_directory_or<'a>(&'a self, found: &'a str) -> &'a str {
        self.working_directory.as_deref().unwrap_or(found)
    }

    /// Returns the configured `args` followed by `more`, without repeating a `--`.
    pub fn args_with(&self, more: Vec<String>) -> Vec<String> {
        let is_new = |argument: &String| argument != "--" || !self.args.contains(argument);
        self.args.iter().cloned().chain(more.into_iter().filter(is_new)).collect()
    }
}

/// Why a project cannot be judged, and what the user can do about it.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ProjectError {
    pub problem: String,
    pub remedy: String,
    /// The tests that keep failing with no mutant, if that is the problem.
    #[serde(skip)]
    pub failing_tests: Vec<String>,
}

impl ProjectError {
    /// Makes an error from a sentence on what is wrong and one on how to fix it.
    pub fn new(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { problem: problem.into(), remedy: remedy.into(), failing_tests: Vec::new() }
    }
}

impl std::fmt::Display for ProjectError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}\n{}", self.problem.trim_end(), self.remedy)
    }
}

impl std::error::Error for ProjectError {}
