//! A verdict is reused only while all of its inputs are unchanged.

use crate::support::history::CHILD_TEST;
use crate::support::samples::{DOOR_CHECK, FEW};
use crate::support::{Repo, Run};

/// Each file ends in a number that the test adds up. It kills the boundary mutant only where the sum is even.
const TERMS: [(&str, &str); 7] = [
    ("app/door.py", "def is_open(hour):\n    return hour >= 9\n\n\nSHIFT = "),
    ("app/tests/helper.py", "SHIFT = "),
    ("app/tests/test_door.py", TEST),
    ("shared/shift.txt", ""),
    ("library/clock.py", "SHIFT = "),
    ("../packages/calendars.py", "SHIFT = "),
    ("app/pytest.ini", "[pytest]\npythonpath = ../library tests\nmarkers = "),
];
const TEST: &str = "import os

import calendars, clock, door, helper


def test_open(pytestconfig):
    shifts = [calendars.SHIFT, clock.SHIFT, door.SHIFT, helper.SHIFT, SHIFT, os.environ['DOOR_SHIFT']]
    shifts += [open('../shared/shift.txt').read(), pytestconfig.getini('markers')[0]]
    assert door.is_open(9 + sum(map(int, shifts)) % 2)


SHIFT = ";

#[test]
fn after_each_of_a_series_of_edits_the_cache_detects_what_a_cold_run_does() {
    let repo = Repo::named("repo");
    let set =
        |term: usize, value: usize| TERMS.get(term).map(|(file, start)| repo.write(file, format!("{start}{value}\n")));
    let run = |values: &[usize], flags: &[&str]| {
        let mut command = repo.command(&[&["run", "app", "--operator=boundary"], flags].concat());
        command.env("PYTHONPATH", repo.outside("packages")).env("DOOR_SHIFT", values[TERMS.len()].to_string());
        let run = repo.run(command);
        run.assert_exit(0);
        run
    };
    let mut values = [0; TERMS.len() + 1];
    (0..TERMS.len()).for_each(|term| _ = set(term, 0));
    let mut last = run(&values, &[]).outline();
    let mut order = Vec::from_iter(0..values.len());
    fastrand::Rng::with_seed(5).shuffle(&mut order);
    for term in order {
        values[term] += 1;
        set(term, values[term]);
        let cached = run(&values, &[]).outline();
        assert_eq!(cached, run(&values, &["--no-cache"]).outline(), "after term {term}");
        assert_ne!(std::mem::replace(&mut last, cached), last, "term {term} must change the verdict");
    }
    assert_eq!(run(&values, &[]).reused(), 1);
}

#[test]
fn with_nothing_changed_but_gates_reports_and_commits_no_test_runs_and_the_survivors_are_shown() {
    let repo = Repo::fares();
    let first = repo.judge(&[FEW]);
    repo.write("polymut.toml", "break = 10\n");
    repo.write("last.json", repo.read(".polymut/report.json"));
    repo.commit();
    let second = repo.judge(&[FEW]);
    assert!(!second.assert_says("+ return age <= 12").started_a_runner());
    assert_eq!((second.reused(), second.outline()), (4, first.outline()));
}

#[test]
fn a_project_depends_on_a_folder_beside_it_only_if_it_reads_there() {
    let repo = Repo::fares();
    repo.write("fares/test_child.py", format!("{CHILD_TEST}open('../' + 'bew'[::-1] + '/pages/a.txt')\n"));
    repo.write("web/pages/a.txt", "");
    let reused_after = |file: &str| {
        repo.write(file, "");
        repo.judge(&["fares", FEW]).reused()
    };
    // A mutant may read another file of that folder, or load other code from there.
    let files = ["tools/a.py", "tools/b.py", "web/a.ts", "web/pages/b.txt", "web/b.py"];
    assert_eq!(files.map(reused_after), [0, 4, 4, 0, 0]);
}

#[test]
fn a_variable_counts_under_any_name_and_a_short_secret_cannot_be_checked_elsewhere() {
    let [here, there] = ["here", "there"].map(|_| {
        let repo = Repo::door_judged_by(&format!("printenv DOOR_$(echo PIN); grep -c = .env; {DOOR_CHECK}"));
        repo.write(".gitignore", ".env\n");
        repo
    });
    let run = |repo: &Repo, pin: &str, job: &str| {
        let mut command = repo.command(&["run", FEW]);
        // The tests read the whole environment, in which an inherited variable may look like a secret too.
        let own = Vec::from_iter(command.get_envs().map(|(name, _)| name.to_owned()));
        for (name, _) in std::env::vars_os().filter(|(name, _)| name != "PATH" && !own.contains(name)) {
            command.env_remove(name);
        }
        command.env("DOOR_PIN", pin).env("GITHUB_RUN_ID", job);
        repo.run(command)
    };
    let move_results = || there.shell(&format!("cp -r '{}/.polymut' .", here.root.display()));
    run(&here, "1", "1").assert_exit(0);
    move_results();
    assert_eq!(run(&there, "1", "2").reused(), 4);

    run(&here, "917364", "1").assert_says("since the variable DOOR_PIN has changed");
    assert_eq!(run(&here, "917364", "2").reused(), 4);
    let stored = String::from_utf8_lossy(&std::fs::read(here.root.join(".polymut/results.db")).unwrap()).into_owned();
    assert!(!stored.contains("917364") && !stored.contains(&blake3::hash(b"917364").to_hex()[..32]));
    move_results();
    assert_eq!(run(&there, "917364", "1").reused(), 0);

    [&here, &there].iter().for_each(|repo| repo.write(".env", "DOOR_PIN=917364\n"));
    run(&here, "1", "1").assert_exit(0);
    move_results();
    run(&there, "1", "1").assert_says("since .env has changed");
}

