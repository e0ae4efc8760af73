//! What only a run of the whole suite shows: state outside the project's objects, and pytest's last checks.

use super::forkless::forkless;
use super::{ARITHMETIC, scales};
use crate::support::Repo;

#[test]
fn state_anywhere_and_the_checks_at_the_end_of_a_session_decide_verdicts() {
    Repo::fixture("python/library").judge_fast(&["--operator=condition"]);
}

#[test]
fn they_do_so_without_fork_too() {
    let repo = forkless(Repo::fixture("python/library"), "");
    let run = repo.polymut(&["run", "--operator=condition", "src/library.py:22-24"]);
    assert_eq!(run.assert_exit(0).statuses_of("True"), ["Killed"]);
    assert_eq!(run.mutant("True").engine, "fast");
}

#[test]
fn survivors_share_a_run_which_is_split_when_one_of_them_fails_it() {
    let code = "import os


class Pan:
    def tare(self):
        return 1 + 1  # is: all-survived


class Weight:
    def label(self):
        return 2 + 2  # is: all-survived


class Dial:
    def reset(self):
        os.umask(3 - 3)  # is: all-killed
";
    let test = "import os, time, scales
os.umask(0)

def test_pan(): scales.Pan().tare()
def test_weight(): scales.Weight().label()
def test_dial(): scales.Dial().reset()
def test_slow():
    time.sleep(0.4)
    os.umask(0) and 1 / 0
";
    let repo = scales(&[("src/scales.py", code), ("tests/test_scales.py", test)]);
    repo.judge_fast(&[ARITHMETIC]);
    assert!(repo.read(".polymut/debug.log").contains("shared an unfiltered run mutants=3"));
}

#[test]
fn a_failure_that_a_hook_forgives_is_no_kill_and_hides_no_other() {
    let hook = "def pytest_sessionfinish(session):\n    session.exitstatus = int(session.testsfailed > 1)\n";
    let test = "import scales

def test_first(): assert scales.net(10) == 8
def test_second(): assert scales.net(2) == 0
def test_alone(): assert scales.tare(1) == 4
";
    scales(&[("conftest.py", hook), ("tests/test_scales.py", test)]).judge(&[ARITHMETIC, "--jobs=1"]);
}

#[test]
fn state_that_one_mutant_leaves_in_the_warm_fork_kills_no_other() {
    let busy = |name| format!("def {name}():\n    sys.busy = 1\n    sys.busy = 0\n");
    let idle = "def idle():\n    load = getattr(sys, 'busy', 0)\n    load = 0\n    return load\n";
    // The first test is too slow for a kill to be repeated in the suite's order.
    let tests = "import time, work\ndef test_slow(): time.sleep(1.1)\ndef test_idle(): assert work.idle() == 0\n\
        def test_one(): work.one()\ndef test_two(): work.two()\n";
    let code = format!("import sys\n{}{idle}{}", busy("one"), busy("two"));
    let repo = Repo::with_files(&[("work.py", &code), ("test_work.py", tests), ("pytest.ini", "")]);
    let mutants = repo.judge(&["--operator=statement", "--jobs=1"]).mutants();
    assert!(mutants.len() == 5 && mutants.iter().all(|it| it.status == "Survived"), "{mutants:#?}");
}
