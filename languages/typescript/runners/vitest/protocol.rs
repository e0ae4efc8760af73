//! The messages that polymut exchanges with `guest/driver.mjs` and `guest/runner.mjs`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::adapter::{ProbeId, WorkerEnv};
use crate::typescript::instrument::EffectId;
use crate::typescript::syntax::IN_SOURCE_TEST_GUARD;

/// A driver's first message, which describes the suite.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct VitestListing {
    /// The test files, in the order of a first run.
    pub files: Vec<VitestFile>,
    /// The set-up files, snapshot serialisers and custom runners.
    support_files: Vec<PathBuf>,
    pub has_global_setup: bool,
    /// Whether the project has written a reporter of its own, which can fail a run.
    pub has_own_reporter: bool,
    /// Why the fast engine cannot run this suite.
    pub unsupported: Option<String>,
}

impl VitestListing {
    /// Returns the files that hold only tests or their set-up, relative to the root.
    pub fn test_code(&self, env: &WorkerEnv) -> Vec<String> {
        // Vitest also lists the sources that have in-source tests.
        let is_source = |file: &Path| std::fs::read_to_string(file).is_ok_and(|it| it.contains(IN_SOURCE_TEST_GUARD));
        let tests = self.files.iter().map(|file| Path::new(&file.path));
        let files = tests.chain(self.support_files.iter().map(PathBuf::as_path));
        files.filter(|file| !is_source(file)).filter_map(|file| env.relative(file)).collect()
    }
}

/// A test file in one of vitest's projects.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct VitestFile {
    /// The path is absolute in a listing, and relative to the root everywhere else.
    pub path: String,
    /// The name of the file's entry in vitest's `projects`, or an empty string.
    pub project: String,
    /// Files with the same key have the same environment, so they can share a worker.
    pub worker_key: String,
    /// What the file shares with those of the same key under the project's own command.
    pub shares: Option<VitestSharing>,
    /// The statements by which the file, or code that it runs, is known to change installed packages.
    #[serde(skip)]
    pub effects: BTreeSet<EffectId>,
}

impl VitestFile {
    /// Returns whether the project's own command may run both files in one process.
    pub fn shares_process_with(&self, other: &Self) -> bool {
        self.shares.is_some() && self.worker_key == other.worker_key
    }
}

/// What a test file inherits from the one before it.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum VitestSharing {
    /// The globals and installed packages, as with `singleFork` in vitest 3.
    Process,
    /// The project's modules too, as with `isolate: false`.
    Modules,
}

/// The time limits of one file, in seconds, which a worker watches by itself.
#[derive(Clone, Copy, Serialize)]
pub(super) struct VitestLimits {
    /// The extra time for loading the file.
    pub loading: f64,
    pub tests: f64,
}

/// The first message on each connection after the driver's own.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum VitestWorkerEvent {
    /// A new worker waits for requests on this connection.
    Ready,
    /// The driver reports that a worker has ended. Holds vitest's errors.
    Ended(String),
}

/// A request to a worker to run one test file. Tests are named by vitest's ids.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct VitestRequest<'a> {
    /// The mutants to turn on.
    pub mutants: &'a [usize],
    pub limits: Option<VitestLimits>,
    /// What to keep for the next file. The worker is reset all the same if it stops at a failure.
    pub keeps: Option<VitestSharing>,
    /// The tests whose failure does not count.
    pub ignored: &'a [&'a str],
    /// The test after which to stop.
    pub last: Option<&'a str>,
    /// Whether to go on after a failure.
    pub runs_all: bool,
    /// Whether to record a [`VitestTrace`].
    pub trace: bool,
}

/// A worker's answer to a [`VitestRequest`].
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct VitestResponse {
    /// The ids of the tests that failed.
    pub failed: Vec<String>,
    /// Whether an import, a hook around a suite or the collection of tests failed.
    pub has_suite_error: bool,
    /// Whether there was an uncaught exception or an unhandled rejection.
    pub has_unhandled_error: bool,
    /// Whether such an error came just after the file had ended, when vitest may or may not have seen it.
    pub has_late_error: bool,
    /// Whether a test or a hook exceeded vitest's own time limit.
    pub has_timed_out: bool,
    /// The message of the first error.
    pub message: String,
    /// Whether the worker ended a loop at the time limit.
    pub is_over_time: bool,
    /// Whether the run lacked time or stack in code from which the switches could not be removed.
    pub may_be_due_to_switches: bool,
    /// The loop iterations, and the hits of the mutants that were on.
    pub ticks: u64,
    /// The statements that changed installed packages.
    pub effects: Vec<EffectId>,
    /// What the file logged, without its numbers, if the configuration looks at logs.
    pub logs: Vec<String>,
    /// Whether the code of the mutant that was on has run.
    pub was_mutant_hit: bool,
    /// The process that must be replaced, because the run has left state in it that cannot be reset.
    pub must_replace: Option<VitestProcess>,
    pub trace: Option<VitestTrace>,
}

impl VitestResponse {
    /// Returns whether the file failed outside its tests.
    pub fn is_broken(&self) -> bool {
        self.has_suite_error || self.has_unhandled_error
    }

    /// Returns whether nothing failed, in the tests or outside them.
    pub fn passed(&self) -> bool {
        self.failed.is_empty() && !self.is_broken() && !self.is_over_time
    }
}

/// One of the two kinds of process in a vitest run.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum VitestProcess {
    Worker,
    Driver,
}

/// What the probes recorded in one run of a file.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct VitestTrace {
    /// The tests that ran, in the file's order.
    pub tests: Vec<VitestTest>,
    /// The mutants that were reached.
    pub sites: Vec<VitestSite>,
    /// The line coverage probes that were hit.
    pub line_probes: Vec<ProbeId>,
    pub ticks: u64,
    /// The repository's files that the worker has loaded in this run and earlier ones.
    pub loaded: Vec<PathBuf>,
    /// The mutants in functions whose text was read.
    pub mutants_read_as_text: Vec<usize>,
    /// The code files that were read as text.
    pub files_read_as_text: Vec<PathBuf>,
}

/// One test of a file.
#[derive(Default, Deserialize)]
pub(super) struct VitestTest {
    /// Vitest's id, which comes from the test's position. Names can repeat, and can come from mutated data.
    pub id: String,
    /// The titles of the test's suites and its own.
    pub name: String,
}

/// What one run of a file showed about one mutant's code.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct VitestSite {
    pub mutant: usize,
    /// Indexes into [`VitestTrace::tests`]. It is `None` if the code ran outside a test, and so may affect them all.
    pub tests: Option<Vec<usize>>,
    /// Whether the mutant's value may have differed from the original's.
    pub is_infected: bool,
    /// The least and the greatest left operand, and then the same for the right one.
    pub operands: Option<[f64; 4]>,
    /// Whether the code ran before a statement that changes an installed package or the DOM.
    pub precedes_external_effect: bool,
}
