//! The messages that polymut exchanges with a runner's guest code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::adapter::{ProbeId, WorkerEnv};
use crate::system;
use crate::typescript::instrument::EffectId;
use crate::typescript::syntax::IN_SOURCE_TEST_GUARD;

/// A driver's first message, which describes the suite.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeListing {
    /// The test files, in the order of a first run.
    pub files: Vec<NodeTestFile>,
    /// The set-up files, snapshot serialisers and custom runners.
    pub support_files: Vec<PathBuf>,
    pub has_global_setup: bool,
    /// Whether more than a worker can fail a run, such as a teardown or a reporter that the project has written.
    pub needs_whole_run: bool,
    /// Whether a worker keeps what a file has done to installed packages, and no whole run would make up for that.
    pub keeps_packages: bool,
    /// Whether the whole suite is listed as one file, of which a request can choose tests and reverse the order.
    pub selects_tests: bool,
    /// Why the fast engine cannot run this suite.
    pub unsupported: Option<String>,
}

impl NodeListing {
    /// Returns the files that hold only tests or their set-up, relative to the root.
    pub fn test_code(&self, env: &WorkerEnv) -> Vec<String> {
        // Vitest also lists the sources that have in-source tests.
        let is_source = |file: &Path| std::fs::read_to_string(file).is_ok_and(|it| it.contains(IN_SOURCE_TEST_GUARD));
        let tests = self.files.iter().map(|file| Path::new(&file.path));
        let files = tests.chain(self.support_files.iter().map(PathBuf::as_path));
        files.filter(|file| !is_source(file)).filter_map(|file| env.relative(file)).collect()
    }
}

/// A test file in one of the runner's projects.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeTestFile {
    /// The path is absolute in a listing, and relative to the root everywhere else.
    pub path: String,
    /// The name of the file's entry in the runner's `projects`, or an empty string.
    pub project: String,
    /// Files with the same key have the same environment, so they can share a worker.
    pub worker_key: String,
    /// What the file shares with those of the same key under the project's own command.
    pub shares: Option<NodeSharing>,
    /// The statements by which the file, or code that it runs, is known to change installed packages.
    #[serde(skip)]
    pub effects: BTreeSet<EffectId>,
}

impl NodeTestFile {
    /// Returns whether the project's own command may run both files in one process.
    pub fn shares_process_with(&self, other: &Self) -> bool {
        self.shares.is_some() && self.worker_key == other.worker_key
    }
}

/// What a test file inherits from the one before it.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum NodeSharing {
    /// The globals and installed packages, as with `singleFork` in vitest 3.
    Process,
    /// The project's modules too, as with `isolate: false`.
    Modules,
}

/// The time limits of one file, in seconds, which a worker watches by itself.
#[derive(Clone, Copy, Serialize)]
pub struct NodeLimits {
    /// The extra time for loading the file.
    pub loading: f64,
    pub tests: f64,
}

/// A request to a worker to run one test file. Tests are named by their ids.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeRequest<'a> {
    /// The mutants to turn on.
    pub mutants: &'a [usize],
    pub limits: Option<NodeLimits>,
    /// What to keep for the next file. The worker is reset all the same if it stops at a failure.
    pub keeps: Option<NodeSharing>,
    /// The tests whose failure does not count.
    pub ignored: &'a [&'a str],
    /// The tests to run, or `None` for all.
    pub only: Option<&'a [&'a str]>,
    pub is_reversed: bool,
    /// The test after which to stop.
    pub last: Option<&'a str>,
    /// Whether to go on after a failure.
    pub runs_all: bool,
    /// Whether to record a [`NodeTrace`].
    pub trace: bool,
    pub calls: Option<NodeCallRequest<'a>>,
}

/// A [`crate::adapter::CallRequest`], with the key of its function.
#[derive(Clone, Copy, Serialize)]
pub struct NodeCallRequest<'a> {
    pub log: &'a Path,
    pub key: u32,
}

impl NodeRequest<'_> {
    /// Returns the message that asks for this run of a file.
    pub fn for_file(self, env: &WorkerEnv, file: &NodeTestFile) -> Value {
        let mut message = json!(self);
        message["path"] = json!(system::with_slashes(&env.path(&file.path)));
        message["project"] = json!(file.project);
        message
    }
}

/// A worker's answer to a [`NodeRequest`].
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeResponse {
    /// The ids of the tests that failed.
    pub failed: Vec<String>,
    /// Whether an import, a hook around a suite or the collection of tests failed.
    pub has_suite_error: bool,
    /// Whether there was an uncaught exception or an unhandled rejection.
    pub has_unhandled_error: bool,
    /// Whether such an error came just after the file had ended, when the runner may or may not have seen it.
    pub has_late_error: bool,
    /// Whether the file left a timer or a server for which the runner's own process would wait.
    pub leaves_handles: bool,
    /// Whether a test or a hook exceeded the runner's own time limit.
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
    /// The function probes that were hit, unless a child process may have hit others.
    pub entered: Option<Vec<ProbeId>>,
    /// The process that must be replaced, because the run has left state in it that cannot be reset.
    pub must_replace: Option<NodeProcess>,
    pub trace: Option<NodeTrace>,
}

impl NodeResponse {
    /// Returns whether the file failed outside its tests.
    pub fn is_broken(&self) -> bool {
        self.has_suite_error || self.has_unhandled_error
    }

    /// Returns whether nothing failed, in the tests or outside them.
    pub fn passed(&self) -> bool {
        self.failed.is_empty() && !self.is_broken() && !self.is_over_time
    }
}

/// One of the two kinds of process in a run.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum NodeProcess {
    Worker,
    Driver,
}

/// What the probes recorded in one run of a file.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeTrace {
    /// The tests that ran, in the file's order.
    pub tests: Vec<NodeTest>,
    /// The mutants that were reached, and the functions that were entered.
    pub sites: Vec<NodeSite>,
    /// The line coverage probes that were hit.
    pub line_probes: Vec<ProbeId>,
    pub ticks: u64,
    /// The repository's files that the worker has loaded in this run and earlier ones.
    pub loaded: Vec<PathBuf>,
    /// Whether the run has used installed packages that its worker keeps, with whatever state they have.
    #[serde(default)]
    pub uses_packages: bool,
    /// The probes of the mutants and functions whose text was read.
    pub mutants_read_as_text: Vec<usize>,
    /// The code files that were read as text.
    pub files_read_as_text: Vec<PathBuf>,
}

/// One test of a file.
#[derive(Default, Deserialize)]
pub struct NodeTest {
    /// The id, which comes from the test's position. Names can repeat, and can come from mutated data.
    pub id: String,
    /// The titles of the test's suites and its own.
    pub name: String,
    /// The test's file and its own time in seconds, where the runner selects tests.
    pub file: Option<PathBuf>,
    pub seconds: Option<f64>,
}

/// What one run of a file showed about one mutant's code.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeSite {
    pub mutant: usize,
    /// Indexes into [`NodeTrace::tests`]. It is `None` if the code ran outside a test, and so may affect them all.
    pub tests: Option<Vec<usize>>,
    /// Whether the mutant's value may have differed from the original's.
    pub is_infected: bool,
    /// The least and the greatest left operand, and then the same for the right one.
    pub operands: Option<[f64; 4]>,
    /// Whether the code ran before a statement that changes an installed package or the DOM.
    pub precedes_external_effect: bool,
}
