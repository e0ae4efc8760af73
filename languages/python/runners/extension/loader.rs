//! Python's [`ExtensionLoader`], which redirects the import of an extension through `guest/sitecustomize.py`.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::session::PytestHostSession;
use crate::adapter::{DiscoveredProject, ExtensionLoader, ExtensionUse, FileListing, HostStart, WorkerEnv, embedded};
use crate::model::Project;
use crate::python::project::{PythonEnvironment, extensions};
use crate::system::Command;

const GUEST_FILES: &[(&str, &str)] = embedded!["guest": "polymut_host.py", "sitecustomize.py"];

/// Returns the own suite of each project whose tests may import a native extension of the repository.
pub fn extension_uses(listing: &FileListing, projects: &[DiscoveredProject]) -> Vec<ExtensionUse> {
    let used = extensions::imported_by(listing, projects).into_iter().enumerate().filter(|(_, own)| !own.is_empty());
    let loader = || Arc::new(PythonLoader(PythonEnvironment::new(Vec::new())));
    used.map(|(project, extensions)| ExtensionUse { project, suite: 0, extensions, loader: loader() }).collect()
}

/// The loader for one project, with its interpreter.
struct PythonLoader(PythonEnvironment);

impl ExtensionLoader for PythonLoader {
    fn build_variables(&self, root: &Path, project: &Project) -> Vec<(&'static str, OsString)> {
        let Ok(python) = self.0.interpreter(root, project) else { return Vec::new() };
        vec![
            ("PYO3_PYTHON", python.executable.clone().into()),
            ("PYTHON_SYS_EXECUTABLE", python.executable.clone().into()),
            // PyO3 is built again when this changes.
            ("PYO3_ENVIRONMENT_SIGNATURE", python.build.clone().into()),
            ("PYO3_BUILD_EXTENSION_MODULE", "1".into()),
        ]
    }

    fn install(&self, env: &WorkerEnv, command: &mut Command) -> Result<()> {
        let (guest, rest) = (env.install("extension-guest", GUEST_FILES)?, variable(env, command, "PYTHONPATH"));
        let folders = std::iter::once(guest).chain(rest.iter().flat_map(std::env::split_paths));
        command.env("PYTHONPATH", std::env::join_paths(folders)?);
        Ok(())
    }

    fn has_session_for(&self, command: &Command) -> bool {
        command.get_args().zip(command.get_args().skip(1)).any(|(flag, module)| flag == "-m" && module == "pytest")
    }

    fn start_session(&self, env: &WorkerEnv, mut command: Command, time_limit: Duration) -> Result<HostStart> {
        let others = variable(env, &command, "PYTEST_PLUGINS").map(|plugins| format!("{},", plugins.display()));
        command.env("PYTEST_PLUGINS", others.unwrap_or_default() + "polymut_host");
        PytestHostSession::start(env, command, time_limit)
    }
}

/// Returns a variable as a command gets it, unless it is empty.
fn variable(env: &WorkerEnv, command: &Command, name: &str) -> Option<OsString> {
    let own = command.get_envs().find(|(key, _)| *key == name).map(|(_, value)| value.map(OsString::from));
    own.unwrap_or_else(|| env.variable(name)).filter(|value| !value.is_empty())
}
