//! Finds and starts Maven or Gradle, through the project's wrapper script if it has one.

use std::path::{Path, PathBuf};

use crate::adapter::{Toolchain, WorkerEnv, variable_of, version_of};
use crate::model::{Project, ProjectError};
use crate::system::Command;

/// The variables that change what Maven, Gradle or a JVM does.
const VARIABLES: &[&str] =
    &["GRADLE_OPTS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "MAVEN_ARGS", "MAVEN_OPTS", "_JAVA_OPTIONS"];

/// The two programs by which a Java build tool can be started.
pub struct BuildToolLauncher {
    /// The name of the script that a project can commit, such as `mvnw`.
    pub wrapper: &'static str,
    /// The name of the installed program, such as `mvn`.
    pub program: &'static str,
    /// What the user should do if there is neither.
    pub install_advice: &'static str,
}

impl BuildToolLauncher {
    /// Returns the command that starts the tool in the project's folder of a sandbox, with no arguments yet.
    pub fn command(&self, env: &WorkerEnv) -> Command {
        self.command_in(env, &env.project.path)
    }

    /// Does as [`Self::command`] in another folder, which is relative to the root.
    pub fn command_in(&self, env: &WorkerEnv, folder: &str) -> Command {
        let mut command = match self.find_wrapper(env.sandbox.tree(), folder) {
            None => env.command(self.program),
            Some(script) if let Ok(executable) = which::which(&script) => env.command(executable),
            Some(script) => {
                // The script often loses its executable bit in a checkout.
                let mut shell = env.command("sh");
                shell.arg(script);
                shell
            }
        };
        env.start_in(&mut command, folder);
        command
    }

    /// Checks that the tool and a JDK are installed, and returns their paths for `doctor`.
    /// It starts nothing, since a wrapper script may download its tool.
    pub fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        self.check_in(root, project, &project.path)
    }

    /// Does as [`Self::check`] for a tool that starts in another folder, which is relative to the root.
    pub fn check_in(&self, root: &Path, project: &Project, folder: &str) -> Result<String, ProjectError> {
        let Self { wrapper, program, install_advice } = *self;
        let variable = |name| variable_of(project, name);
        let on_path = |program: &str| which::which_in(program, variable("PATH"), root).ok();
        let in_home = variable("JAVA_HOME").and_then(|home| which::which(Path::new(&home).join("bin/javac")).ok());
        let javac = in_home.or_else(|| on_path("javac")).ok_or_else(|| {
            let advice =
                "Install a JDK, such as with `apt install default-jdk` or `brew install openjdk`, or set JAVA_HOME.";
            ProjectError::new("No Java compiler was found.", advice)
        })?;
        let tool = self.find_wrapper(root, folder).or_else(|| on_path(program)).ok_or_else(|| {
            ProjectError::new(format!("`{program}` is not on the PATH, and there is no `{wrapper}`."), install_advice)
        })?;
        Ok(format!("{} with {}", tool.strip_prefix(root).unwrap_or(&tool).display(), javac.display()))
    }

    /// Returns what identifies the JDK and the tool in the cache key. An installed tool is identified by its
    /// libraries. A wrapper needs nothing, since the repository's own files name its version.
    pub fn toolchain(&self, root: &Path, project: &Project) -> Toolchain {
        let variable = |name| variable_of(project, name);
        let java = variable("JAVA_HOME").map_or("java".into(), |home| Path::new(&home).join("bin/java"));
        let tool = which::which_in(self.program, variable("PATH"), root).ok();
        let tool = tool.and_then(|tool| dunce::canonicalize(tool).ok());
        let libraries =
            tool.filter(|_| self.find_wrapper(root, &project.path).is_none()).map(|it| it.with_file_name("../lib"));
        Toolchain {
            versions: version_of(java, "-fullversion", root, project),
            installed: libraries.into_iter().chain(snapshot_jars()).collect(),
            variables: VARIABLES,
        }
    }

    /// Returns the wrapper script in this folder, or in the nearest one above it that has one.
    pub fn find_wrapper(&self, root: &Path, folder: &str) -> Option<PathBuf> {
        let folder: PathBuf = root.join(folder).components().collect();
        let folders = folder.ancestors().take_while(|folder| folder.starts_with(root));
        folders.map(|folder| folder.join(self.wrapper)).find(|script| script.is_file())
    }
}

/// Returns the jars in Maven's local repository that can change while their version does not.
fn snapshot_jars() -> impl Iterator<Item = PathBuf> {
    let mut walk = ignore::WalkBuilder::new(std::env::home_dir().unwrap_or_default().join(".m2/repository"));
    let files = walk.standard_filters(false).sort_by_file_name(Ord::cmp).build().flatten();
    files.map(ignore::DirEntry::into_path).filter(|file| file.to_string_lossy().ends_with("-SNAPSHOT.jar"))
}
