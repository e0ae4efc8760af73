//! Finds a project's interpreter, and asks it for its version and packages.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::commands::PythonTestTool;
use crate::adapter::variable_of;
use crate::model::{Project, ProjectError};
use crate::system::{self, Command};

const OLDEST_VERSION: [u32; 2] = [3, 9];
/// The interpreter's possible paths inside an environment. The last is conda's on Windows.
const PROGRAM_PATHS: [&str; 3] = ["bin/python", "Scripts/python.exe", "python.exe"];
/// The file that shows a package manager to be in use, and the command that prints the folder of its environment.
const MANAGERS: [(&str, &[&str]); 2] =
    [("poetry.lock", &["poetry", "env", "info", "--path"]), ("Pipfile", &["pipenv", "--venv"])];

/// A Python interpreter, as `guest/interpreter.py` describes it.
#[derive(Debug, Deserialize)]
pub struct PythonInterpreter {
    /// The program's path. Links are not resolved, since that would lead out of a virtual environment.
    pub executable: PathBuf,
    pub version: [u32; 3],
    /// Its implementation, release and platform.
    pub build: String,
    /// The folders on its path that hold neither the standard library nor the repository's own code.
    pub packages: Vec<PathBuf>,
    /// The folder of the virtual environment, if it runs in one.
    pub environment: Option<PathBuf>,
    /// The version of pytest, if that is installed.
    pub pytest: Option<String>,
    /// The version of Django, if that is installed.
    pub django: Option<String>,
    /// The folders under the root whose copies must come first on its path.
    pub import_roots: Vec<PathBuf>,
    /// The paths under the root from which its packages were installed.
    pub checkouts: Vec<PathBuf>,
}

impl PythonInterpreter {
    /// Finds the interpreter for a project whose sources are imported from `import_roots`, and checks its version.
    pub fn find(root: &Path, project: &Project, import_roots: &[String]) -> Result<Self, ProjectError> {
        let folder: PathBuf = root.join(&project.path).components().collect();
        let program = locate(root, &folder, project).ok_or_else(|| {
            ProjectError::new(
                "No Python interpreter was found.",
                "Install Python 3.9 or later, so that `python3` runs.",
            )
        })?;
        let mut command = Command::unconfined(&program);
        command.args(["-B", "-c", include_str!("../guest/interpreter.py")]).arg(root).args(import_roots);
        command.current_dir(&folder).envs(&project.settings.env);
        let answer = system::stdout_of(command)
            .and_then(|answer| Ok(serde_json::from_str::<Self>(answer.lines().last().unwrap_or_default())?));
        let remedy = "Make a new environment with Python 3.9 or later: `python3 -m venv --clear .venv`.";
        match answer {
            Ok(found) if found.version[..2] >= OLDEST_VERSION[..] => Ok(found),
            Ok(found) => Err(ProjectError::new(format!("{found} is too old."), remedy)),
            Err(error) => Err(ProjectError::new(format!("{} does not work: {error:#}", program.display()), remedy)),
        }
    }

    /// Returns a tool's name and version, if it is installed.
    pub fn describe(&self, tool: PythonTestTool) -> Option<String> {
        match tool {
            PythonTestTool::Pytest => self.pytest.as_ref().map(|version| format!("pytest {version}")),
            PythonTestTool::Django => self.django.as_ref().map(|version| format!("Django {version}")),
            PythonTestTool::Unittest => Some("unittest".to_owned()),
        }
    }
}

impl std::fmt::Display for PythonInterpreter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [major, minor, patch] = self.version;
        write!(formatter, "Python {major}.{minor}.{patch} at {}", self.executable.display())
    }
}

/// Returns the interpreter of the project's own environment, else of the active one, uv's, Poetry's or Pipenv's,
/// else from `PATH`.
fn locate(root: &Path, folder: &Path, project: &Project) -> Option<PathBuf> {
    let folders = || folder.ancestors().take_while(|folder| folder.starts_with(root));
    let variable = |name| variable_of(project, name);
    let named = |name| variable(name).filter(|value| !value.is_empty());
    let own = folders().flat_map(|folder| [folder.join(".venv"), folder.join("venv")]);
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(named).map(|path| folder.join(path));
    let uv = folders().filter_map(|folder| Some(folder.join(named("UV_PROJECT_ENVIRONMENT")?)));
    let managed = MANAGERS.into_iter().flat_map(|(file, question)| {
        folders()
            .filter(move |folder| folder.join(file).is_file())
            .filter_map(move |it| ask_manager(question, it, project))
    });
    let programs = own.chain(active).chain(uv).chain(managed);
    let mut programs = programs.flat_map(|environment| PROGRAM_PATHS.map(|program| environment.join(program)));
    // A broken link to an interpreter must be reported, and not skipped.
    programs.find(|program| program.symlink_metadata().is_ok()).or_else(|| {
        ["python3", "python"].into_iter().find_map(|name| which::which_in(name, variable("PATH"), folder).ok())
    })
}

fn ask_manager(question: &[&str], folder: &Path, project: &Project) -> Option<PathBuf> {
    let mut command = Command::unconfined(question[0]);
    command.args(&question[1..]).current_dir(folder).envs(&project.settings.env);
    system::stdout_of(command).ok()?.lines().last().map(PathBuf::from)
}
