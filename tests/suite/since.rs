//! `--since`: the scope of a change, and the gate on its survivors.

use crate::support::history::{FARE, LONG_TEST};
use crate::support::samples::{DOOR_CHECK, FEW};
use crate::support::{Repo, Run};

const GATE: &str = "--fail-on-new-survivors";

fn gated(repo: &Repo) -> Run {
    repo.polymut(&["run", FEW, "--since=main", GATE])
}

#[test]
fn only_changed_lines_are_judged_whether_committed_uncommitted_or_untracked() {
    let repo = Repo::fares();
    repo.edit("fares/fare.py", "kilometres >= 10", "10 <= kilometres");
    repo.commit();
    assert_eq!(gated(&repo).assert_exit(0).outline(), ["10 < kilometres Killed", "10 > kilometres Killed"]);

    repo.write("fares/fare.py", format!("WIDE = 1 == 1\n{FARE}"));
    repo.write("fares/zoné 2.py", "def is_far(zone):\n    return zone != 1\n");
    let run = gated(&repo);
    assert_eq!(
        run.assert_exit(1).assert_says("2 new survivors").outline(),
        ["1 != 1 Survived new", "zone == 1 NoCoverage new"]
    );
    repo.polymut(&["run", FEW, "--since=main"]).assert_exit(0);
}

#[test]
fn work_on_the_other_branch_is_no_part_of_the_change() {
    let repo = Repo::fares();
    repo.git("checkout -q main");
    repo.edit("fares/fare.py", "age < 12", "age < 14");
    repo.commit();
    repo.git("checkout -q work");
    assert_eq!(gated(&repo).assert_exit(0).assert_says("No mutant is affected").outline(), [""; 0]);
}

#[test]
fn a_rename_other_line_endings_and_prose_bring_no_mutant_into_scope() {
    let repo = Repo::named("repo");
    repo.write_fares("fares");
    repo.write("fares/spare.py", FARE.replace("is_", "was_"));
    repo.branch_off();
    repo.shell("mv fares/spare.py fares/other.py");
    repo.write("fares/fare.py", format!("\u{feff}{}", FARE.replace('\n', "\r\n")));
    repo.write("fares/test_long.py", LONG_TEST.replace('\n', "\r\n"));
    repo.write("fares/README.md", "How to test it.");
    repo.write("fares/.tox/pad/tests/conftest.py", "import pytest\n");
    let run = gated(&repo);
    assert!(run.assert_exit(0).outline().is_empty() && !run.started_a_runner());

    repo.edit("fares/other.py", "age < 12", "age == 12");
    assert_eq!(gated(&repo).assert_exit(1).outline(), ["age != 12 NoCoverage new"]);
}

#[test]
fn a_project_that_the_change_cannot_affect_is_not_started() {
    let repo = Repo::named("repo");
    repo.write_fares("fares");
    repo.write_fares("broken");
    repo.write("broken/test_long.py", "assert False\n");
    repo.branch_off();
    repo.edit("fares/test_long.py", "is_long(0)", "is_long(9)");
    assert!(!gated(&repo).assert_exit(0).stderr.contains("broken"));
}

#[test]
fn a_weakened_or_deleted_test_fails_the_gate_through_the_mutants_that_it_reached() {
    let repo = Repo::fares();
    repo.judge(&[FEW]);
    repo.edit("fares/test_long.py", "is_long(10)", "is_long(50)");
    let weakened = ["kilometres > 10 Survived new", "kilometres < 10 Killed"];
    let run = gated(&repo);
    assert_eq!(run.assert_exit(1).outline(), weakened);
    assert!(!run.stderr.contains("widened"));
    let again = gated(&repo);
    assert!(again.assert_exit(1).outline() == weakened && !again.started_a_runner());

    repo.git("rm -qf fares/test_long.py");
    assert_eq!(
        gated(&repo).assert_exit(1).outline(),
        ["kilometres > 10 NoCoverage new", "kilometres < 10 NoCoverage new"]
    );
}

