//! What a project's verdicts rest on outside the repository.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::model::Project;
use crate::system::{self, Command, Limits};

#[derive(Default)]
pub struct Toolchain {
    /// The same on every machine that has these tools.
    pub versions: String,
    /// Folders and files that the tools read, such as installed packages. They need not exist.
    pub installed: Vec<PathBuf>,
    /// The variables that change what the tools do. A name that ends in `_` stands for all that start with it.
    pub variables: &'static [&'static str],
}

/// What a tool prints when asked in the project's folder. Empty if it does not start.
pub fn version_of(program: impl AsRef<OsStr>, flag: &str, root: &Path, project: &Project) -> String {
    let mut question = Command::unconfined(program);
    question.arg(flag).current_dir(root.join(&project.path)).envs(&project.settings.env);
    system::run(question, Limits::SETUP).map(|finished| finished.output).unwrap_or_default()
}

/// A variable as the project's tools get it: from the user's settings, else inherited.
pub fn variable_of(project: &Project, name: &str) -> Option<OsString> {
    project.settings.env.get(name).map(OsString::from).or_else(|| std::env::var_os(name))
}

/// The folder that `variable` names, or else the one with this name in the home folder.
pub fn folder_in_home(project: &Project, variable: &str, name: &str) -> Option<PathBuf> {
    let named = variable_of(project, variable).filter(|folder| !folder.is_empty());
    named.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(name)))
}
