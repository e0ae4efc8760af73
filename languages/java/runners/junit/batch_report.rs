//! Puts what the guest has reported about one batch of tests into the engine's terms.

use super::protocol::JUnitRun;
use super::suite::JUnitSuite;
use crate::adapter::{Trial, TrialOutcome};
use crate::model::TestId;
use crate::system::ChannelError;

/// The guest's report on one batch of a trial.
pub struct JUnitBatchReport<'a> {
    pub suite: &'a JUnitSuite,
    pub process: usize,
    pub run: &'a JUnitRun,
    pub trial: &'a Trial<'a>,
}

impl JUnitBatchReport<'_> {
    /// Returns the outcome of a batch in which `selected` tests or classes were to run.
    pub fn outcome(&self, ending: Result<(), ChannelError>, selected: usize) -> TrialOutcome {
        let run = self.run;
        let first_failed = run.first_failure.as_ref().map(|failure| failure.test);
        let killer = first_failed.flatten().filter(|&index| self.counts_as_failed(index)).or(self.failed().next());
        let follows_tests = run.first_failure.as_ref().is_some_and(|failure| failure.follows_tests);
        match ending {
            Err(ChannelError::Garbled(cause)) => TrialOutcome::Inconclusive(cause.into()),
            _ if run.exceeded_loop_limit => TrialOutcome::LoopLimitReached,
            _ if run.read_standard_input => {
                TrialOutcome::Inconclusive("it reads standard input, which Surefire uses for itself".into())
            }
            _ if killer.is_some() || run.has_unscoped_failure => match killer.and_then(|index| self.test_id(index)) {
                // A check at the end of a class may not be made again when its tests are filtered.
                Some(member) if follows_tests && !self.trial.runs_all => TrialOutcome::GroupFailed(member),
                killer => TrialOutcome::Failed(killer),
            },
            Err(ChannelError::TimedOut) => TrialOutcome::TimedOut,
            // After a hard crash the last messages may be lost, so the test that seems to be running is not blamed.
            Err(ChannelError::Closed) => TrialOutcome::Failed(
                run.running_test().filter(|_| run.has_exited).and_then(|index| self.test_id(index)),
            ),
            Ok(()) if run.tests.len() < selected && !self.trial.is_unfiltered => {
                TrialOutcome::Inconclusive("the test framework did not find its tests again".into())
            }
            Ok(()) if run.left_state => TrialOutcome::LeftState,
            Ok(()) => TrialOutcome::Passed,
        }
    }

    /// Returns the known tests that have failed and are not ignored.
    pub fn failed_tests(&self) -> impl Iterator<Item = TestId> {
        self.failed().filter_map(|index| self.test_id(index))
    }

    /// Returns the indexes of the run's tests that have failed and are not ignored.
    fn failed(&self) -> impl Iterator<Item = usize> {
        (0..self.run.tests.len()).filter(|&index| self.counts_as_failed(index))
    }

    fn counts_as_failed(&self, index: usize) -> bool {
        self.run.tests[index].has_failed && self.test_id(index).is_none_or(|test| !self.trial.ignored.contains(&test))
    }

    fn test_id(&self, index: usize) -> Option<TestId> {
        self.suite.find(self.process, &self.run.tests[index].id)
    }
}
