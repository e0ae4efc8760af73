//! One call of a test runner in one folder. A workspace has one for each member that is tested by itself.

use std::ffi::OsString;

use anyhow::Result;

use super::installed;
use super::script::{Call, Runner};
use crate::adapter::{Stage, WorkerEnv};
use crate::model::upwards;
use crate::system::Command;

/// Flags that watch, update snapshots, choose tests by git, or make a kill of what is no test.
const VITEST_SWITCHES: &[&str] = &[
    "--changed",
    "--coverage",
    "--coverage.enabled",
    "--open",
    "--run",
    "--typecheck",
    "--typecheck.enabled",
    "--ui",
    "--update",
    "--watch",
    "-u",
    "-w",
];
const JEST_SWITCHES: &[&str] = &[
    "--bail",
    "--ci",
    "--collectCoverage",
    "--coverage",
    "--json",
    "--onlyChanged",
    "--updateSnapshot",
    "--watch",
    "--watchAll",
    "-b",
    "-o",
    "-u",
];
/// Flags that take a value, and that polymut sets itself.
const SETTINGS: &[&str] = &["--bail", "--cacheDirectory", "--outputFile", "--reporter", "--reporters"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suite {
    /// Relative to the root.
    pub folder: String,
    pub runner: Runner,
}

impl Suite {
    /// The command that runs its tests.
    pub(super) fn test(&self, env: &WorkerEnv, stage: Stage) -> Result<Command> {
        let bail = (stage != Stage::Baseline).then_some("--bail=1");
        Ok(match &self.runner {
            Runner::Vitest(call) => {
                let mut command = self.node(env, call);
                command.arg(installed(env.sandbox.tree(), &self.folder, "vitest")?.program()).arg("run");
                command.args(self.arguments(env)).args(bail);
                command.args(["--coverage.enabled=false", "--typecheck.enabled=false", "--reporter=dot"]);
                command
            }
            Runner::Jest(call) => {
                let mut command = self.jest(env, call)?;
                command.args(bail).arg("--reporters=default");
                command
            }
            Runner::Script(line) => {
                let mut shell = self.in_folder(env, env.shell(line, &self.arguments(env)));
                env.sandbox.move_to_own_path(&mut shell);
                shell
            }
        })
    }

    pub(super) fn jest(&self, env: &WorkerEnv, call: &Call) -> Result<Command> {
        let mut command = self.node(env, call);
        command.arg(installed(env.sandbox.tree(), &self.folder, "jest")?.program()).args(self.arguments(env));
        // Its cache goes by content, and would be lost with the temporary folder after each trial.
        command.args(["--ci", "--coverage=false", "--watchman=false", "--cacheDirectory"]);
        command.arg(env.sandbox.scratch().join("jest"));
        Ok(command)
    }

    /// Node, as the script would start it.
    pub fn node(&self, env: &WorkerEnv, call: &Call) -> Command {
        let mut command = self.in_folder(env, env.command("node"));
        command.envs(call.variables.iter().cloned()).envs(&env.project.settings.env).args(&call.node_flags);
        command
    }

    /// The script's arguments for its runner, and then the user's.
    pub fn arguments(&self, env: &WorkerEnv) -> Vec<String> {
        let own = match &self.runner {
            Runner::Vitest(call) => {
                let has_verb = call.arguments.first().is_some_and(|verb| ["run", "watch", "dev"].contains(&&**verb));
                without(&call.arguments[usize::from(has_verb)..], VITEST_SWITCHES)
            }
            Runner::Jest(call) => without(&call.arguments, JEST_SWITCHES),
            Runner::Script(_) => Vec::new(),
        };
        own.into_iter().chain(env.project.settings.args.iter().cloned()).collect()
    }

    fn in_folder(&self, env: &WorkerEnv, mut command: Command) -> Command {
        let folder = env.path(&self.folder);
        command.current_dir(&folder).env("PWD", &folder).env("npm_lifecycle_event", "test");
        if self.folder != env.project.path {
            command.env("PATH", search_path(env, &self.folder));
        }
        command
    }
}

/// `PATH` as a package manager sets it for a script in this folder.
pub(super) fn search_path(env: &WorkerEnv, folder: &str) -> OsString {
    let inherited = env.variable("PATH").unwrap_or_default();
    let tools = upwards(folder).map(|above| env.path(above).join("node_modules").join(".bin"));
    std::env::join_paths(tools.chain(std::env::split_paths(&inherited))).unwrap_or(inherited)
}

fn without(arguments: &[String], switches: &[&str]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut words = arguments.iter().peekable();
    while let Some(word) = words.next() {
        let (flag, has_value) = word.split_once('=').map_or((word.as_str(), false), |(flag, _)| (flag, true));
        if switches.contains(&flag) {
            words.next_if(|value| {
                !has_value && (["true", "false"].contains(&&***value) || value.parse::<u32>().is_ok())
            });
        } else if SETTINGS.contains(&flag.split('.').next().unwrap_or(flag)) {
            words.next_if(|_| !has_value);
        } else {
            kept.push(word.clone());
        }
    }
    kept
}
