//! Runs a suite through vitest's own command line: for the plain engine, and for the fast engine's unfiltered runs.
//!
//! Such a run has the project's own pools, order and reporters, and ends with the teardown of the global set-up.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::guest_files;
use crate::adapter::WorkerEnv;
use crate::system::{self, Command, ExitReason, ProcessOutput};
use crate::typescript::runners::node::NodeSuite;
use crate::typescript::runners::results::NodeTestResults;
use crate::typescript::shared_guest;

/// Returns the command that runs the whole suite, and reports to [`NodeTestResults`].
pub(super) fn command(env: &WorkerEnv, suite: &NodeSuite, stops_at_failure: bool) -> Result<Command> {
    let reporter = guest_files::install(env)?.runner.join("reporter.mjs");
    let mut command = suite.program(env, "vitest")?;
    command.arg("run").args(suite.arguments(env)).args(stops_at_failure.then_some("--bail=1"));
    command.args(["--coverage.enabled=false", "--typecheck.enabled=false"]);
    // The first reporter prints the failures for the user.
    command.arg("--reporter=dot").arg(format!("--reporter={}", system::with_slashes(&reporter)));
    NodeTestResults::request(env, &mut command)?;
    Ok(command)
}

/// A run of the suite's own command on instrumented code.
pub(super) struct WholeVitestRun<'a> {
    /// The mutants that are on, in every process.
    pub mutants: &'a [usize],
    /// The ids of the tests whose failure does not count.
    pub ignored: &'a [&'a str],
    pub time_limit: Duration,
    /// In a baseline, the file whose presence makes the guests report what they read.
    pub baseline_flag: Option<&'a Path>,
}

/// How a [`WholeVitestRun`] ended.
pub(super) enum WholeVitestResult {
    Passed,
    /// Holds the id of the first test that failed, unless something failed outside the tests.
    Failed(Option<String>),
    TimedOut,
}

impl WholeVitestRun<'_> {
    /// Runs the suite. An error means that the run says nothing about the tests.
    pub fn run(&self, env: &WorkerEnv, suite: &NodeSuite) -> Result<(WholeVitestResult, ProcessOutput)> {
        let mut command = command(env, suite, self.ignored.is_empty())?;
        shared_guest::preload(env, &mut command, &shared_guest::install_shared(env)?.join("switches.cjs"));
        command.env("POLYMUT_MUTANTS", serde_json::to_string(self.mutants)?);
        command.envs(self.baseline_flag.map(|flag| ("POLYMUT_BASELINE", flag)));
        let output = system::run(command, env.limits(self.time_limit))?;
        anyhow::ensure!(!output.ran_out_of_space(), "the disk is full");

        let failed = NodeTestResults::read(env).failed_ids;
        let first_counted = failed.iter().find(|id| !self.ignored.contains(&id.as_str()));
        let result = match output.exit_reason {
            ExitReason::Exited(0) => WholeVitestResult::Passed,
            ExitReason::TimedOut => WholeVitestResult::TimedOut,
            _ if first_counted.is_none() && !failed.is_empty() => WholeVitestResult::Passed,
            _ => WholeVitestResult::Failed(first_counted.cloned()),
        };
        Ok((result, output))
    }
}
