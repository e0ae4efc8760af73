//! The messages between the host and the guest's servers. Each is one line of JSON, and the two sides take turns.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::adapter::ProbeId;
use crate::model::TestId;
use crate::python::instrument::{EnclosingFunction, PythonFileProbes, PythonFileRequest};
use crate::python::project::PythonEdit;

/// The first message to the trace server, which answers with [`TraceServerReady`].
#[derive(Serialize)]
pub struct TraceServerSetup<'a> {
    pub arguments: &'a [String],
    /// The root of the sandbox.
    pub tree: &'a Path,
    pub files: Vec<PythonFileRequest>,
    /// The sources in the user's tree, which no test may import.
    pub originals: Vec<PathBuf>,
    /// The file to which child processes write their hits.
    pub child_log: PathBuf,
}

/// The trace server's answer once it has instrumented the files.
#[derive(Deserialize)]
pub struct TraceServerReady {
    pub files: Vec<PythonFileProbes>,
    /// Whether Python has `os.fork`. Without it, a guest serves only one session or one trial.
    pub has_fork: bool,
}

/// Asks the trace server for the next [`PythonSessionEvent`].
#[derive(Serialize)]
pub struct PythonEventRequest {
    /// A session to start, or `None` to continue the current one.
    pub start: Option<PythonSessionOptions>,
    /// The time limit for the answer.
    pub seconds: f64,
}

/// Describes one traced session: a process that collects the tests and then runs them once or more.
#[derive(Serialize)]
pub struct PythonSessionOptions {
    pub reversed: bool,
    /// How often all tests run.
    pub passes: usize,
    /// Whether simple tests may be called without the framework's whole protocol.
    pub shortcuts: bool,
    /// Whether the first test's shared set-up may be done before it.
    pub sets_up_early: bool,
    /// Whether to write the instrumented files to disk when a test starts a child process.
    pub traces_children: bool,
    /// The files that must run without probes.
    pub excluded: Vec<PathBuf>,
}

/// The next thing that has happened in a traced session.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum PythonSessionEvent {
    /// All tests have run once.
    Pass(Box<PythonPass>),
    /// The framework has finished.
    Exit(PythonExit),
    /// The process has died or run out of time.
    Stopped,
}

/// How a session ended.
#[derive(Deserialize)]
pub struct PythonExit {
    /// The exit code, which leaves out the failures of single tests.
    pub exit_code: i32,
    /// Whether the session has passed although the guest has reported a failure to it, in order to find that out.
    pub forgives_failures: bool,
    /// The probes that were hit after the last test.
    pub hits: Vec<ProbeId>,
    /// The time from the last test to the end of the process.
    pub seconds: f64,
}

/// One run of all tests in a session.
#[derive(Deserialize)]
pub struct PythonPass {
    /// The tests in the order of their collection, whatever the order in which they ran.
    pub tests: Vec<PythonItem>,
    /// The time of the whole pass, in which a shared set-up counts only as often as it ran.
    pub seconds: f64,
    pub collection: PythonCollection,
    pub findings: PythonSessionFindings,
}

/// What one test did in one pass.
#[derive(Deserialize)]
pub struct PythonItem {
    /// The test's position and function, which are the same in every run.
    pub key: String,
    /// The name by which the framework shows it.
    pub name: String,
    pub path: PathBuf,
    /// A hash of the test's parameter values, by which another process can find the same case.
    pub fingerprint: u32,
    pub passed: bool,
    pub hits: Vec<ProbeId>,
    pub seconds: f64,
}

/// Returns a test's name without its parameters. Brackets in its path are kept.
pub fn test_function(node_id: &str) -> &str {
    let path_end = node_id.find("::").unwrap_or(node_id.len());
    node_id[path_end..].find('[').map_or(node_id, |parameters| &node_id[..path_end + parameters])
}

/// What happened in a session before its first test.
#[derive(Deserialize)]
pub struct PythonCollection {
    pub hits: Vec<ProbeId>,
    pub seconds: f64,
    /// The use probes of the files that were imported.
    pub imported: Vec<ProbeId>,
    /// The files from which tests other than doctests were collected.
    pub test_files: Vec<PathBuf>,
    /// Whether the project has hooks that run at the end of a session.
    pub has_finish_hooks: bool,
    /// Whether trials can run in forks of a process that has collected the tests. They cannot if such a hook may
    /// set the exit code, or if collecting has created something that forks cannot share.
    pub can_fork: bool,
}

/// What a session has shown from its start to the end of a pass, apart from single tests.
#[derive(Deserialize)]
pub struct PythonSessionFindings {
    /// The entry probes of the functions that name a variable or attribute which the tests have left changed.
    pub stateful: Vec<ProbeId>,
    /// The line probes that were hit in the session's own process.
    pub lines_run: Vec<ProbeId>,
    /// The probes that were hit in child processes.
    pub child_hits: Vec<ProbeId>,
    /// Whether a child process outlived the test that started it.
    pub has_lingering_child: bool,
    /// For each infection probe of a boundary, the least and the greatest number on the left, and then on the right.
    pub operands: Vec<(ProbeId, [f64; 4])>,
    /// Those of [`TraceServerSetup::originals`] that were imported.
    pub imported_originals: Vec<PathBuf>,
    /// The use probes of the files whose code may have run without its probes, such as after being compiled again.
    pub unprobed: Vec<ProbeId>,
    /// The probes that tests of Hypothesis have hit, if that has added the sources' constants to the values it draws.
    pub property_hits: Vec<ProbeId>,
    /// What the suite loads. Only the guest reads it, from [`ForkServerSetup`].
    pub profile: Value,
}

