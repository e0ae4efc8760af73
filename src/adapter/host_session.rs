//! The tests of a host while they run on a native extension: what is asked of them, and what they report.

use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::Result;

use super::worker_env::WorkerEnv;
use crate::system::ProcessOutput;

/// A host's tests, loaded and ready to run. Dropping it ends its processes.
pub trait HostSession {
    /// Returns the tests in their usual order.
    fn tests(&self) -> &[HostTest];

    /// Returns whether it can do a run that [`HostRun::keeps_session`].
    fn can_be_kept(&self) -> bool {
        false
    }

    /// Runs some tests, and calls `after_test` for each before the next one starts. That call can end the run.
    fn run(&mut self, env: &mut WorkerEnv, run: &HostRun, after_test: &mut AfterHostTest) -> Result<HostEnding>;
}

/// A new session, or why its tests could not be loaded.
pub type HostStart = Result<Box<dyn HostSession>, HostEnding>;

/// Takes the result of one test, and says whether to go on.
pub type AfterHostTest<'a> = dyn FnMut(HostTestResult) -> ControlFlow<()> + 'a;

/// One test of a host, or several that are not told apart.
#[derive(Clone, Debug)]
pub struct HostTest {
    /// An id that is the same in every session.
    pub key: String,
    /// The name by which the host's runner shows the test.
    pub name: String,
    /// The test's file, relative to the root.
    pub file: Option<String>,
}

/// One run that is asked of a [`HostSession`].
#[derive(Clone, Copy, Debug)]
pub struct HostRun<'a> {
    /// Indexes into [`HostSession::tests`], in the order in which to run them.
    pub tests: &'a [usize],
    /// Whether these are all tests, which must run as under the project's own command.
    /// A session whose tests do not share its process may then report only the first that fails.
    pub is_unfiltered: bool,
    /// Whether the session must be as before afterwards, unless the run crashes or times out. Otherwise it is used up.
    pub keeps_session: bool,
    /// Whether no mutant is on, so that the runner should show why a test fails.
    pub is_baseline: bool,
    pub time_limit: Duration,
}

/// What one test of a [`HostRun`] did.
#[derive(Clone, Copy, Debug)]
pub struct HostTestResult {
    /// An index into [`HostSession::tests`].
    pub test: usize,
    pub passed: bool,
    pub duration: Duration,
}

/// How the start of a session or a run ended.
#[derive(Debug)]
pub enum HostEnding {
    /// Nothing failed but the tests that were reported so. Holds the runner's output, if it has ended.
    Finished(Option<ProcessOutput>),
    /// Something failed outside the reported tests.
    Failed(ProcessOutput),
    /// The process ended in a way that proves nothing, such as by a signal.
    Crashed,
    TimedOut,
}
