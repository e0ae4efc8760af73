//! Writes to absolute paths: those of the unmutated tests succeed, and a mutant's change nothing of the user's.

use std::io::Write;
use std::os::unix::net::UnixListener;

use super::{ALL_LEVELS, KERNEL_LEVELS, Scenario, assert_true_verdicts, at_levels};
use crate::support::Repo;
use crate::support::samples::{DOOR_CHECK, DOOR_SURVIVOR, DOOR_TEST, FEW};

#[test]
fn a_mutant_changes_nothing_through_an_absolute_path() {
    at_levels(KERNEL_LEVELS, |it| {
        it.shell("mkdir ../sibling docs && echo 7 | tee ../sibling/a ../sibling/b ../home/a ../home/b docs/a docs/b");
        let folders = "$OUTSIDE/sibling $OUTSIDE/home $HOME $OUTSIDE/repo/docs";
        it.configure_damage(
            &format!("for it in {folders}; do grep -q 7 $it/a && [ -e $it/b ] && [ ! -e $it/c ] || exit 1; done"),
            &format!("for it in {folders}; do echo 8 >$it/a; chmod 0 $it/a; touch $it/a $it/c; mv $it/b $it/d; rm -rf $it; done"),
        );
        let run = it.run(it.command(&["run", FEW, "--jobs=1"]));
        assert_eq!(run.mutant(DOOR_SURVIVOR).status, "Survived", "{}", run.stderr);
    });
}

#[test]
fn a_failure_after_a_denied_write_is_no_kill() {
    at_levels(KERNEL_LEVELS, |it| {
        it.write("../sibling/words", "pear");
        it.configure_command(&format!(
            "! grep -q '{DOOR_SURVIVOR}' door.py || echo plum >>$OUTSIDE/sibling/words || exit 1; {DOOR_CHECK}"
        ));
        let run = it.run(it.command(&["run", FEW]));
        if it.level == "overlay" {
            return assert_true_verdicts(&run);
        }
        let denied = run.assert_exit(4).mutant(DOOR_SURVIVOR);
        assert!(denied.status == "RuntimeError" && denied.reason.contains("sibling/words"), "{denied:?}");
        assert_eq!(run.mutant("hour > 9").status, "Killed");
    });
}

#[test]
fn tests_write_to_a_private_home_folder_that_each_trial_finds_as_the_user_left_it() {
    at_levels(KERNEL_LEVELS, |it| {
        it.write("../home/.cache/door/old", "7");
        it.configure_command(&format!(
            "mkdir ~/.door && grep -q 7 ~/.cache/door/old && echo 8 | tee ~/.cache/door/old ~/.cache/door/new ~/door.log &&
             grep -q 8 ~/.cache/door/old ~/.cache/door/new && {DOOR_CHECK}"
        ));
        it.judge_door();
    });
}

#[test]
fn tests_write_a_log_and_a_cache_elsewhere() {
    at_levels(ALL_LEVELS, |it| {
        it.write("../logs/door.log", "");
        it.configure_command(&format!(
            "cd $OUTSIDE/logs && echo run >>door.log && mkdir -p cache && echo 8 >cache/new && mv cache/new cache/done &&
             grep -q 8 cache/done && cd - && {DOOR_CHECK}"
        ));
        assert_true_verdicts(&it.repo.run(it.command(&["run", FEW, "--jobs=1"])));
        assert_eq!(it.read("../logs/door.log").is_empty(), it.level == "overlay");
    });
}

#[test]
fn a_download_stays_in_its_cache_and_no_mutant_empties_that() {
    at_levels(KERNEL_LEVELS, |it| {
        it.write("../home/.npm/old", "7");
        it.configure_damage("[ -e ~/.npm/new ] || echo 8 >~/.npm/new", "rm -f ~/.npm/old; echo 9 >~/.npm/old");
        it.repo.run(it.command(&["run", FEW]));
        assert_eq!([it.read("../home/.npm/old"), it.read("../home/.npm/new")], ["7", "8\n"]);
    });
}

#[test]
fn a_variable_that_holds_a_path_in_the_repository_leads_into_the_sandbox() {
    at_levels(ALL_LEVELS, |it| {
        it.write("data/hours", "9");
        it.configure_command(&format!("echo 10 >${{HOURS#file://}} && grep -q 10 data/hours && {DOOR_CHECK}"));
        let mut command = it.command(&["run", FEW]);
        command.env("HOURS", format!("file://{}/data/hours", it.root.display()));
        assert_true_verdicts(&it.run(command));
    });
}

