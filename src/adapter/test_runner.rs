//! One suite of a project, and the tool that runs it.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::baseline::BaselineTracer;
use super::instrumenter::InstrumentedCode;
use super::worker_env::WorkerEnv;
use crate::model::{FallbackReason, Mutant, Omission, Project, ProjectError, RunnerName};
use crate::system::{Command, ProcessOutput};

/// A test tool, such as pytest, set up for one suite: the value holds that suite's working directory and arguments.
pub trait TestRunner: Send + Sync {
    /// Returns the tool's name as `doctor` and the report show it.
    fn name(&self) -> RunnerName;

    /// Checks that the tool is installed, and describes it for `doctor`, usually by its version.
    /// It runs in the user's tree, so it must write nothing.
    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError>;

    /// Returns a warning that the user should read before trusting a survivor, such as about tests that are not run.
    /// It is asked for before the baseline and after it.
    fn caveat(&self) -> Option<String> {
        None
    }

    /// Returns the shell line that runs the suite, if polymut does not know what that does.
    /// Such a line may start any tool, run tests of any language, and install packages.
    fn unknown_command(&self) -> Option<&str> {
        None
    }

    /// Asks the tool which files hold only tests or their set-up, relative to the root. Mutants in them are ignored.
    fn test_files(&self, _env: &mut WorkerEnv) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Returns, for each mutant, why [`Self::build_commands`] do not compile it, such as a feature that is off.
    /// Only the plain engine asks, before its baseline. The sources must be left as they were.
    fn uncompiled_mutants(&self, _env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<Omission>>> {
        Ok(vec![None; mutants.len()])
    }

    /// Returns the suite's own build steps, in order. A mutant that fails one is a compile error.
    fn build_commands(&self, _env: &WorkerEnv, _stage: Stage) -> Result<Vec<Command>> {
        Ok(Vec::new())
    }

    /// Returns the command that runs the whole suite. It is called before each run, so it may clear old results.
    fn test_command(&self, env: &mut WorkerEnv, stage: Stage) -> Result<Command>;

    /// Reads the result of [`Self::test_command`]. It is not called after a timeout.
    fn read_result(&self, env: &WorkerEnv, stage: Stage, output: &ProcessOutput) -> SuiteResult;

    /// Returns what the user should do, if the output of a failing baseline shows that something is not installed.
    fn missing_dependency(&self, _env: &WorkerEnv, _output: &ProcessOutput) -> Option<String> {
        None
    }

    /// Returns the `args` for `polymut.toml` that leave these tests out, if the tool has such arguments.
    fn args_to_leave_out(&self, _tests: &[String]) -> Option<Vec<String>> {
        None
    }

    /// Returns why the fast engine cannot run this suite. A runner that returns `None` implements
    /// [`Self::start_baseline`]. The project's other suites still kill what they can on the fast engine.
    fn fallback_reason(&self) -> Option<FallbackReason>;

    /// Starts tracing the suite on instrumented code, for the fast engine.
    fn start_baseline(
        &self,
        _env: &mut WorkerEnv,
        _code: &Arc<dyn InstrumentedCode>,
    ) -> Result<Box<dyn BaselineTracer>> {
        bail!("{} has no fast engine", self.name())
    }
}

/// The purpose for which the plain engine builds or runs a suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage<'a> {
    /// A run with no mutant. It runs every test, and shows why one fails.
    Baseline,
    /// A run that may stop at the first failure. Holds the files changed since the last run, relative to the root.
    Trial(&'a [&'a str]),
}

/// The result of running a suite's own command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SuiteResult {
    Passed,
    NoTests,
    /// Holds the names of the tests that failed, as far as they are known.
    Failed(Vec<String>),
    /// The code did not compile. Holds the compiler's message.
    CompileError(String),
    /// The runner itself broke, so the run is neither a pass nor a failure. Holds the reason.
    Inconclusive(String),
}
