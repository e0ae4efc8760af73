//! A project's interpreter, and the variables with which it imports the sandbox's code.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;

use super::commands::{self, PythonTestCommand, PythonTestTool};
use super::guest_package;
use super::interpreter::PythonInterpreter;
use crate::adapter::WorkerEnv;
use crate::model::{Project, ProjectError};

/// The variables that [`PythonEnvironment::variables`] derives from their earlier values, or sets only for some projects.
pub const ADAPTED_VARIABLES: [&str; 4] = ["PATH", "PYTHONHASHSEED", "PYTHONPATH", "VIRTUAL_ENV"];

/// A project's interpreter, import path and test commands.
pub struct PythonEnvironment {
    /// The folders from which the project's sources are imported, relative to the root.
    pub import_roots: Vec<String>,
    /// The commands that can run the project's tests, the best first.
    pub test_commands: Vec<PythonTestCommand>,
    interpreter: OnceLock<Result<PythonInterpreter, ProjectError>>,
}

impl PythonEnvironment {
    /// Makes the environment of a project whose sources are imported from these folders.
    pub fn new(import_roots: Vec<String>) -> Self {
        Self { import_roots, test_commands: Vec::new(), interpreter: OnceLock::new() }
    }

    /// Returns the project's interpreter. Only the first call searches for it.
    pub fn interpreter(&self, root: &Path, project: &Project) -> Result<&PythonInterpreter, ProjectError> {
        let found = self.interpreter.get_or_init(|| PythonInterpreter::find(root, project, &self.import_roots));
        found.as_ref().map_err(Clone::clone)
    }

    /// Returns the environment with these commands for its tests.
    pub fn tested_by(self, test_commands: Vec<PythonTestCommand>) -> Self {
        Self { test_commands, ..self }
    }

    /// Returns the tool that runs one of the project's suites if it is installed.
    pub fn preferred_tool(&self, part: usize) -> PythonTestTool {
        self.test_commands.first().map_or(PythonTestTool::Pytest, |command| command.clone().part(part).tool)
    }

    /// Returns the numbers of the suites that the project's tests are run as, for [`PythonTestCommand::part`].
    pub fn parts(&self) -> Range<usize> {
        0..1 + self.test_commands.first().map_or(0, |command| command.followed_by.len())
    }

    /// Returns the command that runs the project's tests with its interpreter.
    pub fn test_command(&self, root: &Path, project: &Project) -> Result<PythonTestCommand, ProjectError> {
        let python = self.interpreter(root, project)?;
        Ok(commands::choose(&self.test_commands, project, |tool| python.describe(tool).is_some()))
    }

    /// Returns the variables to set for the project's tests in a sandbox. `before` gives a variable's value so far.
    pub fn variables(
        &self,
        env: &WorkerEnv,
        project: &Project,
        before: impl Fn(&str) -> Option<OsString>,
    ) -> Result<Vec<(&'static str, OsString)>> {
        let prepended = |name: &'static str, folders: Vec<PathBuf>| -> Result<_> {
            let rest = before(name).filter(|value| !value.is_empty());
            Ok((name, std::env::join_paths(folders.into_iter().chain(rest.iter().flat_map(std::env::split_paths)))?))
        };
        // A missing interpreter is no error here, since the project's suites may bring their own.
        let python = self.interpreter(&env.root, project).ok();
        let own_roots = || self.import_roots.iter().map(PathBuf::from).collect();
        let roots = python.map_or_else(own_roots, |python| python.import_roots.clone());
        let mut folders: Vec<PathBuf> = roots.iter().map(|root| env.path(&root.to_string_lossy())).collect();
        folders.push(guest_package::install_shared(env)?);
        let mut variables = vec![
            prepended("PYTHONPATH", folders)?,
            ("PYTHONHASHSEED", before("PYTHONHASHSEED").unwrap_or("0".into())),
            ("PYTHONDONTWRITEBYTECODE", "1".into()),
        ];
        if let Some((python, environment)) = python.and_then(|python| Some((python, python.environment.as_ref()?))) {
            let scripts = python.executable.parent().map(|folder| env.sandbox.counterpart(folder));
            variables.push(prepended("PATH", Vec::from_iter(scripts))?);
            variables.push(("VIRTUAL_ENV", env.sandbox.counterpart(environment).into()));
        }
        Ok(variables)
    }
}
