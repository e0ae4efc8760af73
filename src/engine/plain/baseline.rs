//! Before any trial: the project builds, its tests pass, and they run the sandbox's code.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Attempt, PlainEngine, UNNAMED, named};
use crate::adapter::{Stage, SuiteResult};
use crate::model::ProjectError;
use crate::sandbox::Interference;
use crate::system::{self, Command, ExitReason, Limits, ProcessOutput};

/// A failing baseline is run this often at the least.
const LEAST_FAILURES: usize = 3;
/// And then up to this often or this long, since a test that fails by chance may well do so three times.
const PATIENCE: (usize, Duration) = (8, Duration::from_secs(10));
/// A passing one is run up to this often or this long, which finds many flaky tests before they kill.
const WARINESS: (usize, Duration) = (3, Duration::from_secs(1));
/// A run that fails after the sandbox has redirected a write does not count, up to this often.
const TRIES_AFTER_A_REDIRECT: usize = 10;
const SHOWN_LINES: usize = 60;
/// A shell's exit code.
const NO_SUCH_PROGRAM: i32 = 127;
/// Valid in no language.
const BROKEN_SOURCE: &str = ")]} polymut checks that the tests run this copy {[(\n";

impl PlainEngine {
    pub(super) fn build_baseline(&mut self) -> Result<()> {
        let Some(build) = self.build_command(Stage::Baseline)? else { return Ok(()) };
        let shown = shown(&build);
        let built = system::run(build, Limits::SETUP)?;
        if !built.succeeded() {
            let problem =
                format!("It does not build with no mutant. `{shown}` said:\n{}", built.last_lines(SHOWN_LINES));
            let remedy = self.setting("Mend the build, or give a command that builds it", "build = \"…\"");
            let interference = self.env.sandbox.take_interference();
            return Err(self.blame_isolation(ProjectError::new(problem, remedy), interference, &built.output));
        }
        self.build_time = built.elapsed;
        self.env.sandbox.keep_built_files()
    }

    pub(super) fn test_baseline(&mut self) -> Result<()> {
        let (reliability, began) = (self.reliability.clone(), Instant::now());
        // For each run, the tests that failed in it.
        let mut runs: Vec<Vec<String>> = Vec::new();
        let (mut interference, mut free_tries) = (None, TRIES_AFTER_A_REDIRECT);
        loop {
            let commands = self.test_commands(Stage::Baseline)?;
            let shown = commands.iter().map(shown).collect::<Vec<_>>().join(" && ");
            let run = || system::run_in_turn(commands, self.env.limits(Limits::SETUP.time));
            let finished =
                if runs.iter().all(Vec::is_empty) { reliability.trial(run) } else { reliability.alone(run) }?;
            let result = self.read(Stage::Baseline, &finished);
            self.env.sandbox.keep_installed_files()?;
            self.clean_up()?;
            let latest = self.env.sandbox.take_interference().filter(|_| !finished.succeeded());
            let is_redirected = matches!(latest, Some(Interference::Redirected(_)));
            interference = latest.or(interference);
            if is_redirected && free_tries > 0 {
                free_tries -= 1;
                continue;
            }
            self.suite_time = finished.elapsed;
            self.has_tests = result != SuiteResult::NoTests;
            runs.push(match result {
                SuiteResult::Passed | SuiteResult::NoTests => Vec::new(),
                SuiteResult::Failed(tests) => named(tests),
                SuiteResult::Unviable(_) | SuiteResult::Inconclusive(_) => named(Vec::new()),
            });
            // A test that has passed once does not keep failing.
            let mut always = runs[0].clone();
            always.retain(|test| runs.iter().all(|run| run.contains(test)));
            let broke = runs.last().is_some_and(|last| last.iter().any(|test| test == UNNAMED));
            let has_had = |(tries, time): (usize, Duration)| runs.len() >= tries || began.elapsed() > time;
            if broke || !always.is_empty() {
                if runs.len() >= LEAST_FAILURES && has_had(PATIENCE) {
                    let obstacle = self.failing_baseline(&always, runs.len(), &shown, &finished);
                    return Err(self.blame_isolation(obstacle, interference, &finished.output));
                }
            } else if runs.iter().any(|run| !run.is_empty()) {
                let failed_only_beside_others = runs.iter().filter(|run| !run.is_empty()).count() == 1;
                if failed_only_beside_others && reliability.may_clash() {
                    reliability.found_clash();
                } else {
                    reliability.found_flaky(runs.into_iter().flatten());
                }
                return Ok(());
            } else if !self.has_tests || has_had(WARINESS) {
                return Ok(());
            }
        }
    }

