//! The plain engine: writes one mutant into a sandbox and runs the project's own commands.

mod baseline;
mod commands;
mod isolation;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

pub use isolation::OverlayFailure;

use super::diagnosis::UNTRACED_ADVICE;
use super::{Reliability, Timeouts};
use crate::adapter::{Harness, Stage, SuiteResult, WorkerEnv};
use crate::model::{Diagnosis, Engine, Mutant, Status, TestName, Verdict};
use crate::system::{self, ExitReason};

/// Stands for the tests of a runner that does not name them.
const UNNAMED: &str = "(a test that the runner did not name)";
const FREE_CHECKING: Duration = Duration::from_secs(5);
/// How often a trial is repeated while only flaky tests fail.
const TRIAL_TRIES: usize = 10;

/// Whether it is still to be shown that the tests run the sandbox's code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    Needed,
    Given,
}

/// The engine in one sandbox, whose baseline has passed.
pub struct PlainEngine {
    harness: Arc<dyn Harness>,
    pub env: WorkerEnv,
    timeouts: Timeouts,
    reliability: Arc<Reliability>,
    build_time: Duration,
    suite_time: Duration,
    has_tests: bool,
    /// Files that were restored since the last build.
    restored: Vec<String>,
}

/// What one build and one run of the suite came to.
enum Attempt {
    Read(SuiteResult),
    TimedOut,
}

impl PlainEngine {
    /// Runs the baseline. An obstacle among the errors says why the project cannot be judged.
    pub fn start(
        harness: Arc<dyn Harness>,
        env: WorkerEnv,
        timeouts: Timeouts,
        reliability: Arc<Reliability>,
        proof: Proof,
    ) -> Result<Self> {
        let (build_time, suite_time) = Default::default();
        let mut engine =
            Self { harness, env, timeouts, reliability, build_time, suite_time, has_tests: true, restored: Vec::new() };
        engine.build_baseline()?;
        engine.test_baseline()?;
        engine.harness.fill_cache(&engine.env);
        engine.env.sandbox.admit_mutants()?;
        if engine.has_tests && proof == Proof::Needed {
            engine.prove_that_the_copy_runs()?;
        }
        Ok(engine)
    }

    pub fn has_tests(&self) -> bool {
        self.has_tests
    }

    /// A guess, since a build after one edit is quicker than the first.
    pub fn expected_time(&self) -> Duration {
        self.suite_time + self.build_time.min(self.suite_time + Duration::from_secs(2))
    }

    /// `earlier` is what the fast engine found, if anything. That counts as a first try.
    pub fn judge(&mut self, index: usize, mutant: &Mutant, earlier: Status) -> Result<Verdict> {
        if !self.has_tests {
            let advice = Some("The project has no tests. Write the first.".to_owned());
            return Ok(Verdict {
                diagnosis: Some(Diagnosis::NotReached),
                advice,
                ..Verdict::new(Status::NoCoverage, Engine::Plain)
            });
        }
        let epoch = self.reliability.epoch();
        let files = || vec![(mutant.source.path.as_str(), mutant.mutated_text())];
        let steady_attempt = |engine: &mut Self, stage: Stage| engine.steady_attempt(stage, earlier);
        let mut attempt = self.with_files(files(), steady_attempt)?;
        if matches!(attempt, Attempt::TimedOut) && earlier != Status::Timeout && self.has_slowed_down()? {
            attempt = self.with_files(files(), steady_attempt)?;
        }
        let verdict = |status| Verdict::new(status, Engine::Plain);
        Ok(match attempt {
            Attempt::TimedOut => {
                let limit = self.timeouts.last(self.suite_time).as_secs_f64();
                verdict(Status::Timeout).because(format!("the tests ran past {limit:.1} s, on a second try too"))
            }
            Attempt::Read(SuiteResult::Passed) => Verdict {
                diagnosis: Some(Diagnosis::Unknown),
                advice: Some(UNTRACED_ADVICE.to_owned()),
                ..verdict(Status::Survived)
            },
            Attempt::Read(SuiteResult::Failed(tests)) => {
                let killer = tests.iter().find(|test| !self.reliability.are_flaky(std::slice::from_ref(test)));
                let killed_by = killer.map(|name| Arc::new(TestName { file: None, name: name.clone() }));
                self.reliability.record_kill(index, named(tests), epoch);
                Verdict { killed_by, ..verdict(Status::Killed) }
            }
            Attempt::Read(SuiteResult::Unviable(message)) => verdict(Status::CompileError).because(message),
            Attempt::Read(SuiteResult::NoTests) => verdict(Status::RuntimeError).because("no test ran"),
            Attempt::Read(SuiteResult::Inconclusive(reason)) => verdict(Status::RuntimeError).because(reason),
        })
    }

