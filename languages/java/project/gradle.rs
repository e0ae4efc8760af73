//! Gradle as a project's build tool.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::launcher::BuildToolLauncher;
use crate::adapter::{BuildTool, Stage, Toolchain, WorkerEnv, folder_in_home};
use crate::model::{Project, ProjectError};
use crate::sandbox::ToolHome;
use crate::system::Command;

const LAUNCHER: BuildToolLauncher = BuildToolLauncher {
    wrapper: "gradlew",
    program: "gradle",
    install_advice: "Install Gradle, or commit the script that `gradle wrapper` makes.",
};
/// The name of `init.gradle` in a sandbox's scratch folder.
const INIT_SCRIPT: &str = "polymut-init.gradle";

/// Gradle, set up for one build.
pub struct Gradle {
    /// The folders of the build and its subprojects, relative to the root.
    pub(super) modules: BTreeSet<String>,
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
        command.arg(env.sandbox.scratch().join(INIT_SCRIPT));
        if stage != Stage::Baseline {
            command.arg("--offline");
        }
        command
    }

    /// Returns the folder of each module's XML test reports.
    pub fn report_folders(&self, env: &WorkerEnv) -> Vec<PathBuf> {
        self.modules.iter().map(|module| env.path(module).join("build/test-results/test")).collect()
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
        Ok(std::fs::write(env.sandbox.scratch().join(INIT_SCRIPT), include_str!("init.gradle"))?)
    }

    fn compile_command(&self, env: &WorkerEnv, stage: Stage) -> Result<Option<Command>> {
        let mut command = self.command(env, stage);
        command.arg("testClasses");
        Ok(Some(command))
    }
}
