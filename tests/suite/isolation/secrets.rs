//! No copy of an ignored file outlives a run, and no report shows a value from one or from the environment.

use super::{ALL_LEVELS, Scenario, assert_true_verdicts, at_levels};
use crate::support::samples::{DOOR_CHECK, DOOR_SURVIVOR, FEW};
use crate::support::{Repo, Run, wait_until};

const TOKEN: &str = "c0ffee5ec2e7a9b1";
const COPIES_THE_TOKEN: &str = "cat .env keys.json | tee copy $TMPDIR/copy | grep -q c0ffee";

fn add_token(it: &Scenario) {
    it.shell(&format!("echo TOKEN={TOKEN} | tee .env >keys.json; printf '.env\\nkeys.json\\n' >.gitignore"));
}

fn copies(it: &Scenario) -> String {
    it.shell(&format!("grep -rlsD skip {TOKEN} ../temporary ../home .polymut || true"))
}

#[test]
fn no_copy_of_an_ignored_file_is_left_after_a_run() {
    at_levels(ALL_LEVELS, |it| {
        add_token(it);
        let run = it.run_around(&format!("{COPIES_THE_TOKEN} && {DOOR_CHECK}"), |_| {});
        assert_true_verdicts(&run);
        assert_eq!(copies(it), "");
    });
}

#[test]
fn no_copy_is_left_after_sigkill() {
    at_levels(ALL_LEVELS, |it| {
        add_token(it);
        it.run_around(&format!("{COPIES_THE_TOKEN} && {DOOR_CHECK}"), |polymut| {
            assert_eq!(copies(it).is_empty(), it.level == "overlay");
            it.shell(&format!("kill -s KILL {polymut}"));
        });
        wait_until("the run's folder is gone", || it.shell("find ../temporary -name 'run-*' 2>&1 || true").is_empty());
        assert_eq!(copies(it), "");
    });
}

#[test]
fn the_next_run_of_any_repository_removes_what_a_power_cut_has_left() {
    let it = Scenario::new(Repo::door_judged_by(DOOR_CHECK), "copy");
    it.judge_door();
    it.shell(&format!(
        "cd ../temporary/polymut-* && mkdir other && echo $PWD >other/owner &&
         for pool in *; do mkdir $pool/run-1; echo {TOKEN} >$pool/run-1/.env; done"
    ));
    it.judge_door();
    assert_eq!(copies(&it), "");
}

fn judge_with_secrets(tests: &str) -> Run {
    let repo = Repo::door();
    repo.write("test_door.py", format!("import os, pytest\nfrom door import is_late\n\n\n{tests}\n"));
    repo.write(".gitignore", "local\n");
    repo.write("local/settings.ini", format!("[door]\r\nPIN = 4711\r\ntoken: '{TOKEN}'\r\n"));
    let mut command = repo.command(&["run", FEW, "--timings"]);
    command.env("DOOR_CODE", "31337").env("DOOR_KEY", "swordfish-77");
    let run = repo.run(command);
    let said =
        [run.stdout.clone(), run.stderr.clone(), repo.read(".polymut/report.json"), repo.read(".polymut/report.html")];
    // Times have many digits.
    let secret = regex::Regex::new(&format!(r"[^\w.](4711|3133[78])\b|swordfish|{TOKEN}")).unwrap();
    said.iter().for_each(|text| assert!(!secret.is_match(text), "{:?}\n{}", secret.find(text), run.stderr));
    run
}

#[test]
fn a_comparison_shows_only_the_numbers_that_are_written_in_its_tests() {
    let advice = |argument: &str| {
        judge_with_secrets(&format!("def test_late():\n    is_late(12)\n    is_late({argument})"))
            .mutant(DOOR_SURVIVOR)
            .advice
    };
    assert!(advice("23").contains("(hour was 12 to 23)"));
    for argument in [
        "int(os.environ['DOOR_CODE'])",
        "int(os.environ['DOOR_CODE']) + 1",
        "int(open('local/settings.ini').read().split()[3])",
    ] {
        assert!(advice(argument).contains("never with hour == 21. Add"));
    }
}

#[test]
fn secrets_are_masked_in_the_names_of_tests() {
    let values = "[os.environ['DOOR_KEY'], open('local/settings.ini').read().split(\"'\")[1]]";
    let run = judge_with_secrets(&format!(
        "@pytest.mark.parametrize('key', {values})\ndef test_late(key):\n    assert is_late(23)"
    ));
    assert!(run.assert_exit(0).report.to_string().contains("test_late[***]"));
}

#[test]
fn secrets_are_masked_in_the_output_of_a_failing_baseline() {
    let run = judge_with_secrets(
        "def test_late():\n    pytest.fail(os.environ['DOOR_KEY'] + open('local/settings.ini').read())",
    );
    run.assert_exit(3).assert_says("PIN = ***");
}

#[test]
fn a_file_that_only_the_main_checkout_excludes_is_ignored_in_a_worktree_too() {
    let repo = Repo::door_judged_by("cat .env; false");
    repo.shell(&format!(
        "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm first &&
         echo .env >.git/info/exclude && git worktree add -q ../other && echo TOKEN={TOKEN} >../other/.env"
    ));
    let mut command = repo.command(&["run", FEW]);
    command.current_dir(repo.outside("other"));
    repo.run(command).assert_exit(3).assert_says("***");
}

#[test]
fn the_name_of_a_test_file_is_no_secret_though_an_ignored_file_lists_it() {
    let repo = Repo::door();
    repo.write(".gitignore", "*.egg-info\n");
    repo.write("door.egg-info/SOURCES.txt", "door.py\ntest_door.py\n");
    assert!(repo.judge(&[FEW]).report.to_string().contains("test_door.py::test_hours"));
}