#[test]
fn a_baseline_that_is_denied_a_write_says_what_to_do() {
    at_levels(&["guarded"], |it| {
        it.write("../python/site-packages/door.py", "");
        it.configure_command(&format!("cp door.py $OUTSIDE/python/site-packages/ && {DOOR_CHECK}"));
        it.run(it.command(&["run", FEW])).assert_exit(3).assert_says("name its folder in POLYMUT_WRITABLE");
    });
}

#[test]
fn a_writable_folder_must_exist_and_lie_outside_the_repository() {
    let it = Scenario::new(Repo::door(), "copy");
    for (folder, words) in [(it.root.clone(), "is in the repository"), (it.outside("absent"), "Make that folder")] {
        let mut command = it.command(&["run"]);
        command.env("POLYMUT_WRITABLE", folder);
        it.run(command).assert_exit(2).assert_says(words);
    }
}

/// The folder is made when the tests are imported, so it must not be undone under a process that goes on.
#[test]
fn the_fast_engine_runs_tests_that_use_a_server_and_a_folder_in_the_home() {
    for level in KERNEL_LEVELS {
        let it = Scenario::new(Repo::door(), level);
        let server = UnixListener::bind(it.outside("server.sock")).unwrap();
        std::thread::spawn(move || server.incoming().flatten().for_each(|mut client| _ = client.write_all(b"9")));
        let test = "
    (STATE / 'seen').write_text('1')
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(os.environ['OUTSIDE'] + '/server.sock')
        assert client.recv(1) == b'9'
";
        let set_up = "import os, pathlib, socket\nSTATE = pathlib.Path.home() / '.door'\nSTATE.mkdir(exist_ok=True)\n";
        it.write("test_door.py", [set_up, DOOR_TEST, test].concat());
        assert!(it.judge_door().mutants().iter().all(|mutant| mutant.engine == "fast"));
    }
}

#[test]
fn a_write_to_a_resolved_path_is_private_too() {
    at_levels(KERNEL_LEVELS, |it| {
        it.shell("mkdir ../home/.door ../data && ln -s ../data data && echo 7 | tee ../home/.door/a ../data/a");
        it.configure_command(&format!(
            "for it in ~/.door/a data/a; do
               it=$(readlink -f $it) && grep -q 7 $it && echo 8 >$it && grep -q 8 $it || exit 1
             done; {DOOR_CHECK}"
        ));
        it.judge_door();
    });
}

/// SQLite resolves links itself, and refuses to write if the file at its path is not the one that it has opened.
#[test]
fn sqlite_changes_a_private_database_in_the_home_folder() {
    for level in KERNEL_LEVELS {
        let it = Scenario::new(Repo::door(), level);
        std::fs::create_dir(it.outside("home/.door")).unwrap();
        let database = rusqlite::Connection::open(it.outside("home/.door/visits.db")).unwrap();
        database.execute_batch("CREATE TABLE visits (hour); INSERT INTO visits VALUES (9)").unwrap();
        let test = "
    import os, sqlite3
    database = sqlite3.connect(os.path.expanduser('~/.door/visits.db'), isolation_level=None)
    database.execute('DELETE FROM visits')
    database.close()
";
        it.write("test_door.py", [DOOR_TEST, test].concat());
        assert!(it.judge_door().mutants().iter().all(|mutant| mutant.engine == "fast"));
    }
}

#[test]
fn a_mutants_new_files_are_removed_from_a_folder_of_the_tests_and_through_no_link() {
    at_levels(KERNEL_LEVELS, |it| {
        it.write("../site/release/index", "mine");
        it.configure_damage(
            "mkdir -p $OUTSIDE/site/cache && [ -z \"$(ls $OUTSIDE/site/cache)\" ]",
            "(cd $OUTSIDE/site; mkdir current; touch cache/new current/index; rm -r current; ln -s release current)",
        );
        assert_true_verdicts(&it.repo.run(it.command(&["run", FEW, "--jobs=1"])));
        assert_eq!(it.shell("find ../site ! -type d"), "../site/release/index\n");
    });
}

#[test]
fn tests_that_do_not_work_on_an_overlay_get_guarded_copies_unless_the_level_is_forced() {
    let it = Scenario::new(Repo::door(), "overlay");
    let test = "    import os, tempfile\n    os.replace(tempfile.mkstemp()[1], 'result.json')\n";
    it.write("test_door.py", [DOOR_TEST, test].concat());
    it.run(it.command(&["run", FEW])).assert_exit(3).assert_says("try POLYMUT_SANDBOX=guarded");
    let mut automatic = it.command(&["run", FEW]);
    automatic.env_remove("POLYMUT_SANDBOX");
    let run = it.run(automatic);
    assert_true_verdicts(run.assert_says("so they run in guarded copies"));
    assert!(run.mutants().iter().all(|mutant| mutant.engine == "fast"));
}
