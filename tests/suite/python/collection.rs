//! Suites that create something before their first test which forks would lose or share.

use super::{ARITHMETIC, SCALES_TEST, scales};
use crate::support::Repo;

/// Checks the verdicts of a suite that runs `making` when it is collected, and `using` at the start of its one test.
#[track_caller]
fn assert_right_verdicts(making: &str, using: &str) {
    let test =
        SCALES_TEST.replace("\n\n\ndef test_weights():", &format!("\n{making}\n\n\ndef test_weights():\n    {using}"));
    scales(&[("tests/test_scales.py", &test)]).judge_fast(&[ARITHMETIC]);
}

#[test]
fn a_thread() {
    let making =
        "import concurrent.futures\npool = concurrent.futures.ThreadPoolExecutor(1)\npool.submit(int).result()";
    assert_right_verdicts(making, "assert pool.submit(int).result() == 0");
}

#[test]
fn an_open_file() {
    assert_right_verdicts("own_text = open(__file__)", "assert own_text.read()");
}

#[test]
fn a_database_that_sqlite_has_created() {
    let making = "import sqlite3\nqueue = sqlite3.connect('queue.db')\nqueue.execute('CREATE TABLE IF NOT EXISTS tasks (name)')\nqueue.close()";
    assert_right_verdicts(making, "sqlite3.connect('queue.db').execute('SELECT * FROM tasks')");
}

#[test]
fn shared_memory() {
    assert_right_verdicts("import mmap\nshared = mmap.mmap(-1, 1)", "assert shared[0] == 0; shared[0] = 1");
}

#[test]
fn a_temporary_folder() {
    assert_right_verdicts("import os, tempfile\nfolder = tempfile.mkdtemp()", "os.mkdir(folder + '/once')");
}

#[test]
fn a_file_in_the_project() {
    assert_right_verdicts("import pathlib\nmade = pathlib.Path('tests/made')\nmade.touch()", "assert made.exists()");
}

#[test]
fn a_folder_that_is_emptied() {
    let code = "def export():\n    open('out/report', 'w').close()  # is: all-killed\n\n\n\
                def note():\n    open('out/note', 'w').close()  # is: all-killed\n";
    let test = "import os, shutil, scales\nshutil.rmtree('out')\nos.mkdir('out')\n\n\ndef test_it():
    scales.export()\n    scales.note()\n    assert sorted(os.listdir('out')) == ['note', 'report']\n";
    let files =
        [("scales.py", code), ("test_scales.py", test), ("pytest.ini", ""), ("out/report", ""), ("out/note", "")];
    Repo::with_files(&files).judge_fast(&["--operator=statement"]);
}

#[test]
fn a_file_with_a_random_name() {
    let making = "import os, pathlib\nmade = pathlib.Path(f'tests/made{os.getpid()}')\nmade.touch()";
    assert_right_verdicts(making, "assert made.exists()");
}

#[test]
fn a_child_that_runs_the_code() {
    let test = "import subprocess, sys
program = 'import scales; print(scales.net(int(input())), scales.tare(1))'
child = subprocess.Popen([sys.executable, '-c', program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_weights():
    assert child.communicate(b'10')[0].startswith(b'8 ')
";
    scales(&[("tests/test_scales.py", test)]).judge_fast(&[ARITHMETIC]);
}

#[test]
fn a_suite_that_makes_only_files_is_collected_once_and_forked() {
    let repo = scales(&[]);
    let log = repo.shared("forked");
    let test = SCALES_TEST.replace(
        "\n\n\ndef test_weights():",
        &format!(
            "\nimport os\nCOLLECTOR = os.getpid()\nos.makedirs('made/here', exist_ok=True)\n\
             with open('made/draft', 'w') as draft:\n    draft.write('text')\nos.replace('made/draft', 'made/note')\n\n\n\
             def test_weights():\n    assert os.path.isdir('made/here') and open('made/note').read() == 'text'\n    \
             with open({log:?}, 'a') as log:\n        print(os.getpid() != COLLECTOR, file=log)"
        ),
    );
    repo.write("tests/test_scales.py", test);
    repo.judge_fast(&[ARITHMETIC]);
    assert!(std::fs::read_to_string(log).unwrap().contains("True"));
}

/// Returns a project whose tests need a slow session fixture. It empties the file `rows`, and adds a line to `loads`.
fn with_slow_fixture(code: &str, tests: &str) -> Repo {
    let repo = Repo::with_files(&[("scales.py", code), ("pytest.ini", "")]);
    let (loads, rows) = (repo.shared("loads"), repo.shared("rows"));
    let fixture = format!(
        "import os, pytest, time\n\n\n@pytest.fixture(scope='session')\ndef rows():
    os.system('echo >>{}; : >{}')\n    time.sleep(0.15)\n    return {rows:?}\n",
        loads.display(),
        rows.display()
    );
    repo.write("conftest.py", fixture);
    repo.write("test_scales.py", format!("import scales\n\n\n{tests}"));
    repo
}

#[test]
fn a_slow_session_fixture_is_set_up_once_for_all_kills() {
    let code = "def net(load):\n    return load - 1 - 2 - 3 - 4  # is: all-killed\n";
    let repo =
        with_slow_fixture(code, "def test_a(rows):\n    assert scales.net(10) == 0\n\n\ndef test_b():\n    pass\n");
    repo.judge_fast(&[ARITHMETIC]);
    assert_eq!(std::fs::read_to_string(repo.shared("loads")).unwrap().lines().count(), 3);
}

#[test]
fn what_an_earlier_trial_has_left_outside_a_shared_fixture_saves_no_mutant() {
    let code = "def note(rows):\n    with open(rows, 'a') as file:
        file.write('a')  # is: all-killed\n        file.write('b')  # is: all-killed\n";
    let test = "def test_a(rows):\n    scales.note(rows)\n    assert set(open(rows).read()) == {'a', 'b'}\n\n\ndef test_b():\n    pass\n";
    with_slow_fixture(code, test).judge_fast(&["--operator=statement"]);
}

#[test]
fn the_fixture_of_a_skipped_test_is_not_set_up() {
    let tests = "import pytest\n\n\n@pytest.mark.skip\ndef test_a(rows):\n    pass\n\n\ndef test_b():\n    assert scales.net(1) == 0\n";
    let repo = with_slow_fixture("def net(load):\n    return load - 1  # is: all-killed\n", tests);
    repo.judge_fast(&[ARITHMETIC]);
    assert!(!repo.shared("loads").exists());
}
