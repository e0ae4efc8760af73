//! Asks nextest which tests it runs, and reads its results. Its JSON format for a run is not stable.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use crate::adapter::{SuiteResult, WorkerEnv};
use crate::model::pattern;
use crate::rust::project::job::CargoJob;
use crate::system::{self, Command, ExitReason, ProcessOutput};

/// The start of the command that runs the tests, and ends with a list of those that failed.
pub const RUN: &[&str] = &["nextest", "run", "--no-tests=pass", "--final-status-level=fail"];
/// Nextest's exit code when a test has failed.
const TESTS_FAILED: i32 = 100;

/// Matches a line of that list, which has a status, a time, perhaps a count, the program and the test.
static FAILED_TEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^ *[A-Z][A-Z0-9 /+-]* \[[^\]]*\] (?:\([^)]*\) )?\S+ (\S.*?)\r?$"));

/// Reads the result of [`RUN`].
pub fn read_result(process: &ProcessOutput) -> SuiteResult {
    let summary = process.output.rsplit_once(" Summary [").map_or("", |(_, summary)| summary);
    match process.exit_reason {
        ExitReason::Exited(0) if summary.contains("] 0 tests run") => SuiteResult::NoTests,
        ExitReason::Exited(0) => SuiteResult::Passed,
        ExitReason::Exited(TESTS_FAILED) => {
            SuiteResult::Failed(FAILED_TEST.captures_iter(summary).map(|line| line[1].to_owned()).collect())
        }
        _ => SuiteResult::Inconclusive(format!("nextest failed, but no test did: {}", process.last_lines(1))),
    }
}

/// Returns the names of the tests that nextest's filters select, by their program.
pub fn selected_tests(env: &WorkerEnv, job: &CargoJob) -> Result<HashMap<PathBuf, HashSet<String>>> {
    let listing = system::stdout_of(job.test(env, &["nextest", "list", "--message-format=json"]))?;
    let listing: Value = serde_json::from_str(&listing)?;
    let of_program = |(_, program): (&String, &Value)| {
        let tests = program["testcases"].as_object().into_iter().flatten();
        let selected = tests.filter(|(_, test)| test["filter-match"]["status"] == "matches");
        Some((program["binary-path"].as_str()?.into(), selected.map(|(name, _)| name.clone()).collect()))
    };
    Ok(listing["rust-suites"].as_object().into_iter().flatten().filter_map(of_program).collect())
}

/// Gives a test program the variables by which a test can tell that nextest runs it.
pub fn announce(command: &mut Command, workspace: PathBuf) {
    command.env("NEXTEST", "1").env("NEXTEST_EXECUTION_MODE", "process-per-test");
    command.env("NEXTEST_WORKSPACE_ROOT", workspace);
}
