//! The steps that a project's test scripts take before their runners start, and the built files that tests may import.

use std::fs;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};

use super::build_tool::{as_script_of, search_path};
use crate::adapter::{Stage, TestRunner, WorkerEnv};
use crate::model::{ProjectError, is_inside, join, path_and_parents, relative_to};
use crate::system::{self, Command, Limits};

/// The usual names of a package's folders of build output.
const OUTPUT_FOLDERS: &[&str] = &["dist", "build", "lib", "out", "es", "esm", "cjs"];
const BROKEN_MODULE: &str = "throw new Error('polymut checks that the build writes this file');\n";

/// A shell line that must run before the tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackageBuild {
    /// The folder of the package whose script it is part of, relative to the root.
    pub package: String,
    /// The folder in which it starts, relative to the root.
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

impl BuiltImport {
    /// Breaks the file until the next reset. `Sandbox::write` would keep every later build from replacing it.
    pub fn break_in(&self, env: &WorkerEnv) -> Result<()> {
        let path = env.path(&self.file);
        let is_own = dunce::canonicalize(&path)?.starts_with(dunce::canonicalize(env.sandbox.tree())?);
        ensure!(is_own, "{} lies behind a link that leads out of the sandbox", self.file);
        fs::remove_file(&path)?;
        Ok(fs::write(path, BROKEN_MODULE)?)
    }

    /// Returns whether the file is still as [`Self::break_in`] has left it.
    pub fn is_broken_in(&self, env: &WorkerEnv) -> bool {
        fs::read_to_string(env.path(&self.file)).is_ok_and(|text| text == BROKEN_MODULE)
    }
}

/// The steps of a project's `build` scripts, where its test scripts build nothing and its code imports built files.
#[derive(Debug, Default)]
pub struct UnscriptedBuild {
    steps: Vec<PackageBuild>,
    /// Whether the tests load those files, once a run has shown that. Only then are the steps taken.
    pub is_needed: OnceLock<bool>,
}

impl UnscriptedBuild {
    /// Holds these steps until it is known whether they are needed.
    pub fn new(steps: Vec<PackageBuild>) -> Self {
        Self { is_needed: if steps.is_empty() { false.into() } else { OnceLock::new() }, steps }
    }
}

/// A project's build, as one of its suites sees it.
#[derive(Clone, Debug, Default)]
pub struct SuiteBuild {
    /// The steps of all packages, in order. Any suite may import what any of them builds.
    pub steps: Arc<[PackageBuild]>,
    pub unscripted: Arc<UnscriptedBuild>,
    pub imports: Arc<[BuiltImport]>,
    /// Whether this is the suite before which the steps run.
    pub is_first_suite: bool,
}

impl SuiteBuild {
    /// Returns whether a suite needs the [`UnscriptedBuild`], by running it once with the built files broken.
    pub fn is_needed_by(&self, suite: &dyn TestRunner, env: &mut WorkerEnv) -> Result<bool> {
        let broken = Vec::from_iter(self.imports.iter().filter(|built| built.break_in(env).is_ok()));
        self.command(env).map(|steps| system::run(steps, Limits::SETUP)).transpose()?;
        let is_needed = broken.iter().any(|built| built.is_broken_in(env))
            && !system::run(suite.test_command(env, Stage::Trial(&[]))?, Limits::SETUP)?.succeeded();
        env.sandbox.reset()?;
        Ok(is_needed)
    }

    /// Returns the command that takes all steps, if there are any.
    pub fn command(&self, env: &WorkerEnv) -> Option<Command> {
        let unscripted = self.unscripted.steps.iter().filter(|_| self.unscripted.is_needed.get() == Some(&true));
        let steps = Vec::from_iter(unscripted.chain(self.steps.iter()));
        let PackageBuild { package, folder: first, .. } = steps.first()?;
        let (mut folder, mut lines, mut tools) = (first, Vec::new(), Vec::new());
        for step in &steps {
            lines.extend((*folder != step.folder).then(|| format!("cd \"{}\"", path_between(folder, &step.folder))));
            lines.push(step.line.clone());
            tools.push(env.path(&step.package).join("node_modules").join(".bin"));
            folder = &step.folder;
        }
        let mut shell = as_script_of(env, package, env.shell(&lines.join(" && "), &[]));
        env.start_in(&mut shell, first);
        tools.extend(std::env::split_paths(&search_path(env, package)));
        shell.envs(std::env::join_paths(tools).map(|path| ("PATH", path)));
        env.sandbox.move_to_own_path(&mut shell);
        Some(shell)
    }
}

/// Returns the relative path from one folder to another.
pub(super) fn path_between(from: &str, to: &str) -> String {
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
        let manifest = fs::read_to_string(tree.join(folder).join("package.json"));
        manifest.is_ok_and(|text| !is_output(folder) || text.contains("\"name\""))
    };
    path_and_parents(file).skip(1).find(is_package)
}

/// Returns the error for tests that load a built file which no step of their script writes.
pub fn stale_file_error(env: &WorkerEnv, file: &str) -> ProjectError {
    let path = toml::Value::from(env.project.path.as_str());
    ProjectError::new(
        format!(
            "Its tests load the built file {file}, which neither its test script nor a `build` script writes, so no mutant would reach them."
        ),
        format!(
            "Point the tests at the sources, or write it in a `pretest` script, or give the command that builds in \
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
