//! Finds the libraries that a host's tests must load, and proves that they do.

use std::path::PathBuf;

use crate::adapter::{HostLaunch, WorkerEnv};
use crate::model::ProjectError;
use crate::rust::instrument::SharedMemory;
use crate::rust::project::plan::HostPlan;

/// Returns the launch with the libraries in these target folders, of which there is one for each of the host's jobs.
pub fn launch(host: &HostPlan, folders: impl Iterator<Item = PathBuf>, memory: Option<&SharedMemory>) -> HostLaunch {
    HostLaunch {
        libraries: host.jobs.iter().zip(folders).filter_map(|(job, folder)| job.library_in(&folder)).collect(),
        variables: Vec::from_iter(memory.map(|memory| (SharedMemory::VARIABLE, memory.path().into()))),
    }
}

/// Returns the folders in which this sandbox builds a host's libraries.
pub fn target_folders(env: &WorkerEnv, host: &HostPlan) -> impl Iterator<Item = PathBuf> {
    host.jobs.iter().map(|job| job.target_folder(env))
}

/// Returns the sentence for tests that have passed without loading any of the libraries.
pub fn never_loaded(host: &HostPlan) -> String {
    let names = Vec::from_iter(host.suite.extensions.iter().map(|extension| format!("`{}`", extension.name)));
    format!("tests of `{}` pass without loading {}.", host.suite.project.path, names.join(" or "))
}

/// Returns the error for such tests, where the project has no others.
pub fn never_loaded_error(host: &HostPlan) -> ProjectError {
    ProjectError::new(
        format!("The {} They may load a copy of it under another name.", never_loaded(host)),
        "Have a test load the extension by that name, or give the project a `build` and a `command` in polymut.toml.",
    )
}
