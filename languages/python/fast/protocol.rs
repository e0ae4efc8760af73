//! The messages between host and guest, each one line of JSON. The sides take turns.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Mutant, Operator, Shape, TestId};

/// A number that the guest gives to something that it can see happen.
pub type Probe = u32;

/// Starts a trace, and is answered with a [`Survey`].
#[derive(Serialize)]
pub struct TraceSetup<'a> {
    pub arguments: &'a [String],
    pub tree: &'a Path,
    pub files: Vec<FileToProbe<'a>>,
    /// The sources in the user's tree, which no test may import.
    pub originals: Vec<PathBuf>,
    /// Where child processes write their hits.
    pub log: PathBuf,
}

#[derive(Serialize)]
pub struct FileToProbe<'a> {
    pub path: PathBuf,
    pub mutants: Vec<MutantToProbe<'a>>,
}

#[derive(Serialize)]
pub struct MutantToProbe<'a> {
    start: usize,
    end: usize,
    replacement: &'a str,
    kind: &'static str,
    /// Where the operator of a comparison starts.
    operator: Option<usize>,
}

impl<'a> From<&'a Mutant> for MutantToProbe<'a> {
    fn from(mutant: &'a Mutant) -> Self {
        let kind = match (mutant.shape, mutant.operator) {
            (Shape::Body, _) => "body",
            (Shape::Arm, _) => "arm",
            (Shape::Condition, _) => "condition",
            (Shape::Returned, _) => "returned",
            (_, Operator::Boundary) => "boundary",
            (_, Operator::Arithmetic | Operator::Bitwise) => "operation",
            _ => "other",
        };
        let operator = mutant.comparison.map(|comparison| comparison.operator.start);
        Self { start: mutant.span.start, end: mutant.span.end, replacement: &mutant.replacement, kind, operator }
    }
}

#[derive(Deserialize)]
pub struct Survey {
    pub files: Vec<SurveyedFile>,
    /// Without it, a guest serves one traced run or one trial.
    pub has_fork: bool,
}

#[derive(Deserialize)]
pub struct SurveyedFile {
    /// Is hit when the file is used where no probe can see. The file's other probes have the numbers after it.
    pub use_probe: Probe,
    /// One for each of its mutants, unless it is refused.
    pub sites: Vec<Site>,
    /// Each executable line, with the probe that says that it has run.
    pub lines: Vec<(usize, Probe)>,
    /// Goes back to the guest in [`TrialSetup`].
    pub outline: Option<Value>,
    pub refusal: Option<String>,
}

#[derive(Deserialize)]
pub struct Site {
    pub probe: Probe,
    /// Is hit when the mutant would give another value.
    pub infection: Option<Probe>,
    /// The outermost one in whose body it lies.
    pub function: Option<Function>,
    /// Whether it makes a difference even if it never runs.
    pub is_structural: bool,
    /// The entries of functions, and the marks of tests, that probably use what it makes at import.
    pub readers: Vec<Probe>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Function {
    pub entry: Probe,
    name: String,
    line: usize,
    start: usize,
    end: usize,
    classes: Vec<String>,
}

/// Asks for the next [`News`] of the run that is under way, or of a new one.
#[derive(Serialize)]
pub struct TraceRequest<'a> {
    pub start: Option<TracedRun<'a>>,
    pub seconds: f64,
}

#[derive(Serialize)]
pub struct TracedRun<'a> {
    pub reversed: bool,
    pub passes: usize,
    #[serde(flatten)]
    pub care: &'a Care,
}

/// What a trace does that a suite may not bear.
#[derive(Serialize)]
pub struct Care {
    /// Whether tests may run without pytest's protocol.
    pub shortcuts: bool,
    /// Whether probed files go onto the disk for child processes.
    pub children: bool,
    pub unprobed: Vec<PathBuf>,
}

#[derive(Deserialize)]
#[serde(tag = "news", rename_all = "lowercase")]
pub enum News {
    Pass(Box<Pass>),
    End {
        exit_code: i32,
        hits: Vec<Probe>,
    },
    /// It has died, or its time is up.
    Stopped,
}

