//! Python, end to end, against the real pytest.

mod collection;
mod environments;
mod forkless;
mod hostile;
mod settings;
mod verdicts;

use crate::support::Repo;
use crate::support::samples::ARITHMETIC;

/// The test notices the mutant of the first function alone.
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

/// A project of [`SCALES`], with these files added or put in the place of its own.
fn scales(files: &[(&str, &str)]) -> Repo {
    Repo::with_files(
        &[&[("src/scales.py", SCALES), ("tests/test_scales.py", SCALES_TEST), ("pytest.ini", "")], files].concat(),
    )
}