    fn failing_baseline(&self, tests: &[String], runs: usize, command: &str, last: &ProcessOutput) -> ProjectError {
        let tests: Vec<String> = tests.iter().filter(|test| *test != UNNAMED).cloned().collect();
        let named: String = tests.iter().take(20).map(|test| format!("  {test}\n")).collect();
        let problem = format!(
            "Its tests fail with no mutant, in each of {runs} runs.\n{named}`{command}` said:\n{}",
            last.last_lines(SHOWN_LINES)
        );
        let is_own_runner = self.env.project.settings.command.is_none();
        let missing = self.harness.missing_dependency(&self.env, &last.output).filter(|_| is_own_runner);
        let remedy = match self.harness.args_to_leave_out(&tests).filter(|_| is_own_runner && !tests.is_empty()) {
            None if !is_own_runner && last.ending == ExitReason::Exited(NO_SUCH_PROGRAM) => {
                "Install the program, or mend the project's `command` in polymut.toml.".to_owned()
            }
            Some(more) => {
                let args = self.env.project.settings.args_with(more);
                self.setting("Mend these tests, or leave them out", &format!("args = {}", toml::Value::from(args)))
            }
            None if !self.env.project.settings.args.is_empty() => {
                "Mend the tests, or the project's `args` in polymut.toml.".to_owned()
            }
            None => self.setting("Mend the tests, or give a command that passes", "command = \"…\""),
        };
        let remedy = missing.map(|missing| format!("{missing}\nOr else: {remedy}")).unwrap_or(remedy);
        ProjectError { failing_tests: tests, ..ProjectError::new(problem, remedy) }
    }

    /// Tests that pass with every source file broken run other code, and under them every mutant would survive.
    pub(super) fn prove_that_the_copy_runs(&mut self) -> Result<()> {
        let project = self.env.project.clone();
        let broken = project.sources.iter().map(|path| (path.as_str(), BROKEN_SOURCE.to_owned())).collect();
        if matches!(self.with_files(broken, |engine, stage| engine.attempt(stage))?, Attempt::Read(SuiteResult::Passed))
        {
            let problem = "Its tests pass even when every source file in the sandbox is broken, so they do not run that code. \
                They may load an installed or built copy of it, such as a `dist` folder, or none of it.";
            let remedy = self.setting(
                "Point the tests at the sources, or give the command that builds what they load",
                "build = \"…\"",
            );
            // A container or a daemon outside the sandbox finds the user's own files at the repository's path.
            let obstacle = ProjectError::new(problem, remedy);
            return Err(if project.settings.has_custom_command() {
                self.blame_overlay(obstacle)
            } else {
                obstacle.into()
            });
        }
        Ok(())
    }

    fn setting(&self, advice: &str, setting: &str) -> String {
        let path = toml::Value::from(self.env.project.path.as_str());
        format!("{advice} in polymut.toml:\n  [[project]]\n  path = {path}\n  {setting}")
    }
}

fn shown(command: &Command) -> String {
    let program = std::path::Path::new(command.get_program()).file_name().unwrap_or_default();
    std::iter::once(program).chain(command.get_args()).map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
