//! The plain engine: writes one mutant into a sandbox and runs the project's own commands.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::diagnosis::UNTRACED_ADVICE;
use super::{Reliability, Timeouts};
use crate::language::{Bench, Harness, Stage, SuiteResult};
use crate::model::{Diagnosis, Engine, Mutant, Obstacle, Status, TestName, Verdict};
use crate::system::{self, Ending, Finished, Limits};

/// How often the baseline may fail before the project is given up.
const BASELINE_TRIES: usize = 3;
/// How often a trial is repeated while only flaky tests fail.
const TRIAL_TRIES: usize = 10;
/// A build's time swings more than a suite's, since a mutant can make it rebuild more.
const BUILD_GRACE: Duration = Duration::from_secs(60);
const SHOWN_LINES: usize = 60;
/// Valid in no language.
const BROKEN_SOURCE: &str = ")]} polymut checks that the tests run this copy {[(\n";

/// Whether it is still to be shown that the tests run the sandbox's code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    Needed,
    Given,
}

/// The engine in one sandbox, whose baseline has passed.
pub struct PlainEngine {
    harness: Arc<dyn Harness>,
    pub bench: Bench,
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
    /// Runs the baseline. An [`Obstacle`] among the errors says why the project cannot be judged.
    pub fn start(
        harness: Arc<dyn Harness>,
        bench: Bench,
        timeouts: Timeouts,
        reliability: Arc<Reliability>,
        proof: Proof,
    ) -> Result<Self> {
        let (build_time, suite_time) = Default::default();
        let mut engine = Self {
            harness,
            bench,
            timeouts,
            reliability,
            build_time,
            suite_time,
            has_tests: true,
            restored: Vec::new(),
        };
        engine.build_baseline()?;
        engine.test_baseline()?;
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

    fn build_baseline(&mut self) -> Result<()> {
        let Some(build) = self.build_command(Stage::Baseline)? else { return Ok(()) };
        let shown = shown(&build);
        let built = system::run(build, Limits::SETUP)?;
        if !built.succeeded() {
            let problem =
                format!("It does not build with no mutant. `{shown}` said:\n{}", built.last_lines(SHOWN_LINES));
            return Err(Obstacle::new(
                problem,
                self.setting("Mend the build, or give a command that builds it", "build = \"…\""),
            )
            .into());
        }
        self.build_time = built.elapsed;
        self.bench.sandbox.keep_built_files()
    }

    fn test_baseline(&mut self) -> Result<()> {
        let reliability = self.reliability.clone();
        let mut failed: Vec<BTreeSet<String>> = Vec::new();
        loop {
            let command = self.test_command(Stage::Baseline)?;
            let shown = shown(&command);
            let run = || system::run(command, self.bench.limits(Limits::SETUP.time));
            let finished = if failed.is_empty() { reliability.trial(run) } else { reliability.alone(run) }?;
            let result = self.read(Stage::Baseline, &finished);
            self.clean_up()?;
            self.suite_time = finished.elapsed;
            self.has_tests = result != SuiteResult::NoTests;
            failed.push(match result {
                SuiteResult::Passed | SuiteResult::NoTests => BTreeSet::new(),
                SuiteResult::Failed(tests) if !tests.is_empty() => tests.into_iter().collect(),
                _ => BTreeSet::from([UNNAMED.to_owned()]),
            });
            // A test that has passed once does not keep failing.
            let always: Vec<String> =
                failed[0].iter().filter(|test| failed.iter().all(|run| run.contains(*test))).cloned().collect();
            let broke = failed.last().is_some_and(|last| last.contains(UNNAMED));
            if always.is_empty() && !broke {
                match failed.len() {
                    1 => {}
                    2 if reliability.may_clash() => reliability.found_clash(),
                    _ => reliability.found_flaky(failed.into_iter().flatten()),
                }
                return Ok(());
            }
            if failed.len() >= BASELINE_TRIES {
                return Err(self.failing_baseline(&always, &shown, &finished).into());
            }
        }
    }

    fn failing_baseline(&self, tests: &[String], command: &str, last: &Finished) -> Obstacle {
        let tests: Vec<String> = tests.iter().filter(|test| *test != UNNAMED).cloned().collect();
        let named: String = tests.iter().take(20).map(|test| format!("  {test}\n")).collect();
        let problem = format!(
            "Its tests fail with no mutant, in each of {BASELINE_TRIES} runs.\n{named}`{command}` said:\n{}",
            last.last_lines(SHOWN_LINES)
        );
        let is_own_runner = self.bench.project.settings.command.is_none();
        let remedy = match self.harness.args_to_leave_out(&tests).filter(|_| is_own_runner && !tests.is_empty()) {
            Some(args) => {
                self.setting("Mend these tests, or leave them out", &format!("args = {}", toml::Value::from(args)))
            }
            None => self.setting("Mend the tests, or give a command that passes", "command = \"…\""),
        };
        Obstacle::new(problem, remedy)
    }

    /// Tests that pass with every source file broken run other code, and under them every mutant would survive.
    fn prove_that_the_copy_runs(&mut self) -> Result<()> {
        let project = self.bench.project.clone();
        let broken = project.sources.iter().map(|path| (path.as_str(), BROKEN_SOURCE.to_owned())).collect();
        if matches!(self.with_files(broken, |engine, stage| engine.attempt(stage))?, Attempt::Read(SuiteResult::Passed))
        {
            let problem = "Its tests pass even when every source file in the sandbox is broken, so they do not run that code. \
                They may load an installed or built copy of it, such as a `dist` folder, or none of it.";
            let remedy = self.setting(
                "Point the tests at the sources, or give the command that builds what they load",
                "build = \"…\"",
            );
            return Err(Obstacle::new(problem, remedy).into());
        }
        Ok(())
    }

    pub fn judge(&mut self, index: usize, mutant: &Mutant) -> Result<Verdict> {
        if !self.has_tests {
            let advice = Some("The project has no tests. Write the first.".to_owned());
            return Ok(Verdict {
                diagnosis: Some(Diagnosis::NotReached),
                advice,
                ..Verdict::new(Status::NoCoverage, Engine::Plain)
            });
        }
        let epoch = self.reliability.epoch();
        let attempt = self.with_files(vec![(&mutant.source.path, mutant.mutated_text())], Self::steady_attempt)?;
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
                self.reliability.record_kill(index, tests, epoch);
                Verdict { killed_by, ..verdict(Status::Killed) }
            }
            Attempt::Read(SuiteResult::Unviable(message)) => verdict(Status::CompileError).because(message),
            Attempt::Read(SuiteResult::NoTests) => verdict(Status::RuntimeError).because("no test ran"),
            Attempt::Read(SuiteResult::Doubt(reason)) => verdict(Status::RuntimeError).because(reason),
        })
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
        let written = files.iter().try_for_each(|(path, text)| self.bench.sandbox.write(path, text));
        let result = written.and_then(|()| work(self, Stage::Trial(&Vec::from_iter(changed))));
        files.iter().try_for_each(|(path, _)| self.bench.sandbox.restore(path))?;
        result
    }

    /// Repeats what may have been chance: a timeout, a broken runner, a flaky test, and as many kills as there is time for.
    fn steady_attempt(&mut self, stage: Stage) -> Result<Attempt> {
        let reliability = self.reliability.clone();
        let mut attempt = self.attempt(stage)?;
        if matches!(attempt, Attempt::TimedOut | Attempt::Read(SuiteResult::Doubt(_) | SuiteResult::NoTests)) {
            attempt = self.attempt(stage)?;
        }
        for _ in 0..TRIAL_TRIES {
            let Attempt::Read(SuiteResult::Failed(tests)) = &attempt else { return Ok(attempt) };
            let is_flaky =
                reliability.are_flaky(tests) || tests.is_empty() && reliability.are_flaky(&[UNNAMED.to_owned()]);
            if !is_flaky && !reliability.can_afford_a_check() {
                return Ok(attempt);
            }
            let again = reliability.check_alone(|| self.test(stage))?;
            match again {
                _ if is_flaky => {}
                Attempt::Read(SuiteResult::Passed) if reliability.may_clash() => reliability.found_clash(),
                Attempt::Read(SuiteResult::Passed) => reliability.found_flaky(tests.clone()),
                _ => return Ok(attempt),
            }
            attempt = again;
        }
        // Flaky tests do not fail this often in a row by chance.
        Ok(attempt)
    }

    fn attempt(&mut self, stage: Stage) -> Result<Attempt> {
        if let Some(build) = self.build_command(stage)? {
            let time = self.timeouts.last(self.build_time) + BUILD_GRACE;
            let built = system::run(build, Limits { time, ..Limits::SETUP })?;
            self.bench.sandbox.keep_built_files()?;
            match built.ending {
                _ if is_out_of_space(&built) => return Ok(Attempt::Read(SuiteResult::Doubt(OUT_OF_SPACE.to_owned()))),
                Ending::Exited(0) => {}
                Ending::Exited(_) => return Ok(Attempt::Read(SuiteResult::Unviable(first_error(&built)))),
                Ending::TimedOut => return Ok(Attempt::Read(SuiteResult::Unviable("the build never ends".to_owned()))),
                Ending::Signalled(signal) => {
                    return Ok(Attempt::Read(SuiteResult::Doubt(format!("signal {signal} ended the build"))));
                }
            }
        }
        self.reliability.clone().trial(|| self.test(stage))
    }

    fn test(&mut self, stage: Stage) -> Result<Attempt> {
        let finished = system::run(self.test_command(stage)?, self.bench.limits(self.timeouts.last(self.suite_time)))?;
        let attempt = match finished.ending {
            Ending::TimedOut => Attempt::TimedOut,
            _ => Attempt::Read(self.read(stage, &finished)),
        };
        self.clean_up()?;
        Ok(attempt)
    }

    fn clean_up(&mut self) -> Result<()> {
        self.bench.sandbox.tidy()?;
        self.bench.sandbox.empty_temporary()
    }

    fn build_command(&self, stage: Stage) -> Result<Option<Command>> {
        match &self.bench.project.settings.build {
            Some(line) => Ok(Some(self.shell(line, &[]))),
            None => self.harness.build(&self.bench, stage),
        }
    }

    fn test_command(&self, stage: Stage) -> Result<Command> {
        let settings = &self.bench.project.settings;
        match &settings.command {
            Some(line) => Ok(self.shell(line, &settings.args)),
            None => self.harness.test(&self.bench, stage),
        }
    }

    fn shell(&self, line: &str, args: &[String]) -> Command {
        let quoted = shlex::try_join(args.iter().map(String::as_str)).unwrap_or_default();
        let line = format!("{} {quoted}", line.trim_end());
        let [program, arguments @ ..] = system::shell(line.trim_end());
        let mut command = self.bench.command(program);
        command.args(arguments);
        command
    }

    fn read(&self, stage: Stage, finished: &Finished) -> SuiteResult {
        match finished.ending {
            Ending::TimedOut => SuiteResult::Failed(Vec::new()),
            _ if is_out_of_space(finished) => SuiteResult::Doubt(OUT_OF_SPACE.to_owned()),
            _ if self.bench.project.settings.command.is_none() => self.harness.read(&self.bench, stage, finished),
            Ending::Exited(0) => SuiteResult::Passed,
            _ => SuiteResult::Failed(Vec::new()),
        }
    }

    fn setting(&self, advice: &str, setting: &str) -> String {
        let path = toml::Value::from(self.bench.project.path.as_str());
        format!("{advice} in polymut.toml:\n  [[project]]\n  path = {path}\n  {setting}")
    }
}

/// Stands for the tests of a runner that does not name them.
const UNNAMED: &str = "(a test that the runner did not name)";
const OUT_OF_SPACE: &str = "the disk is full";

fn is_out_of_space(finished: &Finished) -> bool {
    !finished.succeeded() && finished.output.to_lowercase().contains("no space left on device")
}

fn first_error(build: &Finished) -> String {
    let line = build
        .output
        .lines()
        .find(|line| line.to_lowercase().contains("error") && line.chars().any(|letter| letter.is_ascii_digit()));
    line.map_or_else(|| build.last_lines(1), |line| line.trim().to_owned())
}

fn shown(command: &Command) -> String {
    let program = std::path::Path::new(command.get_program()).file_name().unwrap_or_default();
    std::iter::once(program).chain(command.get_args()).map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
