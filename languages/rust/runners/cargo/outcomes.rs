//! Reads what the process of one batch of tests has shown.

use super::libtest;
use super::suite::CargoSuite;
use crate::adapter::{Trial, TrialOutcome};
use crate::model::TestId;
use crate::system::{ExitReason, ProcessOutput};

/// Reads how a batch's process ended.
pub fn read(suite: &CargoSuite, trial: &Trial, batch: &[TestId], process: &ProcessOutput) -> TrialOutcome {
    let output = &process.output;
    let has_run_all = || libtest::summaries(output).last().is_some_and(|summary| summary.passed >= batch.len());
    if let ExitReason::TimedOut { .. } = process.exit_reason {
        TrialOutcome::TimedOut
    } else if process.ran_out_of_space() {
        TrialOutcome::Inconclusive("the disk is full".into())
    } else if !suite.group_of(batch[0]).has_passed(process) {
        let mut failed = libtest::failed_tests(output);
        let is_ignored = |name: &&str| {
            suite
                .in_group_of(batch[0], trial.ignored)
                .any(|test| !batch.contains(&test) && suite.libtest_name(test) == Some(name))
        };
        if !failed.is_empty() && failed.iter().all(is_ignored) {
            return TrialOutcome::Passed;
        } else if failed.is_empty() {
            failed.extend(libtest::crashed_test(output));
        }
        TrialOutcome::Failed(failed_among(suite, batch, &failed).first().copied())
    } else if suite.libtest_name(batch[0]).is_some() && !has_run_all() {
        // Whether cargo sees another test fail before one calls `exit(0)` depends on its own order of tests.
        TrialOutcome::Inconclusive("a test program ended early, with exit code 0".into())
    } else {
        TrialOutcome::Passed
    }
}

/// Returns every failed test of a failed batch, or `None` if its process crashed before the last test.
pub fn all_failures(suite: &CargoSuite, batch: &[TestId], process: &ProcessOutput) -> Option<Vec<TestId>> {
    let is_complete = batch.len() == 1 || libtest::summaries(&process.output).next().is_some();
    is_complete.then(|| failed_among(suite, batch, &libtest::failed_tests(&process.output)))
}

/// Returns the tests of a failed batch that have one of these names. A batch's only test needs no name.
fn failed_among(suite: &CargoSuite, batch: &[TestId], names: &[&str]) -> Vec<TestId> {
    let has_failed =
        |&test: &TestId| batch.len() == 1 || suite.libtest_name(test).is_some_and(|it| names.contains(&it));
    batch.iter().copied().filter(has_failed).collect()
}
