//! Starts a package's test runner in Node, as its `test` script would.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::{Captures, Regex};

use crate::adapter::WorkerEnv;
use crate::model::{Project, ProjectError, pattern};
use crate::system::{Command, ProcessOutput};
use crate::typescript::project::build_steps::SuiteBuild;
use crate::typescript::project::build_tool::{as_script_of, search_path};
use crate::typescript::project::installed::find_package;
use crate::typescript::project::test_script::NodeInvocation;
use crate::typescript::project::wrappers::VARIABLE_USE;

/// The flags that take a value and that polymut sets itself, or that choose tests by git.
const OVERRIDDEN_OPTIONS: &[&str] =
    &["--bail", "--cacheDirectory", "--changed", "--changedSince", "--outputFile", "--reporter", "--reporters"];

/// One step of a test script that runs tests. A project has one for each runner that its scripts call.
#[derive(Clone, Debug)]
pub struct NodeSuite {
    /// The folder from which installed packages are looked up, relative to the root.
    pub folder: String,
    /// The folder in which the script starts the tests, relative to the root.
    pub start_folder: String,
    pub invocation: NodeInvocation,
    /// Whether the project's `args` are meant for this step.
    pub takes_args: bool,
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
        let NodeInvocation { variables, launcher, node_flags, .. } = &self.invocation;
        let installed =
            |name| which::which_in(name, Some(search_path(env, &self.folder)), env.path(&self.start_folder));
        let program = launcher.first().map_or("node".into(), |name| installed(name).unwrap_or(name.into()));
        let mut command = self.placed(env, env.command(program));
        command.args(launcher.iter().map(String::as_str).chain(["node"]).skip(1)).args(node_flags);
        for (name, value) in variables {
            let value = VARIABLE_USE.replace_all(value, |used: &Captures| value_of(env, &command, used)).into_owned();
            command.env(name, value);
        }
        command.envs(&env.project.settings.env);
        command
    }

    /// Gives a command the folder and the variables with which a package manager would start this step.
    pub(super) fn placed(&self, env: &WorkerEnv, command: Command) -> Command {
        let mut command = as_script_of(env, &self.folder, command);
        env.start_in(&mut command, env.project.settings.working_directory_or(&self.start_folder));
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
        let configured = env.project.settings.args.iter().filter(|_| self.takes_args);
        self.invocation.arguments.iter().chain(configured).cloned().collect()
    }

    /// Removes these boolean flags from the script's arguments, and the options that polymut overrides.
    pub(super) fn without_flags(mut self, flags: &[&str]) -> Self {
        self.invocation.arguments = without_flags(self.invocation.arguments, flags);
        self
    }
}

/// Does what [`NodeSuite::without_flags`] does. A value that stayed behind would be taken for a filter of test files.
fn without_flags(arguments: Vec<String>, flags: &[&str]) -> Vec<String> {
    let (mut kept, mut words) = (Vec::new(), arguments.into_iter().peekable());
    while let Some(word) = words.next() {
        let (flag, attached) = word.split_once('=').map_or((word.as_str(), None), |(flag, value)| (flag, Some(value)));
        if flags.contains(&flag) {
            let is_value = |next: &str| matches!(next, "true" | "false") || next.parse::<u32>().is_ok();
            words.next_if(|next| attached.is_none() && is_value(next));
        } else if OVERRIDDEN_OPTIONS.contains(&flag.split('.').next().unwrap_or(flag)) {
            let mut values = Vec::from_iter(attached.map(str::to_owned));
            // Jest's `--reporters` takes all words up to the next option.
            while let Some(next) =
                words.next_if(|it| !it.starts_with('-') && (values.is_empty() || flag == "--reporters"))
            {
                values.push(next);
            }
            // A reporter that the project has written itself can fail a run.
            values.retain(|value| matches!(flag, "--reporter" | "--reporters") && value.starts_with('.'));
            kept.extend(values.iter().map(|reporter| format!("{flag}={reporter}")));
        } else {
            kept.push(word);
        }
    }
    kept
}

/// Returns what a shell would put in place of a [`VARIABLE_USE`] in this command's line.
fn value_of(env: &WorkerEnv, command: &Command, used: &Captures) -> String {
    let name = used.name("bare").or(used.name("name")).map_or("", |name| name.as_str());
    let own = command.get_envs().find(|(key, _)| *key == name).and_then(|(_, value)| Some(value?.to_owned()));
    let value = own.or_else(|| env.variable(name)).filter(|value| !value.is_empty());
    value.map_or(used.name("default").map_or("", |it| it.as_str()).to_owned(), |it| it.display().to_string())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dropped_option_takes_its_values_with_it() {
        for (line, expected) in [
            ("src --reporters default jest-junit -i", "src -i"),
            ("--reporters=default ./audit.js summary", "--reporters=./audit.js"),
            ("--reporter dot src --reporter ./audit.js", "src --reporter=./audit.js"),
            ("--changed origin/main --silent", "--silent"),
            ("--changed --silent", "--silent"),
            ("--changedSince main --outputFile.json=./a src", "src"),
            ("--watch false --watch src", "src"),
        ] {
            let words = line.split(' ').map(str::to_owned).collect();
            assert_eq!(without_flags(words, &["--watch"]).join(" "), expected, "{line}");
        }
    }
}
