//! The commands that start pytest, by itself or inside one of the guest's servers.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use crate::adapter::{WorkerEnv, embedded};
use crate::model::{Project, relative_to};
use crate::python::project::{DependentProject, guest_package};
use crate::system::Command;

/// pytest's exit code when it finds no tests.
pub const NO_TESTS_COLLECTED: i32 = 5;

const PACKAGE: &str = "polymut_pytest";
const FILES: &[(&str, &str)] = embedded!["guest":
    "__init__.py", "__main__.py", "fork_server.py", "item_index.py", "item_result.py", "item_runner.py", "options.py",
    "run_log.py", "session.py", "trace_plugin.py", "trace_server.py", "trial.py"
];

/// The interpreter and the arguments with which both engines run one suite.
#[derive(Clone)]
pub struct PytestInvocation {
    /// The interpreter's path outside the sandbox.
    pub python: PathBuf,
    /// The arguments that select the tests.
    pub arguments: Vec<String>,
    /// The project whose suite this is, unless that is the one with the mutants.
    dependent: Option<Arc<DependentProject>>,
}

impl PytestInvocation {
    /// Describes the suite of a project, without the tests in the `ignored` paths, which are relative to the root.
    pub fn new(
        python: PathBuf,
        project: &Project,
        ignored: &[String],
        dependent: Option<Arc<DependentProject>>,
    ) -> Self {
        let ignored = ignored.iter().map(|path| format!("--ignore={}", relative_to(path, &project.path)));
        Self { python, arguments: ignored.chain(project.settings.args.iter().cloned()).collect(), dependent }
    }

    /// Returns `python -m pytest` with the plain engine's plugins, these options, and the suite's arguments.
    pub fn plain_command(&self, env: &WorkerEnv, options: &[&str]) -> Result<Command> {
        let mut command = self.python_command(env)?;
        command.args(["-m", "pytest", "-q"]);
        // The second imports the first, and pytest warns of a plugin that is already imported.
        for plugin in ["options", "run_log"] {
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
        let mut command = env.command(env.sandbox.counterpart(&self.python));
        self.dependent.iter().try_for_each(|project| project.adapt(&mut command, env))?;
        Ok(command)
    }
}
