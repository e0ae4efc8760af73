//! The commands that start pytest, by itself or inside one of the guest's servers.

use std::path::PathBuf;

use anyhow::Result;

use crate::adapter::{WorkerEnv, embedded};
use crate::python::project::guest_package;
use crate::system::Command;

/// pytest's exit code when it finds no tests.
pub const NO_TESTS_COLLECTED: i32 = 5;

const PACKAGE: &str = "polymut_pytest";
const FILES: &[(&str, &str)] = embedded!["guest":
    "__init__.py", "__main__.py", "failure_log.py", "fork_server.py", "item_index.py", "item_runner.py", "options.py",
    "trace_plugin.py", "trace_server.py", "trial.py"
];

/// The interpreter and the arguments with which both engines run one suite.
pub struct PytestInvocation {
    /// The interpreter's path outside the sandbox.
    pub python: PathBuf,
    /// The arguments that select the tests.
    pub arguments: Vec<String>,
}

impl PytestInvocation {
    /// Returns `python -m pytest` with the plain engine's plugins, these options, and the suite's arguments.
    pub fn plain_command(&self, env: &WorkerEnv, options: &[&str]) -> Result<Command> {
        let mut command = self.python_command(env)?;
        command.args(["-m", "pytest", "-q"]);
        for plugin in ["failure_log", "options"] {
            command.arg("-p").arg(format!("{PACKAGE}.{plugin}"));
        }
        command.args(options).args(&self.arguments);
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
        command.args(["-m", PACKAGE, job]);
        Ok(command)
    }

    /// Installs the guest's package, and returns a command for an interpreter that can import it.
    fn python_command(&self, env: &WorkerEnv) -> Result<Command> {
        guest_package::install(env, PACKAGE, FILES)?;
        Ok(env.command(env.sandbox.counterpart(&self.python)))
    }
}