#[derive(Deserialize)]
pub struct Pass {
    /// In the order of collection, whatever the order of the run.
    pub tests: Vec<TracedTest>,
    pub start: Start,
    pub findings: Findings,
}

#[derive(Deserialize)]
pub struct TracedTest {
    pub name: String,
    pub path: PathBuf,
    /// Of its parameters' values, by which another process knows it.
    pub fingerprint: u32,
    pub passed: bool,
    pub hits: Vec<Probe>,
    pub seconds: f64,
    pub ticks: u64,
    /// Its fixtures whose values other tests get too, and could change.
    pub shares: Vec<String>,
}

/// What happened before the first test.
#[derive(Deserialize)]
pub struct Start {
    pub hits: Vec<Probe>,
    pub seconds: f64,
    pub ticks: u64,
    /// The files that were imported, by their use probes.
    pub imported: Vec<Probe>,
    /// Whether the project has hooks for the end of a run.
    pub needs_ending: bool,
    /// Whether such a hook may fail the run, or collecting has made something that forks cannot share.
    pub cannot_fork: bool,
}

#[derive(Deserialize)]
pub struct Findings {
    /// The entries of the functions that name something which the suite changes for good.
    pub stateful: Vec<Probe>,
    pub lines_run: Vec<Probe>,
    pub child_hits: Vec<Probe>,
    pub has_lingering_child: bool,
    /// By infection probe, the least and the greatest number on the left, and then on the right.
    pub operands: Vec<(Probe, [f64; 4])>,
    /// The originals that were imported.
    pub strays: Vec<PathBuf>,
    /// What the suite loads and changes. Goes back to the guest in [`TrialSetup`].
    pub habits: Value,
}

/// Starts a guest for trials. Once it has sent its [`Readiness`], each [`Stop`] makes a parent, which connects
/// and sends its own.
#[derive(Serialize)]
pub struct TrialSetup<'a> {
    pub arguments: &'a [String],
    pub tree: &'a Path,
    pub files: Vec<OutlinedFile<'a>>,
    /// Each with its name, its file and its fingerprint.
    pub tests: Vec<(&'a str, PathBuf, u32)>,
    pub habits: &'a Value,
    pub shortcuts: bool,
    pub needs_ending: bool,
}

#[derive(Serialize)]
pub struct OutlinedFile<'a> {
    pub path: PathBuf,
    pub outline: &'a Option<Value>,
}

/// Where in a run of pytest a parent waits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "at", rename_all = "lowercase")]
pub enum Stop {
    Start,
    /// Inside the import of a file.
    Import {
        file: usize,
    },
    /// Before the first test.
    Tests,
}

#[derive(Deserialize)]
pub struct Readiness {
    /// It is not if a thread has started, which a fork would lose.
    pub is_ready: bool,
}

/// Goes to a parent, and gets an [`Answer`].
#[derive(Serialize)]
pub struct TrialRequest<'a> {
    pub mutant: Option<ActiveMutant<'a>>,
    pub tests: &'a [TestId],
    pub mode: Mode,
    /// After a failure.
    pub runs_all: bool,
    /// Whether the parent's warm fork may still be used.
    pub keeps_warm: bool,
    /// Whether to look for state that the tests have left behind.
    pub watches_state: bool,
    pub seconds: f64,
    pub ticks: u64,
}

#[derive(Serialize)]
pub struct ActiveMutant<'a> {
    pub file: usize,
    pub start: usize,
    pub end: usize,
    pub replacement: &'a str,
    pub function: &'a Option<Function>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// In a fork that has run other trials.
    Warm,
    /// In a new fork that collects only the trial's tests.
    Partial,
    Fresh,
}

#[derive(Deserialize)]
pub struct Answer {
    pub outcome: Ending,
    pub test: Option<TestId>,
    /// Of a trial that went on to its end.
    #[serde(default)]
    pub failures: Vec<TestId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Passed,
    LeftState,
    Failed,
    LoopLimitReached,
    TimedOut,
    /// The fork died with a signal or an exit code of failure.
    Crashed,
    /// It exited with code 0 and no answer.
    Vanished,
    /// None of the tests was found.
    Untested,
    /// Its garbage gave a warning that the project takes for an error.
    Untidy,
    /// Live functions cannot take the mutant's code.
    Unswappable,
}
