//! The tools and packages outside the repository that a project's verdicts depend on.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::model::Project;
use crate::system::{self, Command, Limits};

/// The part of a project's cache key that comes from outside the repository.
#[derive(Default)]
pub struct Toolchain {
    /// The tools' versions, in a form that is the same on every machine that has them.
    pub versions: String,
    /// Folders and files that the tools read, such as installed packages. They need not exist.
    pub installed: Vec<PathBuf>,
    /// The variables that change what the tools do. A name that ends in `_` stands for all that start with it.
    pub variables: &'static [&'static str],
}

/// Returns what a tool prints for this flag in the project's folder, or nothing if it does not start.
pub fn version_of(program: impl AsRef<OsStr>, flag: &str, root: &Path, project: &Project) -> String {
    let mut question = Command::unconfined(program);
    question.arg(flag).current_dir(root.join(&project.path)).envs(&project.settings.env);
    system::run(question, Limits::SETUP).map(|finished| finished.output).unwrap_or_default()
}

/// Returns a variable as the project's tools get it: from `polymut.toml`, else inherited.
pub fn variable_of(project: &Project, name: &str) -> Option<OsString> {
    project.settings.env.get(name).map(OsString::from).or_else(|| std::env::var_os(name))
}

/// Returns the folder that `variable` names, or else the one with this name in the home folder.
pub fn folder_in_home(project: &Project, variable: &str, name: &str) -> Option<PathBuf> {
    let named = variable_of(project, variable).filter(|folder| !folder.is_empty());
    named.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(name)))
}
