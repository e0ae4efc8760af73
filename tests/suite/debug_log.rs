//! `-v` and `debug.log`.

use std::fs;

use crate::support::samples::{DOOR, DOOR_CHECK, DOOR_SURVIVOR, FEW};
use crate::support::{Repo, wait_until};

const LOG: &str = ".polymut/debug.log";
const NOTES: &str = "The user's own log.\n";

fn door() -> Repo {
    Repo::door_judged_by(DOOR_CHECK)
}

/// Asserts that one line of the log holds all of these parts.
#[track_caller]
fn assert_line(log: &str, parts: &[&str]) {
    assert!(log.lines().any(|line| parts.iter().all(|part| line.contains(part))), "no line with {parts:?} in:\n{log}");
}

#[test]
fn the_log_has_each_route_verdict_and_cache_decision_of_the_last_run() {
    let repo = Repo::door();
    let run = repo.judge(&[FEW]);
    let (log, survivor) = (repo.read(LOG), run.mutant(DOOR_SURVIVOR).id);
    assert_line(&log, &["computed the cache key", "is_new=true"]);
    assert_line(&log, &["routed to the fast engine", &survivor]);
    assert_line(&log, &["verdict", &survivor, "status=Survived"]);
    assert_line(&log, &["verdict", "status=Killed", "killed_by=test_door.py::test_hours"]);
    assert!(log.ends_with("polymut finished exit_code=0\n") && !run.stderr.contains("cache key"));

    repo.judge(&[FEW]);
    assert_line(&repo.read(LOG), &["reused=4 to_run=0"]);
    assert!(!repo.read(LOG).contains(&survivor));

    repo.write("door.py", format!("{DOOR}# more\n"));
    repo.judge(&[FEW]);
    assert_line(&repo.read(LOG), &["a cache input has changed", "input=door.py"]);
}

#[test]
fn verbose_prints_the_log_to_stderr_and_leaves_stdout_alone() {
    let repo = door();
    let run = repo.polymut(&["-v", "run", FEW, "--jobs=1", "--report=json"]);
    serde_json::from_str::<serde_json::Value>(&run.assert_exit(0).stdout).unwrap();
    assert_line(&run.stderr, &["falls back to the plain engine", "a command of its own"]);
    assert_line(&run.stderr, &["[worker 1] command ", " starts in /", DOOR_CHECK]);
    assert_line(&run.stderr, &["[worker 1] command ", " ended after ", "exit status: 1"]);
    repo.read(LOG).lines().skip(1).for_each(|line| assert_line(&run.stderr, &[line]));

    for command in ["list", "doctor", "brief", "report"] {
        let quiet = repo.polymut(&[command]);
        for arguments in [["-v", command], [command, "--verbose"]] {
            let verbose = repo.polymut(&arguments);
            assert_eq!(verbose.assert_exit(0).assert_says("polymut finished exit_code=0").stdout, quiet.stdout);
        }
        assert!(!quiet.stderr.contains("polymut started"));
    }
    assert_line(&repo.read(LOG), &["polymut started", "-v run"]);
}

#[test]
fn the_log_is_complete_after_an_error_or_a_signal() {
    let repo = Repo::door_with_a_gate();
    repo.polymut(&["run", "missing.py"]).assert_exit(2);
    assert_line(&repo.read(LOG), &["the command failed", "`missing.py` does not exist"]);
    assert!(repo.read(LOG).ends_with("exit_code=2\n"));

    repo.hold().stop("TERM");
    let log = repo.read(LOG);
    assert_line(&log, &["stopping on a signal", "signal=15"]);
    assert_eq!((log.matches("] verdict ").count(), log.ends_with("exit_code=143\n")), (2, true), "{log}");
}

#[test]
fn the_log_can_be_read_during_a_run_and_a_refused_second_run_leaves_it_alone() {
    let repo = Repo::door_with_a_gate();
    let first = repo.hold();
    wait_until("two verdicts are in the log", || repo.read(LOG).matches("] verdict ").count() == 2);
    repo.polymut(&["run", FEW, "--shard=2/2"]).assert_exit(2);
    assert_eq!(first.release(), Some(0));
    let log = repo.read(LOG);
    assert_eq!((log.matches("] verdict ").count(), log.matches("polymut started").count()), (4, 1), "{log}");
    assert!(!log.contains("--shard") && !log.contains('\0'), "{log}");
}

#[test]
fn secrets_are_masked_before_and_after_the_snapshot_is_taken() {
    let (in_variable, in_file) = (r#"sword"fish\77"#, "c0ffee5ec2e7a9b1");
    let repo = Repo::door_judged_by(r#"printf '%s\n' "$DOOR_KEY"; cat .env; false"#);
    repo.write(".gitignore", ".env\n");
    repo.write(".env", format!("TOKEN={in_file}\n"));
    // The arguments are logged first of all, and the output of the failing baseline much later.
    let (reports, since) = (format!("--report=json=../{in_file}.json"), format!("--since={in_variable}"));
    for (arguments, code) in [(["run", &reports], 3), (["run", &since], 2)] {
        for verbose in [&[][..], &["-v"]] {
            let mut command = repo.command(&[&arguments[..], verbose].concat());
            command.env("DOOR_KEY", in_variable);
            let run = repo.run(command);
            // The error itself repeats what the user has typed.
            let logged = run.assert_exit(code).stderr.lines().filter(|line| !line.starts_with("error:"));
            let text = logged.fold(repo.read(LOG), |text, line| text + line + "\n");
            assert_line(&text, &["polymut started", "***"]);
            assert!(!text.contains("fish") && !text.contains(in_file), "{text}");
        }
    }
}

#[test]
fn no_run_s_log_is_in_a_sandbox_or_a_cache_key_but_a_user_s_is() {
    let repo =
        Repo::door_judged_by(&format!("! ls one/debug.log && ! ls two/debug.log && ls debug.log && {DOOR_CHECK}"));
    repo.write("debug.log", NOTES);
    let run = |out: &str| {
        let output = repo.command(&["run", FEW, "--out", out]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        repo.read(&format!("{out}/debug.log"))
    };
    run("one");
    run("two");
    assert_line(&run("one"), &["reused=4"]);
    repo.write("debug.log", "edited");
    assert_line(&run("one"), &["a cache input has changed", "input=debug.log"]);
}

#[test]
fn a_foreign_file_or_a_link_under_the_log_s_name_is_refused() {
    for folder in [".polymut", "out"] {
        for set_up in
            ["cp ../notes debug.log", "ln -s ../notes debug.log", "ln -s ../missing debug.log", "mkdir debug.log"]
        {
            let repo = door();
            repo.write("notes", NOTES);
            repo.shell(&format!("mkdir {folder} && cd {folder} && {set_up}"));
            let before = fs::read(repo.root.join(folder).join("debug.log")).ok();
            for command in ["run", "tests"] {
                repo.polymut(&[command, "--out", folder]).assert_exit(2).assert_says("debug.log exists and is not");
            }
            assert_eq!(fs::read(repo.root.join(folder).join("debug.log")).ok(), before);
        }
    }
}

#[test]
fn clean_removes_the_log() {
    let repo = door();
    repo.judge(&[FEW]);
    assert!(repo.root.join(LOG).exists());
    repo.polymut(&["clean", "-v"]).assert_exit(0);
    assert!(!repo.root.join(LOG).exists());
}
