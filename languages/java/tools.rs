//! Finds and starts a build tool, through the project's wrapper script if it has one.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::language::Bench;
use crate::model::{Obstacle, Project};

pub fn launch(bench: &Bench, wrapper: &str, installed: &str) -> Command {
    let Some(script) = find_wrapper(bench.sandbox.tree(), &bench.project, wrapper) else {
        return bench.command(installed);
    };
    if which::which(&script).is_ok() {
        return bench.command(script);
    }
    // A checkout often loses the script's mode.
    let mut command = bench.command("sh");
    command.arg(script);
    command
}

/// Starts nothing, since a wrapper script may download its tool.
pub fn check(root: &Path, project: &Project, wrapper: &str, installed: &str, remedy: &str) -> Result<String, Obstacle> {
    let variable = |name: &str| project.settings.env.get(name).map(Into::into).or_else(|| std::env::var_os(name));
    let on_path = |program: &str| which::which_in(program, variable("PATH"), root).ok();
    let in_home = variable("JAVA_HOME").and_then(|home| which::which(Path::new(&home).join("bin/javac")).ok());
    let javac = in_home.or_else(|| on_path("javac")).ok_or_else(|| {
        let remedy =
            "Install a JDK, such as with `apt install default-jdk` or `brew install openjdk`, or set JAVA_HOME.";
        Obstacle::new("No Java compiler was found.", remedy)
    })?;
    let tool = find_wrapper(root, project, wrapper).or_else(|| on_path(installed));
    let tool = tool.ok_or_else(|| {
        Obstacle::new(format!("`{installed}` is not on the PATH, and there is no `{wrapper}`."), remedy)
    })?;
    Ok(format!("{} with {}", tool.strip_prefix(root).unwrap_or(&tool).display(), javac.display()))
}

fn find_wrapper(root: &Path, project: &Project, wrapper: &str) -> Option<PathBuf> {
    let folder: PathBuf = root.join(&project.path).components().collect();
    let folders = folder.ancestors().take_while(|folder| folder.starts_with(root));
    folders.map(|folder| folder.join(wrapper)).find(|script| script.is_file())
}

/// Options for a JVM that lives too briefly to gain from the optimising compiler or a concurrent collector.
/// A JVM refuses two collectors, so none is named if the user's `own` options or environment may name one.
pub fn quick_start(bench: &Bench, own: &str) -> Vec<&'static str> {
    let inherited = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"].map(|name| bench.variable(name));
    let has_collector = own.contains("GC") || inherited.iter().flatten().any(|it| it.to_string_lossy().contains("GC"));
    ["-XX:TieredStopAtLevel=1"].into_iter().chain((!has_collector).then_some("-XX:+UseSerialGC")).collect()
}