#[test]
fn with_no_earlier_trace_the_scope_is_widened_and_old_survivors_are_not_blamed() {
    let repo = Repo::fares();
    repo.edit("fares/test_long.py", "def test_long", "def skip_long");
    repo.write("fares/fare.py", format!("# Fares.\n{FARE}"));
    let run = gated(&repo);
    let old = ["age <= 12 Survived unchanged", "age >= 12 Killed"];
    let expected = [["kilometres > 10 NoCoverage new", "kilometres < 10 NoCoverage new"], old].concat();
    assert_eq!(run.assert_exit(1).assert_says("scope is widened").outline(), expected);
}

#[test]
fn settings_that_leave_a_test_out_count_as_a_change_of_tests() {
    let repo = Repo::fares();
    repo.write("fares/pytest.ini", "[pytest]\naddopts = --ignore=test_long.py\n");
    gated(&repo).assert_exit(1).assert_says("2 new survivors");
}

#[test]
fn a_test_is_missed_whatever_its_file_was_called_and_is_called_now() {
    let repo = Repo::fares();
    repo.git("mv fares/test_long.py fares/long.py");
    assert!(gated(&repo).assert_exit(1).outline().contains(&"kilometres < 10 NoCoverage new".to_owned()));

    repo.write("fares/pytest.ini", "[pytest]\npython_files = long.py test_*.py\n");
    repo.commit();
    repo.git("rm -q fares/long.py");
    repo.polymut(&["run", FEW, "--since=HEAD", GATE]).assert_exit(1).assert_says("2 new survivors");
}

