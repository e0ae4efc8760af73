//! Starts a package's test runner in Node, as its `test` script would.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::adapter::WorkerEnv;
use crate::model::{Project, ProjectError, pattern};
use crate::system::{Command, ProcessOutput};
use crate::typescript::project::build_steps::SuiteBuild;
use crate::typescript::project::build_tool::in_package;
use crate::typescript::project::installed::find_package;
use crate::typescript::project::test_script::NodeInvocation;

/// The flags that take a value and that polymut sets itself.
const OVERRIDDEN_OPTIONS: &[&str] = &["--bail", "--cacheDirectory", "--outputFile", "--reporter", "--reporters"];

/// One call of vitest or Jest in one package. A workspace has one for each member that is tested separately.
#[derive(Clone, Debug)]
pub struct NodeSuite {
    /// The package's folder, relative to the root.
    pub folder: String,
    pub invocation: NodeInvocation,
    pub build: SuiteBuild,
}

impl NodeSuite {
    /// Checks that Node and the runner's package are installed, and returns the package's name and version.
    pub(super) fn check(&self, root: &Path, project: &Project, package: &str) -> Result<String, ProjectError> {
        check_node(project)?;
        Ok(format!("{package} {}", find_package(root, &self.folder, package)?.version()))
    }

    /// Returns a command that starts Node with the script's variables and Node flags.
    pub(super) fn node(&self, env: &WorkerEnv) -> Command {
        let (mut command, invocation) = (in_package(env, &self.folder, env.command("node")), &self.invocation);
        command.envs(invocation.variables.iter().cloned()).envs(&env.project.settings.env).args(&invocation.node_flags);
        command
    }

    /// Returns a [`Self::node`] command that runs the program of an installed package.
    pub(super) fn program(&self, env: &WorkerEnv, package: &str) -> Result<Command> {
        let mut command = self.node(env);
        command.arg(find_package(env.sandbox.tree(), &self.folder, package)?.program());
        Ok(command)
    }

    /// Returns the runner's arguments: the script's, and then those from `polymut.toml`.
    pub(super) fn arguments(&self, env: &WorkerEnv) -> Vec<String> {
        [&self.invocation.arguments[..], &env.project.settings.args].concat()
    }

    /// Removes these boolean flags from the script's arguments, and the options that polymut sets itself.
    pub(super) fn without_flags(mut self, flags: &[&str]) -> Self {
        let mut words = std::mem::take(&mut self.invocation.arguments).into_iter().peekable();
        while let Some(word) = words.next() {
            let (flag, has_value) = word.split_once('=').map_or((word.as_str(), false), |(flag, _)| (flag, true));
            let value = word.split_once('=').map(|(_, value)| value).or(words.peek().map(String::as_str));
            // A reporter that the project has written itself can fail a run.
            if matches!(flag, "--reporter" | "--reporters") && value.is_some_and(|value| value.starts_with('.')) {
                self.invocation.arguments.push(word);
            } else if flags.contains(&flag) {
                let is_value = |next: &str| matches!(next, "true" | "false") || next.parse::<u32>().is_ok();
                words.next_if(|next| !has_value && is_value(next));
            } else if OVERRIDDEN_OPTIONS.contains(&flag.split('.').next().unwrap_or(flag)) {
                words.next_if(|_| !has_value);
            } else {
                self.invocation.arguments.push(word);
            }
        }
        self
    }
}

/// Fails if Node is not on `PATH`, unless `polymut.toml` sets a `PATH` of its own.
pub(super) fn check_node(project: &Project) -> Result<(), ProjectError> {
    if which::which("node").is_err() && !project.settings.env.contains_key("PATH") {
        return Err(ProjectError::new("node is not on PATH.", "Install Node.js, and put it on PATH."));
    }
    Ok(())
}

/// Returns advice on installing a package, if the output shows that Node could not find it.
pub(super) fn missing_package(env: &WorkerEnv, output: &ProcessOutput) -> Option<String> {
    static NOT_FOUND: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)['/]"));
    let package = NOT_FOUND.captures(&output.output)?;
    find_package(&env.root, &env.project.path, &package[1]).err().map(|error| error.to_string())
}
