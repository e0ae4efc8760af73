//! Projects whose code is also run by the tests of other projects.

use super::ARITHMETIC;
use crate::support::Repo;

#[test]
fn the_suites_of_other_projects_judge_a_project_with_their_own_settings_if_they_are_installed() {
    let code = "def net(gross):
    return gross - 2  # is: all-detected


def tare(gross):
    return gross + 3  # is: all-undetected


def double(gross):
    return gross * 2  # is: all-undetected
";
    let outer_test = "import os, scales

def test_net(): assert scales.net(10) == int(os.environ['NET']) and 'OWN' not in os.environ
def test_broken(): assert False
";
    let settings = "[[project]]
path = \".\"
args = [\"-k\", \"not broken\"]
env = { NET = \"8\" }

[[project]]
path = \"scales\"
env = { OWN = \"1\" }
";
    let repo = Repo::with_files(&[
        ("polymut.toml", settings),
        ("pytest.ini", "[pytest]\npythonpath = scales\n"),
        ("tests/test_all.py", outer_test),
        ("scales/pytest.ini", ""),
        ("scales/scales.py", code),
        ("scales/test_scales.py", "import scales\n\ndef test_tare(): assert scales.tare(1)\n"),
        ("shop/pytest.ini", ""),
        ("shop/test_shop.py", "import not_installed, scales\n\ndef test_shop(): pass\n"),
    ]);
    let warning = "the tests of `shop` may run its code, but are left out";
    repo.judge_fast(&[ARITHMETIC]).assert_says(warning);
    let mut again = repo.command(&["run", ARITHMETIC]);
    again.env("READ_BY_NO_TEST", "1");
    assert_eq!(repo.run(again).assert_exit(0).reused(), 3);
    repo.judge_plain(&[ARITHMETIC, "--no-cache"]).assert_says(warning);
}

#[test]
fn a_project_that_loads_modules_by_name_judges_those_that_are_on_its_path() {
    let test = "import importlib\n\ndef test_net(): assert importlib.import_module('sca' + 'les').net(10) == 8\n";
    let repo = Repo::with_files(&[
        ("lib/setup.py", ""),
        ("lib/scales.py", super::SCALES),
        ("lib/test_scales.py", "import scales\n\ndef test_tare(): assert scales.tare(1)\n"),
        ("shop/setup.py", ""),
        ("shop/test_shop.py", test),
    ]);
    let settings = format!("[[project]]\npath = \"shop\"\nenv = {{ PYTHONPATH = {:?} }}\n", repo.root.join("lib"));
    repo.write("polymut.toml", settings);
    repo.judge_fast(&[ARITHMETIC]);
}
