//! Node, as the tool that all suites of a project share.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::syntax_errors;
use crate::adapter::{BuildTool, Toolchain, WorkerEnv, version_of};
use crate::model::{Mutant, Project, path_and_parents};
use crate::system::Command;

/// The [`BuildTool`] of every TypeScript or JavaScript project, whichever package manager it uses.
pub struct NodeBuildTool;

impl BuildTool for NodeBuildTool {
    fn toolchain(&self, root: &Path, project: &Project) -> Toolchain {
        let variables = &["NODE_ENV", "NODE_OPTIONS", "NODE_PATH", "VITEST_", "VITE_"];
        Toolchain { versions: version_of("node", "--version", root, project), installed: Vec::new(), variables }
    }

    fn set_up(&self, env: &mut WorkerEnv) -> Result<()> {
        env.set_variable("PATH", search_path(env, &env.project.path));
        Ok(())
    }

    fn syntax_error(&self, env: &WorkerEnv, mutant: &Mutant) -> Result<Option<String>> {
        syntax_errors::of_mutant(env, mutant)
    }
}

/// Returns `PATH` as a package manager sets it for a script in this folder.
pub fn search_path(env: &WorkerEnv, folder: &str) -> OsString {
    let inherited = env.variable("PATH").unwrap_or_default();
    let tools = path_and_parents(folder).map(|above| env.path(above).join("node_modules").join(".bin"));
    std::env::join_paths(tools.chain(std::env::split_paths(&inherited))).unwrap_or(inherited)
}

/// Gives a command the variables that a package manager gives the `test` script of the package in `folder`.
pub fn as_script_of(env: &WorkerEnv, folder: &str, mut command: Command) -> Command {
    let read = |above| std::fs::read(env.path(above).join("package.json")).ok();
    let manifest: Value =
        path_and_parents(folder).find_map(read).and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
    let described = ["name", "version"].map(|key| Some((format!("npm_package_{key}"), manifest[key].as_str()?)));
    command.envs(described.into_iter().flatten()).env("npm_lifecycle_event", "test");
    if folder != env.project.path {
        command.env("PATH", search_path(env, folder));
    }
    command
}
