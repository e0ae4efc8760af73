//! Finds and starts a build tool, through the project's wrapper script if it has one.

use std::path::{Path, PathBuf};

use crate::adapter::{Toolchain, WorkerEnv, variable_of, version_of};
use crate::model::{Project, ProjectError};
use crate::system::Command;

pub fn launch(env: &WorkerEnv, wrapper: &str, installed: &str) -> Command {
    let Some(script) = find_wrapper(env.sandbox.tree(), &env.project, wrapper) else {
        return env.command(installed);
    };
    if let Ok(executable) = which::which(&script) {
        return env.command(executable);
    }
    // A checkout often loses the script's mode.
    let mut command = env.command("sh");
    command.arg(script);
    command
}

/// Starts nothing, since a wrapper script may download its tool.
pub fn check(
    root: &Path,
    project: &Project,
    wrapper: &str,
    installed: &str,
    remedy: &str,
) -> Result<String, ProjectError> {
    let variable = |name| variable_of(project, name);
    let on_path = |program: &str| which::which_in(program, variable("PATH"), root).ok();
    let in_home = variable("JAVA_HOME").and_then(|home| which::which(Path::new(&home).join("bin/javac")).ok());
    let javac = in_home.or_else(|| on_path("javac")).ok_or_else(|| {
        let remedy =
            "Install a JDK, such as with `apt install default-jdk` or `brew install openjdk`, or set JAVA_HOME.";
        ProjectError::new("No Java compiler was found.", remedy)
    })?;
    let tool = find_wrapper(root, project, wrapper).or_else(|| on_path(installed));
    let tool = tool.ok_or_else(|| {
        ProjectError::new(format!("`{installed}` is not on the PATH, and there is no `{wrapper}`."), remedy)
    })?;
    Ok(format!("{} with {}", tool.strip_prefix(root).unwrap_or(&tool).display(), javac.display()))
}

/// A wrapper script names its tool's version in the repository. An installed tool is known by its libraries.
pub fn toolchain(root: &Path, project: &Project, wrapper: &str, installed: &str) -> Toolchain {
    let variable = |name| variable_of(project, name);
    let java = variable("JAVA_HOME").map_or("java".into(), |home| Path::new(&home).join("bin/java"));
    let tool = which::which_in(installed, variable("PATH"), root).ok().and_then(|tool| dunce::canonicalize(tool).ok());
    let libraries =
        tool.filter(|_| find_wrapper(root, project, wrapper).is_none()).map(|tool| tool.with_file_name("../lib"));
    Toolchain {
        versions: version_of(java, "-fullversion", root, project),
        installed: libraries.into_iter().chain(snapshots()).collect(),
        variables: &[
            "GRADLE_OPTS",
            "JAVA_TOOL_OPTIONS",
            "JDK_JAVA_OPTIONS",
            "MAVEN_ARGS",
            "MAVEN_OPTS",
            "_JAVA_OPTIONS",
        ],
    }
}

/// The jars in the local repository that can change while their version does not.
fn snapshots() -> impl Iterator<Item = PathBuf> {
    let mut walk = ignore::WalkBuilder::new(std::env::home_dir().unwrap_or_default().join(".m2/repository"));
    let files = walk.standard_filters(false).sort_by_file_name(Ord::cmp).build().flatten();
    files.map(ignore::DirEntry::into_path).filter(|file| file.to_string_lossy().ends_with("-SNAPSHOT.jar"))
}

fn find_wrapper(root: &Path, project: &Project, wrapper: &str) -> Option<PathBuf> {
    let folder: PathBuf = root.join(&project.path).components().collect();
    let folders = folder.ancestors().take_while(|folder| folder.starts_with(root));
    folders.map(|folder| folder.join(wrapper)).find(|script| script.is_file())
}

/// Options for a JVM that lives too briefly to gain from the optimising compiler or a concurrent collector.
/// A JVM refuses two collectors, so none is named if the user's `own` options or environment may name one.
pub fn quick_start(env: &WorkerEnv, own: &str) -> Vec<&'static str> {
    let inherited = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"].map(|name| env.variable(name));
    let has_collector = own.contains("GC") || inherited.iter().flatten().any(|it| it.to_string_lossy().contains("GC"));
    ["-XX:TieredStopAtLevel=1"].into_iter().chain((!has_collector).then_some("-XX:+UseSerialGC")).collect()
}

/// The option that leads a JVM to the sandbox's private home folder, since it does not go by `HOME`.
pub fn home_property(env: &WorkerEnv) -> Option<String> {
    env.sandbox.private_home().map(|home| format!("-Duser.home={}", home.display()))
}
