//! Tests that fail by chance, or by another worker's doing, kill nothing.

use crate::support::Repo;
use crate::support::samples::{DOOR_CHECK, DOOR_SURVIVOR, DOOR_TEST, FEW};

/// Beside the steady test, one that reaches the survivor and fails in the runs whose number meets `fails`.
fn flaky_repo(fails: &str) -> Repo {
    let repo = Repo::door();
    let counter = repo.shared("counter");
    let flaky = format!(
        "{DOOR_TEST}

def test_by_chance():
    with open({counter:?}, 'a') as counter:
        run = counter.tell()
        counter.write('.')
    assert is_late(23) and not ({fails})
"
    );
    repo.write("test_door.py", flaky);
    repo
}

fn assert_harmless(fails: &str, engine: &str) {
    let run = flaky_repo(fails).judge(&[FEW, "--jobs=1", engine]);
    assert_eq!(run.mutant(DOOR_SURVIVOR).status, "Survived", "{}", run.stderr);
    assert_eq!(run.mutant("hour > 9").status, "Killed");
    assert_eq!(run.report["polymut"]["projects"][0]["flakyTests"], serde_json::json!(["test_door.py::test_by_chance"]));
}

#[test]
fn a_test_that_fails_every_other_time_is_named_and_kills_nothing() {
    for engine in ["--engine=fast", "--engine=plain"] {
        assert_harmless("run % 2 == 0", engine);
        assert_harmless("run % 2 == 1", engine);
    }
}

#[test]
fn a_test_that_first_fails_in_a_trial_loses_its_kill() {
    let repo = Repo::door_judged_by("");
    let failed = repo.shared("failed");
    let failed = failed.display();
    repo.configure_command(&format!(
        "if grep -q '{DOOR_SURVIVOR}' door.py && mkdir {failed}; then exit 1; fi; {DOOR_CHECK}"
    ));
    let run = repo.judge(&[FEW, "--jobs=1"]);
    run.assert_says("is flaky");
    assert_eq!((run.mutant(DOOR_SURVIVOR).status, run.mutant("hour > 9").status), ("Survived".into(), "Killed".into()));
}

/// Forty mutants that all survive, unless two runs of the test meet at a folder that they share.
fn clashing_repo() -> Repo {
    let repo = Repo::door();
    let taken = repo.shared("taken");
    let limits: String = (0..40).map(|limit| format!("hour > {limit}.5, ")).collect();
    repo.write("door.py", format!("def marks(hour):\n    return [{limits}]\n"));
    let test = format!(
        "import os, time
from door import marks


def test_alone():
    os.mkdir({taken:?})
    time.sleep(0.1)
    os.rmdir({taken:?})
    assert marks(int(os.environ['POLYMUT_WORKER']) + 0.5)
"
    );
    repo.write("test_door.py", test);
    repo
}

#[test]
fn tests_that_clash_in_parallel_give_no_kill() {
    let run = clashing_repo().judge(&["--operator=comparison", "--jobs=2"]);
    assert!(run.mutants().iter().all(|mutant| mutant.status == "Survived"), "{}", run.stdout);
    run.assert_says("clash when two workers run them");
}

#[test]
fn a_serial_project_has_one_worker() {
    let repo = Repo::door_judged_by("");
    let workers = repo.shared("workers");
    repo.configure_command(&format!("echo $POLYMUT_WORKER >>{}; sleep 0.2; {DOOR_CHECK}", workers.display()));
    repo.write("polymut.toml", repo.read("polymut.toml") + "serial = true\n");
    repo.judge(&["--jobs=4"]);
    assert_eq!(repo.shell("sort -u ../shared/workers").lines().count(), 1);
}
