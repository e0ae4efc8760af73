//! Turns the results of a suite's own command into a [`SuiteResult`], for the plain engine.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde::Deserialize;

use super::test_names::SEPARATOR;
use crate::adapter::{Stage, SuiteResult, WorkerEnv};
use crate::model::pattern;
use crate::system::{self, Command, ExitReason, ProcessOutput};

/// What a runner says about one run of a suite. Reporters write it with `guest/results.cjs`.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct NodeTestResults {
    /// Whether the runner looked for test files and found none.
    pub found_no_tests: bool,
    /// The names of the tests that failed, and of the files and suites that failed outside their tests.
    pub failed: Vec<String>,
    /// The runner's ids of the tests that failed, if nothing else did.
    #[serde(default)]
    pub failed_ids: Vec<String>,
}

impl NodeTestResults {
    /// Tells the reporter in this command where to write its results, and removes those of the last run.
    pub fn request(env: &WorkerEnv, command: &mut Command) -> Result<()> {
        system::remove_all(&results_file(env))?;
        command.env("POLYMUT_RESULTS", results_file(env));
        Ok(())
    }

    /// Reads what the reporter wrote. If the runner ended before that, only its exit status counts.
    pub fn read(env: &WorkerEnv) -> Self {
        std::fs::read(results_file(env)).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
    }

    /// Combines these results with the way in which the command ended.
    pub fn into_suite_result(self, stage: Stage, output: &ProcessOutput) -> SuiteResult {
        let Self { found_no_tests, mut failed, .. } = self;
        if found_no_tests {
            return SuiteResult::NoTests;
        }
        if output.succeeded() {
            return SuiteResult::Passed;
        }
        let mut seen = HashSet::new();
        failed.retain(|name| seen.insert(name.clone()));
        let has_failed_test = failed.iter().any(|name| name.contains(SEPARATOR));
        match type_error(output).filter(|_| !has_failed_test && stage != Stage::Baseline) {
            Some(error) => SuiteResult::CompileError(error.to_owned()),
            None if matches!(output.exit_reason, ExitReason::Exited(126 | 127)) && failed.is_empty() => {
                SuiteResult::Inconclusive(format!("the test command did not start: {}", output.last_lines(1)))
            }
            None => SuiteResult::Failed(failed),
        }
    }
}

fn results_file(env: &WorkerEnv) -> PathBuf {
    env.sandbox.scratch().join("test-results.json")
}

/// Returns the TypeScript compiler's first error. It may come from ts-jest, a global set-up or a script's own `tsc`,
/// so only the output is sure to have it.
fn type_error(output: &ProcessOutput) -> Option<&str> {
    static TYPE_ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^.*\berror TS\d+:.*$"));
    TYPE_ERROR.find(&output.output).map(|error| error.as_str().trim())
}
