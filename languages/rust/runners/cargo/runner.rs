//! The commands that build and test a workspace, and what their results mean.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Result, ensure};

use super::tracer::CargoTracer;
use super::{libtest, nextest};
use crate::adapter::{
    BaselineTracer, EmptySuite, InstrumentedCode, Stage, SuiteResult, TestRunner, WorkerEnv, downcast,
};
use crate::model::{FallbackReason, Mutant, Omission, Project, ProjectError, RunnerName};
use crate::rust::instrument::RustCode;
use crate::rust::project::job::{CargoJob, JobKind};
use crate::rust::project::plan::WorkspacePlan;
use crate::rust::project::{compiled_code, optional_members, runner_choice};
use crate::rust::runners::other_projects;
use crate::system::{self, Command, ProcessOutput};

/// The suite that `cargo test` or nextest runs for a whole workspace: the project's own, or one that depends on it.
pub struct CargoTestRunner {
    plan: Arc<WorkspacePlan>,
    job: Arc<CargoJob>,
    /// Whether it only adds the doctests where nextest runs the other tests. On the fast engine one suite has both.
    only_adds_doctests: bool,
}

/// The command of a [`CargoTestRunner`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum TestTool {
    CargoTest,
    Nextest,
    Rustdoc,
}

impl CargoTestRunner {
    /// Returns the suites of all workspaces in a plan, the project's own first.
    pub fn all_of(plan: &Arc<WorkspacePlan>) -> Vec<Self> {
        let mut suites = Vec::new();
        for job in plan.jobs.iter().filter(|job| !matches!(job.kind, JobKind::Extension(_))) {
            let suite = |only_adds_doctests| Self { plan: plan.clone(), job: job.clone(), only_adds_doctests };
            suites.push(suite(false));
            suites.extend(job.nextest.scripts.adds_doctests.then(|| suite(true)));
        }
        suites
    }

    /// Returns `None` if the suite has nothing to run.
    fn tool(&self, env: &WorkerEnv) -> Option<TestTool> {
        match (self.job.nextest.applies(env), self.only_adds_doctests) {
            _ if !self.job.is_active() => None,
            (true, true) => Some(TestTool::Rustdoc),
            (true, false) => Some(TestTool::Nextest),
            (false, true) => None,
            (false, false) => Some(TestTool::CargoTest),
        }
    }
}

impl TestRunner for CargoTestRunner {
    fn name(&self) -> RunnerName {
        RunnerName("cargo")
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        if self.job.workspace != project.path {
            return Ok(format!("the tests of `{}`", self.job.workspace));
        }
        let (mut command, folder) =
            (Command::unconfined("cargo"), project.settings.working_directory_or(&project.path));
        command.arg("--version").current_dir(root.join(folder)).envs(&project.settings.env);
        // Rustup would add its own backtrace to an error.
        command.env("RUST_BACKTRACE", "0");
        let remedy = "Put `cargo` on the PATH, and install the project's toolchain with `rustup toolchain install`.";
        let version = system::stdout_of(command).map_err(|error| ProjectError::new(format!("{error:#}"), remedy))?;
        Ok(version.split(" (").next().unwrap_or_default().trim().to_owned())
    }

    fn caveat(&self) -> Option<String> {
        let unlinked = self.job.extension_members().iter().find(|member| member.cannot_link.load(Ordering::Relaxed));
        let advise = |name: &str| {
            format!(
                "the Rust tests of `{name}` cannot be linked, and are left out. \
                To count them, give the project the `args` or `features` with which `cargo test` works."
            )
        };
        let unbuildable = self.job.unbuildable_members();
        let name_unbuildable = |first: &String| {
            format!(
                "members that do not build here are left out, with their tests: `{}`. \
                `cargo test --no-run -p {first}` may show why.",
                unbuildable.join("`, `")
            )
        };
        other_projects::caveat(&self.job.workspace, self.job.left_out.as_ref())
            .or(unbuildable.first().map(name_unbuildable))
            .or(unlinked.map(|member| advise(&member.name)))
            .filter(|_| !self.only_adds_doctests)
    }

    fn uncompiled_mutants(&self, env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<Omission>>> {
        let reasons = match Arc::ptr_eq(&self.job, self.plan.own()) && !self.only_adds_doctests {
            true => {
                let reasons = compiled_code::uncompiled_mutants(env, &self.plan, mutants)?;
                // The baseline uses this build of the original code, so it costs nothing where all members build.
                match optional_members::leave_out_unbuildable(env, &self.job)? {
                    true => compiled_code::uncompiled_mutants(env, &self.plan, mutants)?,
                    false => reasons,
                }
            }
            false => other_projects::no_more_code(mutants),
        };
        // This is the last step before the plain engine's baseline.
        runner_choice::observe(env, &self.job, &[])?;
        Ok(reasons)
    }

    fn build_commands(&self, env: &WorkerEnv, _stage: Stage) -> Result<Vec<Command>> {
        let is_needed = self.job.is_active() && !self.only_adds_doctests;
        Ok(Vec::from_iter(is_needed.then(|| self.job.build(env, &[], &self.job.target_folder(env)))))
    }

    fn test_command(&self, env: &mut WorkerEnv, stage: Stage) -> Result<Command> {
        let words = match self.tool(env) {
            None => return Ok(env.shell("exit 0", &[])),
            Some(TestTool::CargoTest) => &["test"][..],
            Some(TestTool::Nextest) => nextest::RUN,
            Some(TestTool::Rustdoc) => &["test", "--doc"],
        };
        self.job.clear_target_temp_dir(env);
        Ok(self.job.test(env, &[words, if stage == Stage::Baseline { &["--no-fail-fast"] } else { &[] }].concat()))
    }

    fn read_result(&self, env: &WorkerEnv, _stage: Stage, process: &ProcessOutput) -> SuiteResult {
        let output = &process.output;
        match self.tool(env) {
            None => SuiteResult::NoTests,
            Some(TestTool::Nextest) => nextest::read_result(process),
            _ if process.succeeded() && ran_a_test(output) => SuiteResult::Passed,
            _ if process.succeeded() => SuiteResult::NoTests,
            _ if output.contains("error: test failed") || output.contains("error: doctest failed") => {
                SuiteResult::Failed(libtest::failed_tests(output).into_iter().map(str::to_owned).collect())
            }
            _ => SuiteResult::Inconclusive(format!("cargo failed, but no test did: {}", process.last_lines(1))),
        }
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
        let needs_nextest = self.tool(env) == Some(TestTool::Nextest) && self.job.nextest.scripts.has_nextest_scripts;
        ensure!(!needs_nextest, "nextest runs scripts of the project's around its tests");
        let code = downcast::<RustCode>(code)?;
        Ok(match code.built(&self.job).filter(|_| !self.only_adds_doctests).cloned() {
            Some(built) => Box::new(CargoTracer::new(env, code, built)?),
            None => Box::new(EmptySuite { mutants: code.mutants.len() }),
        })
    }
}

/// Returns whether `cargo test` ran any test. A program that prints no summary has its own harness, and counts as one.
fn ran_a_test(output: &str) -> bool {
    let is_heading = |line: &&str| line.starts_with("     Running ") || line.starts_with("   Doc-tests ");
    libtest::summaries(output).any(|summary| summary.passed > 0)
        || output.lines().filter(is_heading).count() > libtest::summaries(output).count()
}
