//! Gives a mutant its verdict from runs of the project's own commands.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::commands::{Attempt, UNNAMED, named};
use super::engine::PlainEngine;
use crate::adapter::{Stage, SuiteResult};
use crate::engine::diagnosis::UNTRACED_ADVICE;
use crate::engine::timeouts::Timeouts;
use crate::model::{Diagnosis, Engine, Mutant, Status, TestName, Verdict};

/// The time that optional repeats may take before they are limited to a share of the trials' time.
const CHECK_TIME_ALLOWANCE: Duration = Duration::from_secs(5);
/// How often a trial is repeated while only flaky tests fail.
const MAX_REPEATS: usize = 10;
/// How often the time limit may grow for one mutant, because the original code is slow too.
const MAX_EXTENSIONS: usize = 4;

impl PlainEngine {
    /// Judges the mutant with this index. `earlier` is the fast engine's verdict on it, if any, which counts as a first try.
    pub fn judge(&mut self, index: usize, mutant: &Mutant, earlier: Status) -> Result<Verdict> {
        let verdict = |status| Verdict::new(status, Engine::Plain);
        if let Some(tool) = &self.tools.build_tool
            && let Some(message) = tool.syntax_error(&self.env, mutant)?
        {
            return Ok(verdict(Status::CompileError).because(message));
        }
        if !self.has_tests {
            let advice = Some("The project has no tests. Write the first.".to_owned());
            return Ok(Verdict { diagnosis: Some(Diagnosis::NotReached), advice, ..verdict(Status::NoCoverage) });
        }
        let epoch = self.reliability.epoch();
        let files = || vec![(mutant.source.path.as_str(), mutant.mutated_file())];
        let checked_attempt = |engine: &mut Self, stage: Stage| engine.checked_attempt(stage, earlier);
        let mut attempt = self.with_files(files(), checked_attempt)?;
        for _ in 0..MAX_EXTENSIONS {
            if !matches!(attempt, Attempt::TimedOut) || earlier == Status::Timeout || !self.has_slowed_down()? {
                break;
            }
            attempt = self.with_files(files(), checked_attempt)?;
        }
        let Attempt::Finished(result) = attempt else {
            self.reliability.record_timeout(index, epoch);
            return Ok(verdict(Status::Timeout).because(Timeouts::reason(self.timeouts.full(self.suite_time))));
        };
        Ok(match result {
            SuiteResult::Passed => Verdict {
                diagnosis: Some(Diagnosis::Unknown),
                advice: Some(UNTRACED_ADVICE.to_owned()),
                ..verdict(Status::Survived)
            },
            SuiteResult::Failed(tests) => {
                let killer = tests.iter().find(|test| !self.reliability.are_flaky(std::slice::from_ref(test)));
                let killed_by = killer.map(|name| Arc::new(TestName { file: None, name: name.clone() }));
                self.reliability.record_kill(index, named(&tests), epoch);
                Verdict { killed_by, ..verdict(Status::Killed) }
            }
            SuiteResult::CompileError(message) => verdict(Status::CompileError).because(message),
            SuiteResult::NoTests => verdict(Status::RuntimeError).because("no test ran"),
            SuiteResult::Inconclusive(reason) => verdict(Status::RuntimeError).because(reason),
        })
    }

    /// Runs the control of a timeout. If the original code has become slow too, the time limit grows with it.
    fn has_slowed_down(&mut self) -> Result<bool> {
        let took = self.with_files(Vec::new(), |engine, stage| {
            engine.build_trial(stage)?;
            let began = Instant::now();
            engine.reliability.clone().check(|| engine.test_trial(stage)).map(|_| began.elapsed())
        })?;
        let has_slowed_down = took > self.timeouts.full(self.suite_time) / 2;
        if has_slowed_down {
            self.suite_time = took;
        }
        Ok(has_slowed_down)
    }

    /// Makes an attempt, and repeats what may have been chance: a broken runner, a flaky test's failure,
    /// and as many kills as there is time for.
    fn checked_attempt(&mut self, stage: Stage, earlier: Status) -> Result<Attempt> {
        let reliability = self.reliability.clone();
        let mut attempt = self.build_and_test(stage)?;
        match &attempt {
            Attempt::Finished(SuiteResult::Failed(tests))
                if earlier.is_detected() && !reliability.are_flaky(&named(tests)) =>
            {
                return Ok(attempt);
            }
            Attempt::Finished(SuiteResult::Inconclusive(_) | SuiteResult::NoTests) => {
                attempt = self.build_and_test(stage)?;
            }
            Attempt::TimedOut | Attempt::Finished(_) => {}
        }
        for _ in 0..MAX_REPEATS {
            let Attempt::Finished(SuiteResult::Failed(tests)) = &attempt else { return Ok(attempt) };
            let is_flaky = reliability.are_flaky(&named(tests));
            let is_due = reliability.is_due_for_a_check(tests.first().map_or(UNNAMED, String::as_str));
            if !is_flaky && !is_due && !reliability.can_afford_a_check(CHECK_TIME_ALLOWANCE) {
                return Ok(attempt);
            }
            let mut again = reliability.check_alone(|| self.test_trial(stage))?;
            // The clean-up after the first run has put back any build output that git tracks.
            if matches!(again, Attempt::Finished(SuiteResult::Passed)) && self.build_time > Duration::ZERO {
                again = match self.build_trial(stage)? {
                    Some(failure) => Attempt::Finished(failure),
                    None => reliability.check_alone(|| self.test_trial(stage))?,
                };
            }
            match again {
                _ if is_flaky => {}
                Attempt::Finished(SuiteResult::Passed) if reliability.may_clash() => reliability.found_clash(),
                Attempt::Finished(SuiteResult::Passed) => reliability.found_flaky(named(tests)),
                _ => return Ok(attempt),
            }
            attempt = again;
        }
        // Flaky tests do not fail this often in a row by chance.
        Ok(attempt)
    }
}
