//! Asks a project's interpreter whether mutants are valid Python, through `guest/validity.py`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Value;

use super::edit::PythonEdit;
use super::guest_package;
use crate::adapter::WorkerEnv;
use crate::system;

/// A file in the sandbox that has no mutant in it, and the mutants to compile one by one.
#[derive(Serialize)]
pub struct FileToCompile<'a> {
    pub path: PathBuf,
    /// The outline that instrumenting gave, with which less of the file is compiled.
    pub outline: Option<&'a Value>,
    pub mutants: Vec<MutantToCompile>,
}

/// A mutant, and the description of the function around it if instrumenting gave one.
#[derive(Serialize)]
pub struct MutantToCompile {
    #[serde(flatten)]
    pub edit: PythonEdit,
    pub function: Value,
}

/// Returns the compiler's message for each mutant of each file, or `None` for a valid one.
pub fn compile_errors(env: &WorkerEnv, python: &Path, files: &[FileToCompile]) -> Result<Vec<Vec<Option<String>>>> {
    let request = env.sandbox.scratch().join("mutants-to-compile.json");
    std::fs::write(&request, serde_json::to_vec(files)?)?;
    let mut command = env.command(env.sandbox.counterpart(python));
    // These flags keep the project's own modules and start-up code out.
    command.args(["-E", "-S", "-B", "-m", "polymut_guest.validity"]).arg(request);
    command.current_dir(guest_package::install_shared(env)?);
    let answer = system::stdout_of(command).context("Python could not check whether the mutants compile")?;
    Ok(serde_json::from_str(&answer)?)
}
