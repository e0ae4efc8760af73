//! The commands that build and test a workspace, and what their results mean.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::libtest;
use super::tracer::CargoTracer;
use crate::adapter::{BaselineTracer, InstrumentedCode, Stage, SuiteResult, TestRunner, WorkerEnv, downcast};
use crate::model::{FallbackReason, Mutant, Omission, Project, ProjectError, RunnerName};
use crate::rust::project::{cargo, compiled_code};
use crate::system::{self, Command, ProcessOutput};

/// The suite that `cargo test` runs for a whole workspace.
pub struct CargoTestRunner;

impl TestRunner for CargoTestRunner {
    fn name(&self) -> RunnerName {
        RunnerName("cargo")
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        let mut command = Command::unconfined("cargo");
        command.arg("--version").current_dir(root.join(&project.path)).envs(&project.settings.env);
        let remedy = "Install Rust with rustup, and put `cargo` on the PATH.";
        let version = system::stdout_of(command).map_err(|error| ProjectError::new(format!("{error:#}"), remedy))?;
        Ok(version.split(" (").next().unwrap_or_default().trim().to_owned())
    }

    fn uncompiled_mutants(&self, env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<Omission>>> {
        compiled_code::uncompiled_mutants(env, mutants)
    }

    fn build_command(&self, env: &WorkerEnv, _stage: Stage) -> Result<Option<Command>> {
        Ok(Some(cargo::build_tests(env, &[])))
    }

    fn test_command(&self, env: &WorkerEnv, stage: Stage) -> Result<Command> {
        cargo::clear_target_temp_dir(env);
        Ok(cargo::test(env, if stage == Stage::Baseline { &["--no-fail-fast"] } else { &[] }))
    }

    fn read_result(&self, _env: &WorkerEnv, _stage: Stage, process: &ProcessOutput) -> SuiteResult {
        let output = &process.output;
        if process.succeeded() {
            return if ran_a_test(output) { SuiteResult::Passed } else { SuiteResult::NoTests };
        }
        if output.contains("error: test failed") || output.contains("error: doctest failed") {
            return SuiteResult::Failed(libtest::failed_tests(output).into_iter().map(str::to_owned).collect());
        }
        SuiteResult::Inconclusive(format!("cargo failed, but no test did: {}", process.last_lines(1)))
    }

    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>> {
        // Rustdoc splits its arguments at spaces, so `src/lib.rs - item (line 3)` is skipped by `item` alone.
        let filter = |test: &String| test.split(' ').nth(2).unwrap_or(test).to_owned();
        let skips = tests.iter().flat_map(|test| ["--skip".to_owned(), filter(test)]);
        Some(std::iter::once("--".to_owned()).chain(skips).collect())
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        None
    }

    fn start_baseline(&self, env: &mut WorkerEnv, code: &Arc<dyn InstrumentedCode>) -> Result<Box<dyn BaselineTracer>> {
        Ok(Box::new(CargoTracer::new(env, downcast(code)?)?))
    }
}

/// Returns whether `cargo test` ran any test. A program that prints no summary has its own harness, and counts as one.
fn ran_a_test(output: &str) -> bool {
    let is_heading = |line: &&str| line.starts_with("     Running ") || line.starts_with("   Doc-tests ");
    libtest::summaries(output).any(|summary| summary.passed > 0)
        || output.lines().filter(is_heading).count() > libtest::summaries(output).count()
}
