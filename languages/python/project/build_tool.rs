//! The [`BuildTool`] of a Python project. There is nothing to build, so it only selects the interpreter and its path.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;

use super::guest_package;
use super::interpreter::PythonInterpreter;
use crate::adapter::{BuildTool, Toolchain, WorkerEnv};
use crate::model::{Project, ProjectError};

/// The variables that change what the interpreter or a test runner does.
const TOOLCHAIN_VARIABLES: &[&str] = &[
    "PYTEST_ADDOPTS",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD",
    "PYTEST_PLUGINS",
    "PYTHONDEVMODE",
    "PYTHONHASHSEED",
    "PYTHONOPTIMIZE",
    "PYTHONUTF8",
    "PYTHONWARNINGS",
];

/// A project's interpreter and import path, which its test runners share.
pub struct PythonBuildTool {
    /// The folders from which the project's sources are imported, relative to the root.
    import_roots: Vec<String>,
    interpreter: OnceLock<Result<PythonInterpreter, ProjectError>>,
}

impl PythonBuildTool {
    /// Makes the tool for a project whose sources are imported from these folders.
    pub fn new(import_roots: Vec<String>) -> Self {
        Self { import_roots, interpreter: OnceLock::new() }
    }

    /// Returns the project's interpreter. Only the first call searches for it.
    pub fn interpreter(&self, root: &Path, project: &Project) -> Result<&PythonInterpreter, ProjectError> {
        let found = self.interpreter.get_or_init(|| PythonInterpreter::find(root, project, &self.import_roots));
        found.as_ref().map_err(Clone::clone)
    }
}

impl BuildTool for PythonBuildTool {
    fn toolchain(&self, root: &Path, project: &Project) -> Toolchain {
        let python = self.interpreter(root, project).ok();
        Toolchain {
            versions: format!("{:?}", python.map(|python| (&python.build, &python.import_roots))),
            installed: python.map(|python| python.packages.clone()).unwrap_or_default(),
            variables: TOOLCHAIN_VARIABLES,
        }
    }

    fn installed_environments(&self, root: &Path, project: &Project) -> Vec<PathBuf> {
        self.interpreter(root, project).iter().filter_map(|python| python.environment.clone()).collect()
    }

    fn set_up(&self, env: &mut WorkerEnv) -> Result<()> {
        // A missing interpreter is no error here, since the project's suites may bring their own.
        let python = self.interpreter(&env.root, &env.project).ok();
        let own_roots = || self.import_roots.iter().map(PathBuf::from).collect();
        let roots = python.map_or_else(own_roots, |python| python.import_roots.clone());
        let mut folders: Vec<PathBuf> = roots.iter().map(|root| env.path(&root.to_string_lossy())).collect();
        folders.push(guest_package::install_shared(env)?);
        prepend_to_path_list(env, "PYTHONPATH", folders)?;
        if let Some((python, environment)) = python.and_then(|python| Some((python, python.environment.as_ref()?))) {
            let scripts = python.executable.parent().map(|folder| env.sandbox.counterpart(folder));
            prepend_to_path_list(env, "PATH", scripts)?;
            env.set_variable("VIRTUAL_ENV", env.sandbox.counterpart(environment));
        }
        if env.variable("PYTHONHASHSEED").is_none() {
            env.set_variable("PYTHONHASHSEED", "0");
        }
        env.set_variable("PYTHONDONTWRITEBYTECODE", "1");
        Ok(())
    }
}

fn prepend_to_path_list(env: &mut WorkerEnv, variable: &str, folders: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let before: Option<OsString> = env.variable(variable).filter(|value| !value.is_empty());
    let joined = std::env::join_paths(folders.into_iter().chain(before.iter().flat_map(std::env::split_paths)))?;
    env.set_variable(variable, joined);
    Ok(())
}
