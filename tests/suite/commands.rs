//! The commands around `run`.

use serde_json::{Value, json};

use crate::support::Repo;
use crate::support::samples::{DOOR, DOOR_CHECK, DOOR_SURVIVOR, FEW};

fn listed(repo: &Repo, arguments: &[&str]) -> Vec<Value> {
    serde_json::from_str(&repo.polymut(&[&["list", "--json"], arguments].concat()).assert_exit(0).stdout).unwrap()
}

#[test]
fn list_gives_the_mutants_of_a_range_of_lines_and_writes_nothing() {
    let repo = Repo::door();
    let [mutant] = &listed(&repo, &["door.py:5-6", "--operator=boundary"])[..] else { panic!("one mutant") };
    assert_eq!((&mutant["file"], &mutant["replacement"]), (&json!("door.py"), &json!(DOOR_SURVIVOR)));
    assert_eq!(mutant["mutatorName"], "boundary");
    assert_eq!(mutant["location"], json!({"start": {"line": 6, "column": 12}, "end": {"line": 6, "column": 21}}));
    assert!(listed(&repo, &["--language=rust"]).is_empty());
    assert!(!repo.root.join(".polymut").exists());
}

#[test]
fn skipped_mutants_are_counted_listed_and_can_be_switched_on() {
    let repo = Repo::door();
    let skipped = "import logging\n\n\n# polymut: skip drawn by hand\ndef a():\n    return 1\n\n\ndef b(n):\n    logging.info(n > 1)\n";
    repo.write("more.py", skipped);
    assert!(listed(&repo, &["more.py"]).is_empty());
    repo.polymut(&["list", "--skipped"]).assert_says("[skipped: drawn by hand]").assert_says("[arid: logging]");
    assert_eq!(listed(&repo, &["more.py", "--arid", "--operator=boundary,literal"]).len(), 2);
}

#[test]
fn bad_arguments_exit_2_and_say_what_is_right() {
    let repo = Repo::door();
    for (arguments, message) in [
        (&["run", "dor.py"][..], "`dor.py` does not exist"),
        (&["run", "door.py:9-2"], "door.py:10-40"),
        (&["run", ".."], "outside the root"),
        (&["run", "--language=pyton"], "Did you mean `python`?"),
        (&["run", "--operator=bondary"], "boundary"),
        (&["run", "--jobs=0"], "--jobs"),
        (&["run", "--sample=0"], "such as 200"),
        (&["run", "--out=door.py/out"], "Give another folder with --out"),
        (&["show", "ffffff"], "`polymut list` shows the ids"),
        (&["report"], "`polymut run` writes one"),
    ] {
        repo.polymut(arguments).assert_exit(2).assert_says(message);
    }
}

#[test]
fn a_survivor_reads_like_a_diagnostic_and_show_and_report_tell_the_rest() {
    let repo = Repo::door();
    let run = repo.judge(&[FEW]);
    let id = run.mutant(DOOR_SURVIVOR).id;
    let finding = format!(
        "survived {id}  door.py:6  in is_late
  - return hour > 21
  + return hour >= 21
  never infected: 1 test runs this, never with hour == 21 (hour was 12 to 23). Add the boundary case.\n"
    );
    assert!(run.stdout.starts_with(&finding) && run.stdout.contains("75.0%"), "{}", run.stdout);
    assert!(!run.stderr.contains('\u{1b}'));

    repo.polymut(&["show", &id[..8]]).assert_exit(0).assert_says(&finding).assert_says("test_door.py::test_hours");
    repo.polymut(&["report"]).assert_exit(0).assert_says(&finding);
    assert_eq!(repo.polymut(&["report", "--format=json"]).stdout, repo.read(".polymut/report.json"));
}

#[test]
fn a_patch_applies_to_a_file_that_has_changed_since_the_run() {
    let repo = Repo::door_judged_by(DOOR_CHECK);
    let id = repo.judge(&[FEW]).mutant(DOOR_SURVIVOR).id;
    let moved = format!("# moved\r\n{}", DOOR.trim_end().replace('\n', "\r\n"));
    repo.write("door.py", &moved);
    std::fs::write(repo.outside("patch"), repo.polymut(&["show", &id, "--patch"]).stdout).unwrap();
    repo.shell("git apply ../patch");
    assert_eq!(repo.read("door.py"), moved.replace("hour > 21", DOOR_SURVIVOR));
}

#[test]
fn doctor_names_the_runner_or_what_is_missing() {
    let repo = Repo::door();
    repo.polymut(&["doctor"]).assert_exit(0).assert_says("runner: pytest").assert_says("engine: fast");
    repo.shell("python3 -m venv --without-pip .venv");
    repo.polymut(&["doctor"]).assert_exit(3).assert_says("not ready").assert_says("install pytest");
    Repo::named("empty").polymut(&["doctor"]).assert_exit(3).assert_says("No project was found");
}

#[test]
fn init_writes_a_file_whose_every_suggestion_is_valid_and_never_overwrites_it() {
    let repo = Repo::door();
    assert!(repo.command(&["init"]).output().unwrap().status.success());
    let written = repo.read("polymut.toml");
    repo.polymut(&["init"]).assert_exit(2).assert_says("is there already");

    let setting = regex::Regex::new(r"(?m)^# (\[|\w+ = )").unwrap();
    repo.write("polymut.toml", &*setting.replace_all(&written, "$1"));
    assert!(repo.read("polymut.toml").contains("\n[[project]]\npath = \".\"\n"));
    repo.polymut(&["list"]).assert_exit(0);
}

#[test]
fn the_results_folder_ignores_itself_and_clean_removes_it_with_the_caches() {
    let repo = Repo::door_judged_by(DOOR_CHECK);
    repo.shell("git init -q && git add .");
    repo.judge(&[FEW]);
    assert_eq!(repo.shell("git ls-files --others --exclude-standard"), "");
    assert_ne!(repo.shell("find ../temporary -type f"), "");
    repo.polymut(&["clean"]).assert_exit(0);
    assert_eq!(repo.shell("find ../temporary -type f"), "");
    assert!(!repo.root.join(".polymut").exists());
}

#[test]
fn completions_know_the_flags() {
    Repo::named("empty").polymut(&["completions", "bash"]).assert_exit(0).assert_says("--no-cache");
}

#[test]
fn timings_account_for_every_trial_and_name_the_slowest_test() {
    let run = Repo::door().judge(&[FEW, "--timings"]);
    run.assert_says("baseline").assert_says("fast trials, killed").assert_says("3 mutants, ");
    run.assert_says("slowest tests").assert_says("test_door.py::test_hours");
    assert!(run.report["polymut"]["projects"][0]["timings"]["phases"]["baseline"].as_f64().unwrap() > 0.0);
}
