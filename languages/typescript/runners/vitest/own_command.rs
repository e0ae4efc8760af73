//! Runs a suite through vitest's own command line: for the plain engine, and for the fast engine's unfiltered runs.

use anyhow::Result;

use super::guest_files;
use crate::adapter::WorkerEnv;
use crate::system::{self, Command};
use crate::typescript::runners::node::NodeSuite;
use crate::typescript::runners::results::NodeTestResults;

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
