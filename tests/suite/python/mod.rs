//! End-to-end tests of Python, against the real pytest, unittest and Django.

mod collection;
mod dependents;
mod django;
#[cfg(unix)]
mod environments;
mod forkless;
mod hostile;
mod instrumentation;
mod settings;
mod source_files;
mod unittest;
mod verdicts;
mod whole_runs;

use crate::support::samples::ARITHMETIC;
use crate::support::{Repo, tools};

/// A module in which [`SCALES_TEST`] kills only the mutant of the first function.
const SCALES: &str = "def net(gross):
    return gross - 2  # is: all-detected


def tare(gross):
    return gross + 3  # is: all-undetected
";
const SCALES_TEST: &str = "import scales


def test_weights():
    assert scales.net(10) == 8
    assert scales.tare(10)
";

/// Has a project run in one of the environments under `target/tools`, with these variables in TOML.
pub fn in_environment(repo: Repo, environment: &str, variables: &str) -> Repo {
    let environment = tools(environment);
    repo.write(
        "polymut.toml",
        format!("[[project]]\npath = \".\"\n[project.env]\nVIRTUAL_ENV = {environment:?}\n{variables}\n"),
    );
    repo
}

/// Returns a project of [`SCALES`] and its test, with these files added or replaced.
fn scales(files: &[(&str, &str)]) -> Repo {
    Repo::with_files(
        &[&[("src/scales.py", SCALES), ("tests/test_scales.py", SCALES_TEST), ("pytest.ini", "")], files].concat(),
    )
}
