//! Builds and tests a workspace with cargo's own commands.

use std::path::Path;

use anyhow::Result;

use super::{cargo, dependencies, libtest, liveness, shim};
use crate::adapter::{Harness, Stage, SuiteResult, Switcher, Toolchain, WorkerEnv, folder_in_home, version_of};
use crate::model::{Mutant, Project, ProjectError};
use crate::sandbox::ToolHome;
use crate::system::{self, Command, ProcessOutput};

const HOME_VARIABLE: &str = "CARGO_HOME";
/// Nobody reads debug information or a backtrace here, and both are slow to make.
const QUICK_AND_READABLE: &[(&str, &str)] = &[
    ("CARGO_PROFILE_DEV_DEBUG", "0"),
    ("CARGO_PROFILE_TEST_DEBUG", "0"),
    ("RUST_BACKTRACE", "0"),
    ("CARGO_TERM_COLOR", "never"),
    ("CARGO_TERM_QUIET", "false"),
    ("CARGO_TERM_PROGRESS_WHEN", "never"),
];

pub struct Cargo;

impl Harness for Cargo {
    fn runner(&self) -> &'static str {
        "cargo"
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        let mut version = Command::unconfined("cargo");
        version.arg("--version").current_dir(root.join(&project.path)).envs(&project.settings.env);
        system::stdout_of(version).map(|line| line.split(" (").next().unwrap_or_default().trim().to_owned()).map_err(
            |error| ProjectError::new(format!("{error:#}"), "Install Rust with rustup, and put `cargo` on the PATH."),
        )
    }

    fn toolchain(&self, root: &Path, project: &Project) -> Toolchain {
        let home = self.tool_home(project).map(|home| home.folder);
        Toolchain {
            versions: version_of("rustc", "-vV", root, project),
            installed: home
                .into_iter()
                .flat_map(|home| ["config.toml", "config"].map(|name| home.join(name)))
                .collect(),
            variables: &[
                "CARGO_BUILD_RUSTFLAGS",
                "CARGO_BUILD_TARGET",
                "CARGO_ENCODED_RUSTFLAGS",
                "CARGO_PROFILE_",
                "RUSTC",
                "RUSTDOCFLAGS",
                "RUSTFLAGS",
                "RUST_",
            ],
        }
    }

    fn tool_home(&self, project: &Project) -> Option<ToolHome> {
        let folder = folder_in_home(project, HOME_VARIABLE, ".cargo")?;
        Some(ToolHome { variable: HOME_VARIABLE, folder, package_extension: None })
    }

    fn fill_cache(&self, env: &WorkerEnv) {
        dependencies::store(env);
    }

    fn set_up(&self, env: &mut WorkerEnv) -> Result<()> {
        for (name, value) in QUICK_AND_READABLE {
            if !env.project.settings.env.contains_key(*name) {
                env.set_variable(name, value);
            }
        }
        // Cargo goes by file times, so two sandboxes must never build in one folder.
        env.set_variable("CARGO_TARGET_DIR", cargo::target_folder(env));
        env.set_variable("CARGO_BUILD_BUILD_DIR", cargo::target_folder(env));
        // A compiler cache's server outside the sandbox cannot reach its files, so each sandbox starts its own.
        env.set_variable("SCCACHE_SERVER_PORT", system::free_port()?.to_string());
        if env.project.settings.has_custom_command() {
            dependencies::restore(env);
        }
        shim::install(env)
    }

    fn rule_out(&self, env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<String>>> {
        // The user's own command may build with any features.
        if env.project.settings.has_custom_command() {
            return Ok(vec![None; mutants.len()]);
        }
        dependencies::restore(env);
        liveness::rule_out(env, mutants)
    }

    fn build(&self, env: &WorkerEnv, stage: Stage) -> Result<Option<Command>> {
        if env.project.settings.command.is_some() {
            return Ok(None);
        }
        if stage == Stage::Baseline {
            dependencies::restore(env);
        }
        Ok(Some(cargo::build_tests(env, &[])))
    }

    fn test(&self, env: &WorkerEnv, stage: Stage) -> Result<Vec<Command>> {
        cargo::clear_temp_dir(env);
        Ok(vec![cargo::test(env, if stage == Stage::Baseline { &["--no-fail-fast"] } else { &[] })])
    }

    fn read(&self, _bench: &WorkerEnv, _stage: Stage, finished: &ProcessOutput) -> SuiteResult {
        let output = &finished.output;
        if finished.succeeded() {
            return if ran_a_test(output) { SuiteResult::Passed } else { SuiteResult::NoTests };
        }
        if output.contains("error: test failed") || output.contains("error: doctest failed") {
            return SuiteResult::Failed(libtest::failed(output).into_iter().map(str::to_owned).collect());
        }
        SuiteResult::Inconclusive(format!("cargo failed, but no test did: {}", finished.last_lines(1)))
    }

    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>> {
        // Rustdoc splits its arguments at spaces, so a doctest goes by its item: `src/lib.rs - item (line 3)`.
        let filter = |test: &String| test.split(' ').nth(2).unwrap_or(test).to_owned();
        let skips = tests.iter().flat_map(|test| ["--skip".to_owned(), filter(test)]);
        Some(std::iter::once("--".to_owned()).chain(skips).collect())
    }

    fn switcher(&self) -> Result<&dyn Switcher, String> {
        Ok(self)
    }
}

/// A program that prints no summary has a harness of its own, and counts as a test.
fn ran_a_test(output: &str) -> bool {
    let is_heading = |line: &&str| line.starts_with("     Running ") || line.starts_with("   Doc-tests ");
    libtest::summaries(output).any(|summary| summary.passed > 0)
        || output.lines().filter(is_heading).count() > libtest::summaries(output).count()
}
