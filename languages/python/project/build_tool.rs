//! The [`BuildTool`] of a Python project. There is nothing to build, so it only selects the interpreter and its path.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::dependent::DependentProject;
use super::environment::PythonEnvironment;
use super::interpreter::PythonInterpreter;
use super::validity::{FileToCompile, MutantToCompile, compile_errors};
use crate::adapter::{BuildTool, Toolchain, WorkerEnv};
use crate::model::{Mutant, Project, ProjectSettings};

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

/// The environment of a project, and those of the other projects whose tests judge it.
pub struct PythonBuildTool {
    pub environment: Arc<PythonEnvironment>,
    pub dependents: Vec<Arc<DependentProject>>,
}

impl BuildTool for PythonBuildTool {
    fn configure_other_projects(&self, settings_of: &dyn Fn(&str) -> ProjectSettings) {
        self.dependents.iter().for_each(|other| other.configure(settings_of(&other.path)));
    }

    fn toolchain(&self, root: &Path, project: &Project) -> Toolchain {
        let describe = |python: Option<&PythonInterpreter>| {
            format!("{:?}", python.map(|python| (&python.build, &python.import_roots)))
        };
        let own = self.environment.interpreter(root, project).ok();
        let (mut versions, mut interpreters) =
            (format!("{} {:?}", describe(own), self.environment.test_commands), Vec::from_iter(own));
        for other in &self.dependents {
            let python = other.interpreter(root).ok();
            versions += &format!("{:?} {} {:?}", other.project(), describe(python), other.environment.test_commands);
            interpreters.extend(python);
        }
        let installed = interpreters.into_iter().flat_map(|python| python.packages.clone()).collect();
        Toolchain { versions, installed, variables: TOOLCHAIN_VARIABLES }
    }

    fn installed_environments(&self, root: &Path, project: &Project) -> Vec<PathBuf> {
        self.environment.interpreter(root, project).iter().filter_map(|python| python.environment.clone()).collect()
    }

    fn set_up(&self, env: &mut WorkerEnv) -> Result<()> {
        for (name, value) in self.environment.variables(env, &env.project, |name| env.variable(name))? {
            env.set_variable(name, value);
        }
        if let Ok(python) = self.environment.interpreter(&env.root, &env.project) {
            super::extensions::copy_beside_sources(env, &self.environment.import_roots, &python.packages)?;
        }
        Ok(())
    }

    fn syntax_error(&self, env: &WorkerEnv, mutant: &Mutant) -> Result<Option<String>> {
        // A project with a command of its own need not have an interpreter on this machine.
        let Ok(python) = self.environment.interpreter(&env.root, &env.project) else { return Ok(None) };
        let mutants = vec![MutantToCompile { edit: mutant.into(), function: serde_json::Value::Null }];
        let file = FileToCompile { path: env.path(&mutant.source.path), outline: None, mutants };
        Ok(compile_errors(env, &python.executable, &[file])?.into_iter().flatten().flatten().next())
    }
}
