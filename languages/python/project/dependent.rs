//! Another project whose tests run this project's code. They run as they do in that project.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::environment::{ADAPTED_VARIABLES, PythonEnvironment};
use super::interpreter::PythonInterpreter;
use crate::adapter::{WorkerEnv, variable_of};
use crate::model::{LanguageName, Project, ProjectError, ProjectSettings, is_inside};
use crate::system::{self, Command};

/// A project whose tests also judge the mutants of another.
pub struct DependentProject {
    pub path: String,
    pub environment: Arc<PythonEnvironment>,
    /// The environment of the project that it depends on.
    dependency: Arc<PythonEnvironment>,
    settings: OnceLock<ProjectSettings>,
}

impl DependentProject {
    /// Describes the project in `path`, which has default settings until [`Self::configure`] is called.
    pub fn new(path: String, environment: Arc<PythonEnvironment>, dependency: Arc<PythonEnvironment>) -> Self {
        Self { path, environment, dependency, settings: OnceLock::new() }
    }

    /// Stores what `polymut.toml` says about the project.
    pub fn configure(&self, settings: ProjectSettings) {
        self.settings.get_or_init(|| settings);
    }

    /// Returns the project with its settings. Its sources are left out, since none is mutated.
    pub fn project(&self) -> Project {
        let settings = self.settings.get().cloned().unwrap_or_default();
        Project { path: self.path.clone(), language: LanguageName("python"), sources: Vec::new(), settings }
    }

    /// Returns the project's own interpreter.
    pub fn interpreter(&self, root: &Path) -> Result<&PythonInterpreter, ProjectError> {
        self.environment.interpreter(root, &self.project())
    }

    /// Returns whether the sources of `env`'s project are installed for this project's interpreter, or on its path.
    pub fn has_installed(&self, env: &WorkerEnv) -> bool {
        let Ok(python) = self.interpreter(&env.root) else { return false };
        let paths = python.checkouts.iter().chain(&python.import_roots).map(|path| system::with_slashes(path));
        let holds_sources = |path: &String| self.dependency.import_roots.iter().any(|root| is_inside(root, path));
        paths.filter(|path| is_inside(path, &env.project.path)).any(|path| holds_sources(&path))
    }

    /// Gives a command that `env` has made this project's variables, in place of those of `env`'s project.
    pub fn adapt(&self, command: &mut Command, env: &WorkerEnv) -> Result<()> {
        let project = self.project();
        let own = |name: &str| variable_of(&project, name).map(|it| env.sandbox.relocate_variable(&it).unwrap_or(it));
        let configured = env.project.settings.env.keys().chain(project.settings.env.keys());
        for name in configured.map(String::as_str).chain(ADAPTED_VARIABLES) {
            match own(name) {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let python_path = self.with_installed_checkout(env, own("PYTHONPATH"))?;
        let before = |name: &str| if name == "PYTHONPATH" { Some(python_path.clone()) } else { own(name) };
        command.envs(self.environment.variables(env, &project, before)?);
        Ok(())
    }

    /// Puts the mutated sources first on a path list, if this project has a copy of them installed.
    /// A release from an index is other code, and stays in use.
    fn with_installed_checkout(&self, env: &WorkerEnv, paths: Option<OsString>) -> Result<OsString> {
        let mut checkouts = self.interpreter(&env.root)?.checkouts.iter();
        let is_installed = checkouts.any(|path| is_inside(&system::with_slashes(path), &env.project.path));
        let roots = self.dependency.import_roots.iter().filter(|_| is_installed).map(|root| env.path(root));
        let rest = paths.iter().filter(|paths| !paths.is_empty()).flat_map(std::env::split_paths);
        Ok(std::env::join_paths(roots.chain(rest))?)
    }
}
