//! How one project is built and tested with its own tools.

use std::path::Path;

use anyhow::Result;

use super::{Switcher, Toolchain, WorkerEnv};
use crate::model::{Mutant, Project, ProjectError};
use crate::sandbox::ToolHome;
use crate::system::{Command, ProcessOutput};

pub trait Harness: Send + Sync {
    /// The test runner's name, such as `pytest`.
    fn runner(&self) -> &'static str;

    /// Whether its tools are installed. If so, a few words on them for `doctor`, such as their version.
    /// It runs in the user's tree, so it must write nothing.
    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError>;

    /// It runs in the user's tree too, and gives what it can where a tool is missing.
    fn toolchain(&self, root: &Path, project: &Project) -> Toolchain;

    /// What the user should know about the tests that it runs, before trusting a survivor.
    fn caveat(&self) -> Option<String> {
        None
    }

    /// The folder in which its build tool keeps downloads, which later builds must find there.
    fn tool_home(&self, _project: &Project) -> Option<ToolHome> {
        None
    }

    /// Stores in [`WorkerEnv::cache`] what a later run need not build again. Called once a baseline has passed.
    fn fill_cache(&self, _bench: &WorkerEnv) {}

    /// Readies a new bench for either engine or a user's own command: sets variables, turns lints off.
    fn set_up(&self, _bench: &mut WorkerEnv) -> Result<()> {
        Ok(())
    }

    /// For each mutant, why it is not part of the program under test, if the tools know better than
    /// the conventions did. Only the plain engine asks, before its baseline; it leaves the sources as they were.
    fn rule_out(&self, _bench: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<String>>> {
        Ok(vec![None; mutants.len()])
    }

    /// The command that compiles the code and its tests, if there is such a step. A mutant that fails it is unviable.
    fn build(&self, _bench: &WorkerEnv, _stage: Stage) -> Result<Option<Command>> {
        Ok(None)
    }

    /// The commands that run the whole suite in turn. They are asked for before each run, so this may clear old results.
    fn test(&self, env: &WorkerEnv, stage: Stage) -> Result<Vec<Command>>;

    /// What a run of those came to. It is not asked after a timeout.
    fn read(&self, env: &WorkerEnv, stage: Stage, finished: &ProcessOutput) -> SuiteResult;

    /// What to do, if this output of a failing baseline shows that a dependency is not installed.
    fn missing_dependency(&self, _bench: &WorkerEnv, _output: &str) -> Option<String> {
        None
    }

    /// The `args` in `polymut.toml` that leave these tests out, if the runner has any.
    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>>;

    /// Its fast engine, or why it has none.
    fn switcher(&self) -> Result<&dyn Switcher, String>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage<'a> {
    /// No mutant. Run every test, and show why one fails.
    Baseline,
    /// These files, relative to the root, have changed since the last run. Stop at the first failure.
    Trial(&'a [&'a str]),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SuiteResult {
    Passed,
    NoTests,
    /// Holds the names of the tests that failed, as far as they are known.
    Failed(Vec<String>),
    /// The runner compiles as it goes, and refused the code.
    Unviable(String),
    /// Neither a pass nor a failure: the runner itself broke.
    Inconclusive(String),
}