#[test]
fn a_script_that_the_test_command_names_counts_as_a_test() {
    let package = [("package.json", r#"{"scripts": {"test": "sh bin/run.sh"}}"#), ("door.js", "a = b >= 9\n")];
    let by_package = (Repo::with_files(&package), "grep -q 'b >= 9' door.js");
    for (repo, check) in [(Repo::door_judged_by("sh bin/run.sh"), DOOR_CHECK), by_package] {
        repo.write("bin/run.sh", check);
        repo.write("bin/deploy.sh", "");
        repo.branch_off();
        repo.write("bin/deploy.sh", "true");
        gated(&repo).assert_exit(0).assert_says("No mutant is affected");
        repo.write("bin/run.sh", "grep -q 9 door.*");
        gated(&repo).assert_exit(1).assert_says("new survivors");
    }
}

#[test]
fn a_trace_of_older_code_does_not_say_what_a_test_reached() {
    let repo = Repo::fares();
    repo.git("checkout -q main");
    repo.write("fares/zone.py", "def is_far(zone):\n    return zone != 1\n");
    repo.judge(&[FEW]);
    repo.edit(
        "fares/fare.py",
        "    return kilometres",
        "    from zone import is_far\n\n    assert is_far(2)\n    return kilometres",
    );
    repo.commit();
    repo.git("checkout -q -B work");
    repo.git("rm -q fares/test_long.py");
    assert_eq!(gated(&repo).assert_exit(1).assert_says("scope is widened").mutant("zone == 1").change, "new");
}

#[test]
fn a_test_that_polymuts_own_settings_leave_out_is_missed() {
    let repo = Repo::named("repo");
    repo.write_fares("fares");
    repo.write("polymut.toml", "[[project]]\npath = \"fares\"\n");
    repo.branch_off();
    repo.write("polymut.toml", repo.read("polymut.toml") + "break = 10\n");
    assert!(!gated(&repo).assert_exit(0).started_a_runner());
    repo.write("polymut.toml", repo.read("polymut.toml") + "args = [\"--ignore=test_long.py\"]\n");
    gated(&repo).assert_exit(1).assert_says("2 new survivors");
}

/// A project whose boundary is tested only by the files in `agreed`, unless `fares/lenient` exists.
fn fares_with_agreed_cases() -> Repo {
    let repo = Repo::named("repo");
    repo.write_fares("fares");
    let test = "import glob, os

from fare import is_long


def test_long():
    assert not is_long(0)
    for case in [] if os.path.exists('lenient') else glob.glob('agreed/*') + ['../docs/edge.md']:
        assert is_long(int(open(case).read()))
";
    repo.write("fares/test_long.py", test);
    repo.write("fares/agreed/far", "50");
    repo.write("docs/edge.md", "10");
    repo.write("fares/NOTES.md", "");
    repo
}

fn observes(run: &Run) -> bool {
    run.stderr.contains("to see whether they read")
}

#[test]
fn a_file_that_tests_read_is_a_change_to_them_if_it_is_edited_added_or_deleted() {
    let repo = fares_with_agreed_cases();
    repo.write_fares("tolls");
    repo.branch_off();
    repo.write("docs/edge.md", "50");
    let run = gated(&repo);
    run.assert_exit(1).assert_says("1 new survivor.").assert_says("docs/edge.md counts as one to the tests of `fares`");
    assert!(run.mutants().iter().all(|mutant| mutant.file.starts_with("fares/")));

    repo.write("fares/agreed/near", "10");
    repo.commit();
    let gated_in_fares = || repo.polymut(&["run", "fares", "--operator=boundary", "--since=HEAD", GATE]);
    repo.shell("rm fares/agreed/near");
    gated_in_fares().assert_exit(1).assert_says("1 new survivor.");
    repo.git("checkout -q .");
    repo.write("fares/lenient", "for now");
    gated_in_fares().assert_exit(1).assert_says("1 new survivor.");
}

#[test]
fn a_file_that_no_old_test_reads_costs_a_baseline_at_most_and_none_with_a_stored_run() {
    let repo = fares_with_agreed_cases();
    repo.branch_off();
    repo.judge(&[FEW]);
    repo.write("fares/NOTES.md", "How to test it.");
    let run = gated(&repo);
    assert!(run.assert_exit(0).outline().is_empty() && !observes(&run) && !run.started_a_runner());

    repo.write("fares/test_new.py", "def test_new():\n    assert open('new.txt').read()\n");
    repo.write("fares/new.txt", "1");
    let [first, again] = [(); 2].map(|()| gated(&repo));
    assert!(first.assert_exit(0).outline().is_empty() && observes(&first) && !observes(again.assert_exit(0)));
}

#[test]
fn a_source_is_a_change_to_the_tests_only_if_it_loses_an_assertion() {
    let repo = Repo::named("repo");
    repo.write_fares("fares");
    repo.write("fares/rules.py", "def require(holds):\n    assert holds\n");
    repo.edit("fares/test_long.py", "assert is_long(10)", "__import__('rules').require(is_long(10))");
    repo.branch_off();
    repo.edit("fares/rules.py", "def require", "# Checks.\ndef require");
    assert!(!gated(&repo).assert_exit(0).started_a_runner());
    repo.edit("fares/rules.py", "assert holds", "pass");
    gated(&repo).assert_exit(1).assert_says("1 new survivor.");
}

#[test]
fn a_doctest_in_a_readme_is_a_test() {
    let repo = Repo::named("repo");
    repo.write("fare.py", FARE);
    repo.write("pytest.ini", "[pytest]\naddopts = --doctest-glob=README.md\n");
    repo.write("README.md", ">>> import fare\n>>> fare.is_long(10)\nTrue\n");
    repo.branch_off();
    repo.edit("README.md", "is_long(10)", "is_long(50)");
    gated(&repo).assert_exit(1).assert_says("1 new survivor.");
}

#[test]
fn a_stronger_test_fails_no_gate_beside_a_narrow_baseline_or_a_merge_base_that_fails() {
    let repo = Repo::fares();
    repo.judge(&[FEW, "fares/fare.py:2"]);
    repo.write("../base.json", repo.read(".polymut/report.json"));
    repo.edit("fares/test_child.py", "is_child(3)", "is_child(3) and not is_child(40)");
    repo.polymut(&["run", FEW, "--since=main", GATE, "--baseline=../base.json"]).assert_exit(0);

    repo.edit("fares/test_child.py", "not is_child(40)", "is_child(40)");
    repo.commit();
    repo.edit("fares/test_child.py", "is_child(40)", "not is_child(40)");
    let run = repo.polymut(&["run", FEW, "--since=HEAD", GATE, "--break=100"]);
    assert!(!run.assert_exit(4).assert_says("cannot be judged at the merge base").stderr.contains("Fix "));
}

#[test]
fn survivors_alone_do_not_take_new_code_through_the_gate() {
    let repo = Repo::fares();
    repo.edit("fares/fare.py", "age < 12", "12 > age");
    gated(&repo).assert_exit(1);
    repo.edit("fares/fare.py", "12 > age", "11 >= age");
    repo.polymut(&["run", "--survivors", GATE]).assert_exit(4).assert_says("leaves out 2 mutants");
}

#[test]
fn a_stronger_test_fails_no_gate_and_brings_in_what_it_now_reaches() {
    let repo = Repo::fares();
    repo.judge(&[FEW]);
    repo.edit("fares/test_long.py", "import is_long", "import is_child, is_long");
    repo.edit("fares/test_long.py", "is_long(0)", "is_long(0) and not is_child(40)");
    let run = repo.polymut(&["run", FEW, "--since=main", GATE, "--break=100"]);
    assert_eq!(run.assert_exit(0).outline()[2..], ["age <= 12 Survived unchanged", "age >= 12 Killed"]);
}

#[test]
fn a_test_inside_a_rust_source_is_followed_to_its_module() {
    let module = |name: &str| {
        format!(
            "pub fn {name}(n: u8) -> bool {{\n    n >= 5\n}}\n\n#[test]\nfn edge() {{\n    assert!({name}(5));\n}}\n"
        )
    };
    let repo = Repo::with_files(&[
        ("Cargo.toml", "[package]\nname = \"sizes\"\nedition = \"2021\"\n"),
        ("src/lib.rs", "pub mod tall;\npub mod wide;\n"),
        ("src/tall.rs", &module("is_tall")),
        ("src/wide.rs", &module("is_wide")),
    ]);
    repo.branch_off();
    repo.judge(&["--operator=boundary"]);
    repo.edit("src/wide.rs", "is_wide(5)", "is_wide(9)");
    let run = repo.polymut(&["run", "--operator=boundary", "--since=main", GATE]);
    assert_eq!(
        (run.assert_exit(1).outline(), &*run.mutants()[0].file),
        (vec!["n > 5 Survived new".into()], "src/wide.rs")
    );
}

#[test]
fn a_change_inside_a_submodule_is_followed() {
    let (inner, repo) = (Repo::fares(), Repo::with_files(&[("README.md", "")]));
    repo.git("init -q -b main");
    repo.git(&format!("submodule -q add {} inner", inner.root.display()));
    repo.commit();
    repo.edit("inner/fares/fare.py", "age < 12", "age == 3");
    assert_eq!(gated(&repo).assert_exit(0).outline(), ["age != 3 Killed"]);
}

#[test]
fn what_git_lacks_is_named_with_the_command_that_gets_it() {
    let (origin, clone) = (Repo::fares(), Repo::named("clone"));
    origin.write("note", "");
    origin.commit();
    gated(&Repo::named("plain")).assert_exit(2).assert_says("needs a git repository");
    clone.git(&format!("clone -q --depth 1 file://{} .", origin.root.display()));
    let remedy = "fetch --unshallow origin main:refs/heads/main";
    gated(&clone).assert_exit(2).assert_says(remedy);
    clone.git("fetch -q --depth 1 origin main:tip");
    clone.polymut(&["run", "--since=tip"]).assert_exit(2).assert_says("git fetch --unshallow");
    clone.git(remedy);
    gated(&clone).assert_exit(0);
    clone.polymut(&["run", "--since=--output=x"]).assert_exit(2).assert_says("cannot find the commit");
}
