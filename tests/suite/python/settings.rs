//! pytest's settings, plugins and hooks.

use super::{ARITHMETIC, SCALES_TEST, scales};

#[test]
fn addopts_select_tests_but_neither_gate_on_coverage_nor_start_workers() {
    let settings = "[pytest]\naddopts = --cov=src --cov-fail-under=100 -n 2 -k 'not tare'\n";
    let test = format!("{SCALES_TEST}\n\ndef test_tare():\n    assert scales.tare(1) == 4\n");
    let repo = scales(&[("pytest.ini", settings), ("tests/test_scales.py", &test), ("src/unused.py", "import os\n")]);
    repo.assert_engines_agree(&[ARITHMETIC]);
}

#[test]
fn a_hook_around_each_test_runs() {
    let hook = "import scales\n\n\ndef pytest_runtest_teardown():\n    assert scales.net(10) == 8\n";
    let test = SCALES_TEST.replace(" == 8", "");
    scales(&[("conftest.py", hook), ("tests/test_scales.py", &test)]).judge_fast(&[ARITHMETIC]);
}

#[test]
fn a_hook_at_the_end_can_fail_the_run() {
    let hook = "import scales\n\n\ndef pytest_sessionfinish(session):\n    session.exitstatus |= scales.net(10) != 8\n";
    let test = SCALES_TEST.replace(" == 8", "");
    scales(&[("conftest.py", hook), ("tests/test_scales.py", &test)]).assert_engines_agree(&[ARITHMETIC]);
}

#[test]
fn a_failing_test_stops_the_project_and_the_advised_setting_leaves_it_out() {
    let repo = scales(&[("tests/test_bent.py", "def test_bent():\n    assert 'bent' == 'straight'\n")]);
    let flag = "--deselect=tests/test_bent.py::test_bent";
    let args = format!("args = [\"-ra\", \"{flag}\"]");
    repo.write("polymut.toml", "[[project]]\npath = \".\"\nargs = [\"-ra\"]\n");
    repo.polymut(&["run", ARITHMETIC]).assert_exit(3).assert_says("'bent' == 'straight'").assert_says(&args);
    repo.write("polymut.toml", format!("[[project]]\npath = \".\"\n{args}\n"));
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
fn a_members_tests_start_where_the_settings_that_run_them_lie() {
    let repo = crate::support::Repo::with_files(&[
        ("pytest.ini", "[pytest]\ntestpaths = libs/*/tests\n"),
        ("weights.txt", ""),
        ("libs/scales/setup.py", ""),
        ("libs/scales/src/scales.py", super::SCALES),
        ("libs/scales/tests/test_scales.py", &format!("{SCALES_TEST}    open('weights.txt').close()\n")),
    ]);
    repo.assert_engines_agree(&[ARITHMETIC]);
}
