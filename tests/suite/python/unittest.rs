//! Projects that are tested with `python -m unittest`.

use super::ARITHMETIC;
use crate::support::Repo;

const CASE: &str = "import unittest, scales

class Scales(unittest.TestCase):
    def test_weights(self):
        self.assertEqual(scales.net(10), 8)
        scales.tare(1)
";

#[test]
fn every_feature_of_unittest_kills_on_the_fast_engine_although_pytest_is_installed() {
    let repo = Repo::fixture("python/observatory");
    repo.polymut(&["doctor"]).assert_exit(0).assert_says("runner: unittest");
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
fn a_failing_test_stops_the_project_and_the_advised_setting_leaves_it_out() {
    let test = format!("{CASE}\n    def test_bent(self):\n        self.fail()\n");
    let repo = Repo::with_files(&[("scales.py", super::SCALES), ("test_scales.py", &test)]);
    let args = "args = [\"--deselect=test_scales.Scales.test_bent\"]";
    repo.polymut(&["run", ARITHMETIC]).assert_exit(3).assert_says(args);
    repo.write("polymut.toml", format!("[[project]]\npath = \".\"\n{args}\n"));
    repo.assert_engines_agree(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn both_engines_agree_on_the_oldest_and_a_new_python_and_without_fork() {
    for environment in ["django-4", "django-6"] {
        super::in_environment(Repo::fixture("python/observatory"), environment, "").assert_engines_agree(&[ARITHMETIC]);
    }
    super::forkless::forkless(Repo::fixture("python/observatory"), "").judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn a_script_that_ignores_the_result_kills_nothing_by_it() {
    let script = "import unittest, scales
unittest.TextTestRunner().run(unittest.defaultTestLoader.discover('.'))
assert scales.net(10) == 8
";
    let test = CASE.replace("scales.tare(1)", "self.assertEqual(scales.tare(1), 4)");
    let files = [("runtests.py", script), ("Makefile", "test:\n\tpython runtests.py\n"), ("test_scales.py", &test)];
    let repo = Repo::with_files(&[&files[..], &[("scales.py", super::SCALES)]].concat());
    repo.judge(&[ARITHMETIC, "--jobs=1", "scales.py"]);
}

#[test]
#[ignore = "slow"]
fn annotations_that_python_evaluates_late_send_nothing_to_the_plain_engine() {
    let model = "\nimport dataclasses\n@dataclasses.dataclass\nclass Crate:\n    inner: Crate | None\n";
    let repo = Repo::with_files(&[("scales.py", &format!("{}{model}", super::SCALES)), ("test_scales.py", CASE)]);
    super::in_environment(repo, "django-6", "").judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn a_task_that_starts_unittest_and_then_pytest_is_judged_by_both() {
    let repo = Repo::with_files(&[
        ("setup.py", ""),
        ("Makefile", "test:\n\tpython -m unittest test_import\n\tpytest checks\n"),
        ("scales.py", super::SCALES),
        ("test_import.py", &CASE.replace("self.assertEqual(scales.net(10), 8)", "scales.net(10)")),
        ("checks/test_scales.py", super::SCALES_TEST),
    ]);
    repo.assert_engines_agree(&[ARITHMETIC]);
}
