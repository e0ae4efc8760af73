//! The commands that start a test framework, by itself or inside one of the guest's servers.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::framework::{PlainPurpose, PythonFramework};
use crate::adapter::WorkerEnv;
use crate::model::{Project, relative_to};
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
    /// The project whose suite this is, unless that is the one with the mutants.
    dependent: Option<Arc<DependentProject>>,
}

impl PythonInvocation {
    /// Describes the suite of a project, without the tests in the `ignored` paths, which are relative to the root.
    pub fn new(
        framework: &'static PythonFramework,
        python: PathBuf,
        project: &Project,
        ignored: &[String],
        dependent: Option<Arc<DependentProject>>,
    ) -> Self {
        let ignored = ignored.iter().map(|path| format!("--ignore={}", relative_to(path, &project.path)));
        Self { framework, python, arguments: ignored.chain(project.settings.args.iter().cloned()).collect(), dependent }
    }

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
        Ok(command)
    }
}
