//! The steps that a project's test scripts take before their runners start, and the built files that tests may import.

use std::path::Path;
use std::sync::Arc;

use super::build_tool::{in_package, search_path};
use crate::adapter::WorkerEnv;
use crate::model::{ProjectError, is_inside, join, path_and_parents, relative_to};
use crate::system::Command;

/// The usual names of a package's folders of build output.
const OUTPUT_FOLDERS: &[&str] = &["dist", "build", "lib", "out", "es", "esm", "cjs"];

/// A shell line that must run in a package's folder before the tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackageBuild {
    /// The package's folder, relative to the root.
    pub folder: String,
    pub line: String,
}

/// A file that the project's code imports, and that only a build has made. Both paths are relative to the root.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BuiltImport {
    pub file: String,
    /// The folder of the package that it belongs to.
    pub package: String,
}

/// A project's build, as one of its suites sees it.
#[derive(Clone, Debug, Default)]
pub struct SuiteBuild {
    /// The steps of all packages, in order. Any suite may import what any of them builds.
    pub steps: Arc<[PackageBuild]>,
    pub imports: Arc<[BuiltImport]>,
    /// Whether this is the suite before which the steps run.
    pub is_first_suite: bool,
}

impl SuiteBuild {
    /// Returns the command that takes all steps, if there are any.
    pub fn command(&self, env: &WorkerEnv) -> Option<Command> {
        let first = &self.steps.first()?.folder;
        let (mut folder, mut lines, mut tools) = (first, Vec::new(), Vec::new());
        for step in self.steps.iter() {
            lines.extend((*folder != step.folder).then(|| format!("cd \"{}\"", path_between(folder, &step.folder))));
            lines.push(step.line.clone());
            tools.push(env.path(&step.folder).join("node_modules").join(".bin"));
            folder = &step.folder;
        }
        let mut shell = in_package(env, first, env.shell(&lines.join(" && "), &[]));
        tools.extend(std::env::split_paths(&search_path(env, first)));
        shell.envs(std::env::join_paths(tools).map(|path| ("PATH", path)));
        env.sandbox.move_to_own_path(&mut shell);
        Some(shell)
    }
}

/// Returns the relative path from one folder to another.
fn path_between(from: &str, to: &str) -> String {
    let mut above = path_and_parents(from).enumerate();
    let (levels, common) = above.find(|(_, folder)| is_inside(to, folder)).unwrap_or((0, "."));
    join(&"../".repeat(levels), relative_to(to, common))
}

/// Returns the folder of build output in which a package has this file, if it lies in one.
pub fn output_folder_of(file: &str, package: &str) -> Option<String> {
    OUTPUT_FOLDERS.iter().map(|folder| join(package, folder)).find(|folder| is_inside(file, folder))
}

/// Returns the folder of the package that holds a file of this tree.
pub fn package_of<'a>(tree: &Path, file: &'a str) -> Option<&'a str> {
    // Builds write such a manifest into their output, to set its module type.
    let is_output = |folder: &str| folder.split('/').any(|name| OUTPUT_FOLDERS.contains(&name));
    let is_package = |folder: &&str| {
        let manifest = std::fs::read_to_string(tree.join(folder).join("package.json"));
        manifest.is_ok_and(|text| !is_output(folder) || text.contains("\"name\""))
    };
    path_and_parents(file).skip(1).find(is_package)
}

/// Returns the error for tests that load a built file which no step of their script writes.
pub fn stale_file_error(env: &WorkerEnv, file: &str) -> ProjectError {
    let path = toml::Value::from(env.project.path.as_str());
    ProjectError::new(
        format!(
            "Its tests load the built file {file}, which its test script does not build, so no mutant would reach them."
        ),
        format!(
            "Point the tests at the sources, or build in a `pretest` script, or give the command that builds in \
            polymut.toml:\n  [[project]]\n  path = {path}\n  build = \"npm run build\""
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_leads_up_to_the_common_folder_and_down_again() {
        let pairs = [(".", "libs/a"), ("libs/a", "libs/b"), ("libs/a", "."), ("web/a", "web")];
        assert_eq!(pairs.map(|(from, to)| path_between(from, to)), ["libs/a", "../b", "../..", ".."]);
    }
}
