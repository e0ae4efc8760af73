//! The messages between the host and `guest/driver.mjs` or `guest/runner.mjs`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::adapter::WorkerEnv;

/// What a driver says first.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Listing {
    pub files: Vec<TestFile>,
    /// Set-up files and the like.
    support: Vec<PathBuf>,
    pub has_global_setup: bool,
    /// Why the fast engine cannot run these tests.
    pub refusal: Option<String>,
}

impl Listing {
    /// Relative to the root.
    pub fn test_code(&self, env: &WorkerEnv) -> Vec<String> {
        let tests = self.files.iter().map(|file| Path::new(&file.path));
        tests.chain(self.support.iter().map(PathBuf::as_path)).filter_map(|file| env.relative(file)).collect()
    }
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct TestFile {
    /// A driver gives it in full, and a session relative to the root.
    pub path: String,
    /// The name of its project in vitest's `projects`, or empty.
    pub project: String,
    /// Files of one kind can share a worker.
    pub kind: String,
    /// An index into the project's suites.
    #[serde(skip)]
    pub suite: usize,
}

/// The first message on any later connection.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Greeting {
    /// From a new worker.
    Ready,
    /// From the driver: a worker is gone. Holds vitest's errors.
    Ended(String),
}

/// How a worker is to run a file.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request<'a> {
    pub mutant: Option<usize>,
    pub tick_limit: Option<u64>,
    /// The ids of tests whose failure means nothing.
    pub ignored: &'a [String],
    /// The id of a test after which to stop.
    pub last: Option<&'a str>,
    /// After a failure.
    pub runs_all: bool,
    pub trace: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report {
    /// The ids of the tests that failed.
    pub failed: Vec<String>,
    /// An import, a hook around a suite or the collection of tests failed.
    pub is_broken: bool,
    pub has_unhandled: bool,
    /// A test or a hook ran past vitest's own limit.
    pub has_timed_out: bool,
    /// The first error.
    pub message: String,
    pub is_endless: bool,
    pub was_hit: bool,
    pub spoiled: Spoiled,
    pub trace: Option<FileTrace>,
}

impl Report {
    pub fn passed(&self) -> bool {
        self.failed.is_empty() && !self.is_broken && !self.has_unhandled
    }
}

/// What a run has left in a state that no reset can mend.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Spoiled {
    #[default]
    Nothing,
    Worker,
    Driver,
}

#[derive(Deserialize)]
pub(super) struct FileTrace {
    pub tests: Vec<TracedTest>,
    pub sites: Vec<TracedSite>,
    pub steps: Vec<usize>,
    pub ticks: u64,
    /// The project's files that the worker has loaded so far.
    pub loaded: Vec<PathBuf>,
}

#[derive(Clone, Deserialize)]
pub(super) struct TracedTest {
    /// Vitest's own, which goes by the test's place. Names repeat, and may come from mutated data.
    pub id: String,
    pub name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TracedSite {
    pub mutant: usize,
    /// Indexes into [`FileTrace::tests`]. `None` if it ran outside a test, so that all may rest on it.
    pub tests: Option<Vec<usize>>,
    pub is_infected: bool,
    /// The least and the greatest on the left, then on the right.
    pub operands: Option<[f64; 4]>,
    /// It ran before one of the statements that [`super::outward`] finds.
    pub is_exposed: bool,
}
