//! Runs a suite's own command on instrumented code, for the unfiltered runs.
//!
//! Such a run has the project's own pools, order and reporters, and ends with the teardown of the global set-up.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::driver::NodeTool;
use crate::adapter::WorkerEnv;
use crate::system::{self, ExitReason, ProcessOutput};
use crate::typescript::runners::results::NodeTestResults;
use crate::typescript::shared_guest;

/// A run of the suite's own command on instrumented code.
pub(super) struct WholeNodeRun<'a> {
    /// The mutants that are on, in every process.
    pub mutants: &'a [usize],
    /// The ids of the tests whose failure does not count.
    pub ignored: &'a [&'a str],
    pub time_limit: Duration,
    /// In a baseline, the file whose presence makes the guests report what they read.
    pub baseline_flag: Option<&'a Path>,
}

/// How a [`WholeNodeRun`] ended.
pub(super) enum WholeNodeResult {
    Passed,
    /// Holds the id of the first test that failed, unless something failed outside the tests.
    Failed(Option<String>),
    TimedOut,
}

impl WholeNodeRun<'_> {
    /// Runs the suite. An error means that the run says nothing about the tests.
    pub fn run(&self, env: &WorkerEnv, tool: &dyn NodeTool) -> Result<(WholeNodeResult, ProcessOutput)> {
        let mut command = tool.own_command(env, self.ignored.is_empty())?;
        shared_guest::preload(env, &mut command, &shared_guest::install_shared(env)?.join("switches.cjs"));
        command.env("POLYMUT_MUTANTS", serde_json::to_string(self.mutants)?);
        command.envs(self.baseline_flag.map(|flag| ("POLYMUT_BASELINE", flag)));
        let output = system::run(command, env.limits(self.time_limit))?;
        anyhow::ensure!(!output.ran_out_of_space(), "the disk is full");

        let failed = NodeTestResults::read(env).failed_ids;
        let first_counted = failed.iter().find(|id| !self.ignored.contains(&id.as_str()));
        let result = match output.exit_reason {
            ExitReason::Exited(0) => WholeNodeResult::Passed,
            ExitReason::TimedOut { .. } => WholeNodeResult::TimedOut,
            _ if first_counted.is_none() && !failed.is_empty() => WholeNodeResult::Passed,
            _ => WholeNodeResult::Failed(first_counted.cloned()),
        };
        Ok((result, output))
    }
}