#[test]
fn the_results_can_be_restored_under_another_path_with_packages_installed_anew() {
    let [first, second] = ["here", "over there"].map(|name| {
        let repo = Repo::named(name);
        repo.write_fares("fares");
        repo.write("node_modules/pad/index.js", format!("// built in {}/node_modules\n", repo.root.display()));
        repo.write(".venv/pyvenv.cfg", format!("command = python -m venv {}/.venv\n", repo.root.display()));
        repo.write(".venv/lib/fares.dist-info/RECORD", name);
        repo
    });
    first.judge(&[FEW]);
    second.shell(&format!("cp -r '{}/.polymut' .", first.root.display()));
    assert_eq!(second.judge(&[FEW]).reused(), 4);
    second.write(".venv/lib/pad.py", "");
    assert_eq!(second.judge(&[FEW]).assert_says("since .venv has changed").reused(), 0);
}

#[test]
fn another_toolchain_reuses_nothing() {
    let repo = Repo::with_files(&[("package.json", "{}"), ("door.js", "export const isOpen = (hour) => hour >= 9;\n")]);
    let with_node = |version: &str| {
        repo.write("../bin/node", format!("#!/bin/sh\necho {version}\n"));
        repo.shell("chmod +x ../bin/node");
        let mut command = repo.command(&["run", FEW]);
        command.env("PATH", format!("{}:/usr/bin:/bin", repo.outside("bin").display()));
        repo.run(command)
    };
    repo.configure_command("grep -q 'hour >= 9' door.js");
    assert_eq!(["v20", "v20", "v22"].map(|version| with_node(version).assert_exit(0).reused()), [0, 2, 0]);
}

#[test]
fn survivors_are_judged_again_and_the_last_runs_scope_and_other_verdicts_stay() {
    let repo = Repo::fares();
    repo.polymut(&["run", "--survivors"]).assert_exit(2).assert_says("there is no report");
    repo.judge(&[FEW]);
    let fresh = |run: &Run| Vec::from_iter(run.mutants().into_iter().filter(|it| !it.reused).map(|it| it.replacement));
    repo.edit("fares/test_child.py", "is_child(3)", "is_child(3) and not is_child(12)");
    let run = repo.judge(&["--survivors"]);
    assert_eq!((fresh(&run), run.mutants().len()), (vec!["age <= 12".to_owned()], 4));
    assert_eq!(run.report["polymut"]["projects"][0]["score"], 100.0);

    repo.edit("fares/fare.py", "    return kilometres", "    kilometres += 1\n    return kilometres");
    assert_eq!(fresh(&repo.judge(&["--survivors"])), ["kilometres > 10", "kilometres < 10"]);
}

#[test]
fn a_database_of_the_first_format_is_upgraded() {
    let repo = Repo::door_judged_by(DOOR_CHECK);
    repo.write(".polymut/results.db", "");
    let first_format = "CREATE TABLE basis (name TEXT PRIMARY KEY, digest TEXT NOT NULL) WITHOUT ROWID;
        CREATE TABLE verdicts (mutant TEXT PRIMARY KEY, verdict TEXT NOT NULL);
        CREATE TABLE flaky_tests (project TEXT, language TEXT, test TEXT, PRIMARY KEY (project, language, test));
        INSERT INTO verdicts VALUES ('0123456789ab', '{}'); PRAGMA user_version = 1";
    rusqlite::Connection::open(repo.root.join(".polymut/results.db")).unwrap().execute_batch(first_format).unwrap();
    assert!(!repo.judge(&[FEW]).stderr.contains("results.db"));
    assert_eq!(repo.judge(&[FEW]).reused(), 4);
}

#[test]
fn a_database_of_the_third_format_keeps_all_that_it_holds() {
    let repo = Repo::door_judged_by(DOOR_CHECK);
    repo.write(".polymut/results.db", include_bytes!("../../fixtures/databases/format-3.db"));
    let rows_of_the_first_key = || {
        let database = rusqlite::Connection::open(repo.root.join(".polymut/results.db")).unwrap();
        ["grounds", "verdicts", "traces", "coverage"].map(|table| {
            let query = format!("SELECT count(*) FROM {table} WHERE basis = 1");
            database.query_row(&query, [], |row| row.get::<_, u32>(0)).unwrap()
        })
    };
    let before = rows_of_the_first_key();
    assert!(!repo.judge(&[FEW]).assert_says("reusing no verdict").stderr.contains("results.db"));
    assert_eq!((rows_of_the_first_key(), before.contains(&0)), (before, false));
    assert_eq!(repo.judge(&[FEW]).reused(), 4);
}