    /// The control of a timeout. On a machine that has become busy, the limit grows with the original's time.
    fn has_slowed_down(&mut self) -> Result<bool> {
        let took = self.with_files(Vec::new(), |engine, stage| {
            engine.build_trial(stage)?;
            let began = Instant::now();
            engine.reliability.clone().check(|| engine.test(stage)).map(|_| began.elapsed())
        })?;
        let has_slowed_down = took > self.timeouts.last(self.suite_time) / 2;
        if has_slowed_down {
            self.suite_time = took;
        }
        Ok(has_slowed_down)
    }

    fn with_files<T>(
        &mut self,
        files: Vec<(&str, String)>,
        work: impl FnOnce(&mut Self, Stage) -> Result<T>,
    ) -> Result<T> {
        let restored =
            std::mem::replace(&mut self.restored, files.iter().map(|(path, _)| (*path).to_owned()).collect());
        let changed: BTreeSet<&str> =
            files.iter().map(|(path, _)| *path).chain(restored.iter().map(String::as_str)).collect();
        let written = files.iter().try_for_each(|(path, text)| self.env.sandbox.write(path, text));
        let result = written.and_then(|()| work(self, Stage::Trial(&Vec::from_iter(changed))));
        files.iter().try_for_each(|(path, _)| self.env.sandbox.restore(path))?;
        result
    }

    /// Repeats what may have been chance: a timeout, a broken runner, a flaky test, and as many kills as there is time for.
    fn steady_attempt(&mut self, stage: Stage, earlier: Status) -> Result<Attempt> {
        let reliability = self.reliability.clone();
        let mut attempt = self.attempt(stage)?;
        let repeats_the_earlier = match &attempt {
            Attempt::TimedOut => earlier == Status::Timeout,
            Attempt::Read(SuiteResult::Failed(tests)) => {
                earlier.is_detected() && !reliability.are_flaky(&named(tests.clone()))
            }
            Attempt::Read(_) => false,
        };
        if repeats_the_earlier {
            return Ok(attempt);
        }
        if matches!(attempt, Attempt::TimedOut | Attempt::Read(SuiteResult::Inconclusive(_) | SuiteResult::NoTests)) {
            attempt = self.attempt(stage)?;
        }
        for _ in 0..TRIAL_TRIES {
            let Attempt::Read(SuiteResult::Failed(tests)) = &attempt else { return Ok(attempt) };
            let is_flaky = reliability.are_flaky(&named(tests.clone()));
            let is_due = reliability.is_due_for_a_check(tests.first().map_or(UNNAMED, String::as_str));
            if !is_flaky && !is_due && !reliability.can_afford_a_check(FREE_CHECKING) {
                return Ok(attempt);
            }
            let again = reliability.check_alone(|| self.test(stage))?;
            match again {
                _ if is_flaky => {}
                Attempt::Read(SuiteResult::Passed) if reliability.may_clash() => reliability.found_clash(),
                Attempt::Read(SuiteResult::Passed) => reliability.found_flaky(named(tests.clone())),
                _ => return Ok(attempt),
            }
            attempt = again;
        }
        // Flaky tests do not fail this often in a row by chance.
        Ok(attempt)
    }

    fn attempt(&mut self, stage: Stage) -> Result<Attempt> {
        match self.build_trial(stage)? {
            Some(failure) => Ok(Attempt::Read(failure)),
            None => self.reliability.clone().trial(|| self.test(stage)),
        }
    }

    fn test(&mut self, stage: Stage) -> Result<Attempt> {
        let finished =
            system::run_in_turn(self.test_commands(stage)?, self.env.limits(self.timeouts.last(self.suite_time)))?;
        let denied = self.doubt_from_interference().filter(|_| !finished.succeeded());
        let attempt = match finished.ending {
            _ if let Some(doubt) = denied => Attempt::Read(doubt),
            ExitReason::TimedOut => Attempt::TimedOut,
            _ => Attempt::Read(self.read(stage, &finished)),
        };
        self.clean_up()?;
        Ok(attempt)
    }

    fn clean_up(&mut self) -> Result<()> {
        self.env.sandbox.reset()?;
        self.env.sandbox.clear_temp_dir()
    }
}

fn named(failed: Vec<String>) -> Vec<String> {
    if failed.is_empty() { vec![UNNAMED.to_owned()] } else { failed }
}
