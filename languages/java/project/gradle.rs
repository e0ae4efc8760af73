//! Gradle as a project's build tool.
//!
//! `init.gradle` adds three tasks. `polymutChecks` runs the test tasks that `check` would, `polymutTestClasses` builds
//! what those need, and `polymutSourceSets` writes the source sets to a file. Each test task also notes when it starts.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use super::launcher::BuildToolLauncher;
use super::source_sets::{JavaFileUse, SourceSets};
use crate::adapter::{BuildTool, Stage, Toolchain, WorkerEnv, folder_in_home};
use crate::model::{Project, ProjectError};
use crate::sandbox::ToolHome;
use crate::system::{self, Command};

/// The names of Gradle's scripts: first the two of a settings script, then the two of a build script.
pub const GRADLE_SCRIPTS: &[&str] = &["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];

const LAUNCHER: BuildToolLauncher = BuildToolLauncher {
    wrapper: "gradlew",
    program: "gradle",
    install_advice: "Install Gradle, or commit the script that `gradle wrapper` makes.",
};
/// The folder in a sandbox's scratch space that holds `init.gradle` and its records.
const FOLDER: &str = "gradle";

/// Gradle, set up for one build.
pub struct Gradle {
    /// The sources that lie in no folder which is known to hold main code.
    pub undeclared: BTreeSet<String>,
}

/// A test task that has started.
pub struct GradleTestTask {
    /// The task's path, such as `:app:test`.
    pub path: String,
    /// The folder of its XML reports.
    pub reports: PathBuf,
}

/// Some files of one source set, as `init.gradle` describes them.
#[derive(Deserialize)]
struct GradleSourceSet {
    r#use: JavaFileUse,
    files: Vec<PathBuf>,
}

impl Gradle {
    /// Checks that Gradle and a JDK are installed, and returns their paths.
    pub fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        LAUNCHER.check(root, project)
    }

    /// Returns a Gradle command with no task yet. It uses no daemon, which would escape a trial's limits.
    pub fn command(&self, env: &WorkerEnv, stage: Stage) -> Command {
        let mut command = LAUNCHER.command(env);
        command.args(["--no-daemon", "--console=plain", "--no-build-cache", "--init-script"]);
        command.arg(own_file(env, "init.gradle"));
        if stage != Stage::Baseline {
            command.arg("--offline");
        }
        command
    }

    /// Asks Gradle what it does with each file, once for each sandbox.
    pub fn source_sets(&self, env: &mut WorkerEnv) -> Result<SourceSets> {
        SourceSets::remembered(env, |env| {
            let mut command = self.command(env, Stage::Baseline);
            let settings = env.project.settings.args.iter().filter(|it| it.starts_with("-P") || it.starts_with("-D"));
            command.args(settings.filter(|it| it.len() > 2));
            command.args(["-Dorg.gradle.configuration-cache=false", ":polymutSourceSets"]);
            system::stdout_of(command)?;
            let named: Vec<GradleSourceSet> = serde_json::from_slice(&fs::read(own_file(env, "source-sets.json"))?)?;
            let mut sets = SourceSets::default();
            named.into_iter().for_each(|set| sets.add(set.files, &set.r#use));
            Ok(sets)
        })
    }

    /// Returns the test tasks that have started since [`Self::forget_started_tests`].
    pub fn started_tests(&self, env: &WorkerEnv) -> Vec<GradleTestTask> {
        let lines = fs::read_to_string(own_file(env, "started")).unwrap_or_default();
        let tasks = lines.lines().filter_map(|line| line.split_once('\t'));
        tasks.map(|(path, reports)| GradleTestTask { path: path.to_owned(), reports: reports.into() }).collect()
    }

    /// Clears the record of the test tasks that have started.
    pub fn forget_started_tests(&self, env: &WorkerEnv) -> Result<()> {
        Ok(system::remove_all(&own_file(env, "started"))?)
    }
}

impl BuildTool for Gradle {
    fn toolchain(&self, root: &Path, project: &Project) -> Toolchain {
        LAUNCHER.toolchain(root, project)
    }

    fn tool_home(&self, project: &Project) -> Option<ToolHome> {
        let variable = "GRADLE_USER_HOME";
        Some(ToolHome { variable, folder: folder_in_home(project, variable, ".gradle")?, package_extension: None })
    }

    fn set_up(&self, env: &mut WorkerEnv) -> Result<()> {
        env.set_variable("POLYMUT_HOME", env.sandbox.private_home().unwrap_or_default());
        // No command, whoever wrote it, may hand its build to a daemon that runs outside the sandbox.
        let user_options = env.variable("GRADLE_OPTS").unwrap_or_default();
        env.set_variable("GRADLE_OPTS", format!("{} -Dorg.gradle.daemon=false", user_options.display()));
        let folder = env.install(FOLDER, &[("init.gradle", include_str!("init.gradle"))])?;
        env.set_variable("POLYMUT_GRADLE_RECORDS", folder);
        Ok(())
    }

    fn compile_command(&self, env: &WorkerEnv, stage: Stage) -> Result<Option<Command>> {
        let mut command = self.command(env, stage);
        command.args(["testClasses", ":polymutTestClasses"]);
        Ok(Some(command))
    }
}

fn own_file(env: &WorkerEnv, name: &str) -> PathBuf {
    env.sandbox.scratch().join(FOLDER).join(name)
}
