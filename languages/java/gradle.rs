//! Finds Gradle builds, and builds and tests them with their own commands.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::reports::Reports;
use super::tools;
use crate::adapter::{
    DiscoveredProject, FileListing, Harness, Stage, SuiteResult, Switcher, Toolchain, WorkerEnv, folder_in_home,
};
use crate::model::{Project, ProjectError, is_below, join, parent};
use crate::sandbox::ToolHome;
use crate::system::{Command, ProcessOutput};

pub const SCRIPTS: &[&str] = &["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];
const INIT_SCRIPT: &str = "lenient.gradle";

struct Gradle {
    /// The folders of the build and its subprojects, relative to the root.
    modules: BTreeSet<String>,
}

/// A file belongs to the nearest settings script above it, or else to the nearest build script.
/// Where a project has a pom too, Maven has it, since only Maven has a fast engine.
pub fn discover(listing: &FileListing, maven: &[DiscoveredProject]) -> Vec<DiscoveredProject> {
    let folders_with = |names: &'static [&str]| {
        let scripts = names.iter().flat_map(|name| listing.named(name));
        scripts.filter(|script| !super::lies_among_sources(listing, script, SCRIPTS)).map(parent).collect::<Vec<_>>()
    };
    let (settings, builds) = (folders_with(&SCRIPTS[..2]), folders_with(&SCRIPTS[2..]));
    let taken: BTreeSet<&str> = maven.iter().flat_map(|project| &project.sources).map(String::as_str).collect();
    let mut projects: BTreeMap<&str, (Vec<String>, BTreeSet<String>)> = BTreeMap::new();
    for file in listing.with_extension(&["java"]).filter(|file| !taken.contains(file)) {
        let rooted = format!("./{file}");
        let Some((module, below)) = rooted.split_once("/src/") else { continue };
        let above = |folder: &&&str| is_below(file, folder);
        let top = [&settings, &builds]
            .iter()
            .find_map(|all| all.iter().filter(above).max_by_key(|it| (**it != ".", it.len())));
        let Some(top) = top.filter(|_| !module.split('/').any(|part| part == "buildSrc")) else { continue };
        let (sources, modules) = projects.entry(top).or_default();
        modules.extend([join(module, "."), (*top).to_owned()]);
        if below.starts_with("main/java/") {
            sources.push(file.to_owned());
        }
    }
    projects.retain(|path, _| maven.iter().all(|project| project.path != *path));
    let found = |(path, (sources, modules)): (&str, _)| DiscoveredProject {
        path: path.to_owned(),
        sources,
        harness: Box::new(Gradle { modules }),
    };
    projects.into_iter().map(found).collect()
}

impl Gradle {
    /// A daemon would outlive a trial's limits, so none is used.
    fn command(&self, env: &WorkerEnv, stage: Stage) -> Command {
        let mut command = tools::launch(env, "gradlew", "gradle");
        command.args(["--no-daemon", "--console=plain", "--no-build-cache", "--init-script"]);
        command.arg(env.sandbox.scratch().join(INIT_SCRIPT));
        if stage != Stage::Baseline {
            command.arg("--offline");
        }
        command
    }

    fn report_folders(&self, env: &WorkerEnv) -> Vec<PathBuf> {
        self.modules.iter().map(|module| env.path(module).join("build/test-results/test")).collect()
    }
}

impl Harness for Gradle {
    fn runner(&self) -> &'static str {
        "gradle"
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        tools::check(
            root,
            project,
            "gradlew",
            "gradle",
            "Install Gradle, or commit the script that `gradle wrapper` makes.",
        )
    }

    fn toolchain(&self, root: &Path, project: &Project) -> Toolchain {
        tools::toolchain(root, project, "gradlew", "gradle")
    }

    fn tool_home(&self, project: &Project) -> Option<ToolHome> {
        let variable = "GRADLE_USER_HOME";
        Some(ToolHome { variable, folder: folder_in_home(project, variable, ".gradle")?, package_extension: None })
    }

    fn set_up(&self, env: &mut WorkerEnv) -> Result<()> {
        env.set_variable("POLYMUT_HOME", env.sandbox.private_home().unwrap_or_default());
        // A custom command must not hand its build to a daemon that runs outside the sandbox.
        let own = env.variable("GRADLE_OPTS").unwrap_or_default();
        env.set_variable("GRADLE_OPTS", format!("{} -Dorg.gradle.daemon=false", own.display()));
        Ok(std::fs::write(env.sandbox.scratch().join(INIT_SCRIPT), include_str!("guest/lenient.gradle"))?)
    }

    fn build(&self, env: &WorkerEnv, stage: Stage) -> Result<Option<Command>> {
        let mut command = self.command(env, stage);
        command.arg("testClasses");
        Ok(Some(command))
    }

    fn test(&self, env: &WorkerEnv, stage: Stage) -> Result<Vec<Command>> {
        Reports::clear(&self.report_folders(env))?;
        let mut command = self.command(env, stage);
        command.arg("test").args((stage != Stage::Baseline).then_some("--fail-fast")).args(&env.project.settings.args);
        Ok(vec![command])
    }

    fn read(&self, env: &WorkerEnv, _stage: Stage, finished: &ProcessOutput) -> SuiteResult {
        let reports = Reports::read(&self.report_folders(env));
        let tasks = || finished.output.lines().filter_map(|line| line.trim_end().strip_prefix("> Task "));
        if !reports.failed.is_empty() || tasks().any(|task| task.ends_with(":test FAILED")) {
            SuiteResult::Failed(reports.failed)
        } else if !finished.succeeded() {
            SuiteResult::Inconclusive("Gradle failed outside the tests".to_owned())
        } else if reports.ran.is_empty() && !tasks().any(|task| task.ends_with(":test")) {
            SuiteResult::NoTests
        } else {
            SuiteResult::Passed
        }
    }

    /// Its `--tests` can only name what to run.
    fn args_to_leave_out(&self, _tests: &[String]) -> Option<Vec<String>> {
        None
    }

    fn switcher(&self) -> Result<&dyn Switcher, String> {
        Err("Gradle has no fast engine".to_owned())
    }
}
