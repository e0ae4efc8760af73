//! The commands that start a test framework, by itself or inside one of the guest's servers.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::framework::{PlainPurpose, PythonFramework};
use crate::adapter::WorkerEnv;
use crate::python::project::{DependentProject, guest_package};
use crate::system::Command;

/// The exit code of pytest and unittest when they find no tests.
pub const NO_TESTS_COLLECTED: i32 = 5;

/// The interpreter and the arguments with which both engines run one suite.
#[derive(Clone)]
pub struct PythonInvocation {
    pub framework: &'static PythonFramework,
    /// The interpreter's path outside the sandbox.
    pub python: PathBuf,
    /// The arguments that select the tests.
    pub arguments: Vec<String>,
    /// The folder in which the tests start, relative to the root.
    pub folder: String,
    /// The variables that the project's test command sets.
    pub variables: Vec<(String, String)>,
    /// The project whose suite this is, unless that is the one with the mutants.
    pub dependent: Option<Arc<DependentProject>>,
}

impl PythonInvocation {
    /// Returns the framework's own command, with the suite's arguments.
    pub fn plain_command(&self, env: &WorkerEnv, purpose: PlainPurpose) -> Result<Command> {
        let mut command = self.python_command(env)?;
        command.args((self.framework.plain_arguments)(purpose)).args(&self.arguments);
        Ok(command)
    }

    /// Returns the command that starts the guest which traces the baseline.
    pub fn trace_command(&self, env: &WorkerEnv) -> Result<Command> {
        self.guest_command(env, "trace")
    }

    /// Returns the command that starts the guest which runs trials.
    pub fn trials_command(&self, env: &WorkerEnv) -> Result<Command> {
        self.guest_command(env, "trials")
    }

    fn guest_command(&self, env: &WorkerEnv, job: &str) -> Result<Command> {
        let mut command = self.python_command(env)?;
        command.args(["-m", self.framework.package, job]);
        Ok(command)
    }

    /// Installs the guest's package, and returns a command for an interpreter that can import it.
    fn python_command(&self, env: &WorkerEnv) -> Result<Command> {
        guest_package::install(env, self.framework.package, self.framework.files)?;
        let mut command = env.command(env.sandbox.counterpart(&self.python));
        self.dependent.iter().try_for_each(|project| project.adapt(&mut command, env))?;
        env.start_in(&mut command, &self.folder);
        let import_path = command.get_envs().find(|(name, _)| *name == "PYTHONPATH").and_then(|(_, paths)| paths);
        let mut import_path = Vec::from_iter(import_path.into_iter().flat_map(std::env::split_paths));
        for (name, value) in &self.variables {
            match name.as_str() {
                // The sandbox's sources and the guest stay first.
                "PYTHONPATH" => import_path.extend(value.split(':').map(PathBuf::from)),
                _ => _ = command.env(name, value),
            }
        }
        command.env("PYTHONPATH", std::env::join_paths(import_path)?);
        command.env("POLYMUT_TREE", env.sandbox.tree());
        Ok(command)
    }
}
