//! The results database: a stopped run goes on, and no fault of the database spoils a run.

use std::process::Command;

use crate::support::{Repo, wait_until};

use crate::support::samples::{DOOR, DOOR_CHECK, DOOR_SURVIVOR, FEW};

const DATABASE: &str = ".polymut/results.db";

fn stopped() -> Repo {
    let repo = Repo::door_with_a_gate();
    repo.hold().stop("TERM");
    repo
}

#[test]
fn the_same_command_goes_on_where_the_run_stopped() {
    let repo = stopped();
    let resumed = repo.judge(&[FEW]);
    assert_eq!(resumed.reused(), 2);
    resumed.assert_agrees_with(&repo.judge(&[FEW, "--no-cache"]));
}

#[test]
fn verdicts_outlast_a_kill_of_polymut() {
    let repo = Repo::door_with_a_gate();
    let run = repo.hold();
    let log = repo.root.join(format!("{DATABASE}-wal"));
    wait_until("a verdict is stored", || String::from_utf8_lossy(&std::fs::read(&log).unwrap()).contains("\"Killed\""));
    run.stop("KILL");
    assert!(repo.judge(&[FEW]).reused() > 0);
}

#[test]
fn no_verdict_is_reused_after_any_file_has_changed() {
    for (file, text) in [("door.py", format!("{DOOR}# more\n")), ("data/hours.txt", "9".to_owned())] {
        let repo = stopped();
        repo.write(file, text);
        assert_eq!(repo.judge(&[FEW]).assert_says(&format!("since {file} has changed")).reused(), 0);
    }
}

#[test]
fn no_verdict_is_reused_by_another_engine_or_against_the_users_wish() {
    for flag in ["--engine=plain", "--no-cache"] {
        assert_eq!(stopped().judge(&[FEW, flag]).reused(), 0);
    }
}

#[test]
fn an_edit_during_a_run_is_no_part_of_it() {
    let repo = Repo::door_with_a_gate();
    repo.write("other.py", "limit = 1 > 0\n");
    let run = repo.hold();
    repo.write("door.py", "half written");
    assert_eq!(run.release(), Some(0));
    assert_eq!(repo.polymut(&["report"]).mutant("1 <= 0").status, "Survived");
}

#[test]
fn a_damaged_database_is_set_aside() {
    let repo = stopped();
    let mut bytes = std::fs::read(repo.root.join(DATABASE)).unwrap();
    bytes[4096..].fill(0xa5);
    for damaged in [bytes, b"no database".repeat(100)] {
        repo.write(DATABASE, &damaged);
        assert_eq!(repo.judge(&[FEW]).assert_says("results.db is damaged").reused(), 0);
        assert_eq!(std::fs::read(repo.root.join(format!("{DATABASE}.damaged"))).unwrap(), damaged);
    }
}

#[test]
fn a_newer_database_or_report_is_refused_and_left_as_it_is() {
    let repo = stopped();
    rusqlite::Connection::open(repo.root.join(DATABASE)).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let before = std::fs::read(repo.root.join(DATABASE)).unwrap();
    repo.polymut(&["run"]).assert_exit(2).assert_says("from a newer polymut");
    assert_eq!(std::fs::read(repo.root.join(DATABASE)).unwrap(), before);

    repo.write(".polymut/report.json", r#"{"polymut": {"formatVersion": 99}}"#);
    repo.polymut(&["report"]).assert_exit(2).assert_says("Upgrade polymut");
}

/// A limit on the size of files makes writes fail as a full disk does, and needs no disk of its own.
#[test]
fn a_report_that_does_not_fit_leaves_the_old_one_whole_and_loses_no_verdict() {
    let repo = Repo::door_judged_by(DOOR_CHECK);
    repo.judge(&[FEW]);
    let old = repo.read(".polymut/report.json");
    // Each of these takes six bytes in the report.
    repo.write("door.py", format!("{DOOR}# {}\n", "\u{1}".repeat(200_000)));
    let mut cramped = Command::new("sh");
    cramped.args(["-c", "trap '' XFSZ; ulimit -f 1000; exec \"$0\" run $1", env!("CARGO_BIN_EXE_polymut"), FEW]);
    cramped.current_dir(&repo.root);
    for (name, value) in repo.command(&[]).get_envs() {
        match value {
            Some(value) => cramped.env(name, value),
            None => cramped.env_remove(name),
        };
    }
    repo.run(cramped).assert_exit(2).assert_says("cannot write").assert_says("the same command");
    assert_eq!(repo.read(".polymut/report.json"), old);

    let run = repo.judge(&[FEW]);
    assert_eq!((run.reused(), run.mutant(DOOR_SURVIVOR).status.as_str()), (4, "Survived"));
}