/// The first message to the guest that runs trials, which answers with [`ForkServerReady`].
/// After that, each [`ForkPoint`] that is sent starts a fork server, which connects and sends that message too.
#[derive(Serialize)]
pub struct ForkServerSetup<'a> {
    pub arguments: &'a [String],
    /// The root of the sandbox.
    pub tree: &'a Path,
    pub files: Vec<PythonFileOutline<'a>>,
    pub entry_log: &'a Path,
    /// The name, the file and the fingerprint of each test.
    pub tests: Vec<(&'a str, PathBuf, u32)>,
    pub profile: &'a Value,
    pub shortcuts: bool,
    pub has_finish_hooks: bool,
}

/// A source file, with its [`PythonFileProbes::outline`] if trials run other code than the file holds.
#[derive(Serialize)]
pub struct PythonFileOutline<'a> {
    pub path: PathBuf,
    pub outline: Option<&'a Value>,
    /// The bytes of the entry log that its module and its functions set.
    pub slots: &'a Option<Range<usize>>,
}

/// The point in a session at which a fork server pauses, and from which it forks each trial.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(tag = "at", rename_all = "lowercase")]
pub enum ForkPoint {
    /// Before the framework starts.
    Start,
    /// Just before the code of this file runs for its import.
    Import { file: usize },
    /// After collection, before the first test.
    Tests,
    /// After the first test's session fixtures, if [`super::suite::PythonSuite::shares_fixtures`].
    Fixtures,
}

/// Says whether a process can take requests.
#[derive(Deserialize)]
pub struct ForkServerReady {
    /// It is false if forks would lose a thread, or share a database.
    pub is_ready: bool,
}

/// Asks a fork server for one trial. It answers with a [`PythonTrialReply`], and with a second one after
/// [`PythonOutcome::Started`].
#[derive(Serialize)]
pub struct PythonTrialRequest<'a> {
    pub mutants: Vec<PythonMutantEdit<'a>>,
    pub tests: &'a [TestId],
    pub mode: ForkMode,
    /// Whether to go on after a failure.
    pub runs_all: bool,
    /// Whether the server must end its warm fork first.
    pub discards_warm_fork: bool,
    /// Whether the framework must finish the session, and its exit code counts.
    pub is_unfiltered: bool,
    pub calls: Option<PythonCallRequest<'a>>,
}

/// A [`crate::adapter::CallRequest`], with the full path of its file.
#[derive(Serialize)]
pub struct PythonCallRequest<'a> {
    pub log: &'a Path,
    pub file: PathBuf,
    pub function: &'a str,
}

/// Tells a fork server to end the running trial. After that trial's reply it sends [`PythonOutcome::Stopped`].
#[derive(Serialize)]
pub struct PythonStopRequest {
    pub stop: bool,
}

/// A mutant that a trial turns on.
#[derive(Serialize)]
pub struct PythonMutantEdit<'a> {
    /// An index into [`ForkServerSetup::files`].
    pub file: usize,
    #[serde(flatten)]
    pub edit: PythonEdit,
    pub function: Option<&'a EnclosingFunction>,
}

/// The kind of fork in which a trial runs.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ForkMode {
    /// The server's one long-lived fork, which has run other trials.
    Warm,
    /// A new fork that collects only the trial's tests.
    Partial,
    /// A new fork with all tests collected.
    Fresh,
}

/// The result of one trial.
#[derive(Deserialize)]
pub struct PythonTrialReply {
    pub outcome: PythonOutcome,
    /// The test that failed, or that was running when the fork ended.
    pub test: Option<TestId>,
    /// All tests that failed, if the trial went on after a failure.
    #[serde(default)]
    pub failures: Vec<TestId>,
    /// The compiler's message.
    #[serde(default)]
    pub message: String,
}

impl From<PythonOutcome> for PythonTrialReply {
    fn from(outcome: PythonOutcome) -> Self {
        Self { outcome, test: None, failures: Vec::new(), message: String::new() }
    }
}

/// How far a trial has got in the guest, or how it ended.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PythonOutcome {
    /// The mutants are compiled and the trial begins, so its time counts from here.
    Started,
    /// The server has read a [`PythonStopRequest`].
    Stopped,
    Passed,
    /// The tests passed, and then something failed that may pass if all tests run: a shared fixture's teardown, or a hook.
    LeftState,
    Failed,
    /// A test failed, and a hook made the session pass.
    Forgiven,
    CompileError,
    TimedOut,
    /// The fork died from a signal or exited with a failure code.
    Crashed,
    /// The fork exited with code 0 and sent no reply.
    ExitedEarly,
    /// None of the trial's tests was collected.
    NotCollected,
    /// The mutant's code cannot be swapped into the functions that are already loaded.
    Unswappable,
}
