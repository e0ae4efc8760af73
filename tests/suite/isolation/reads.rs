//! At each level, the cache sees what the tests read, and the observer breaks no project.

use super::{ALL_LEVELS, at_levels};
use crate::support::samples::DOOR_CHECK;

#[test]
fn whatever_the_tests_read_is_an_input_and_nothing_else_is() {
    at_levels(ALL_LEVELS, |it| {
        it.shell(
            "mkdir app ignored lists unread ../rates.1 ../rates.2 ../first ../second ../third && mv door.py app
             echo ignored >.gitignore && touch ignored/a lists/a unread/a ../home/.doorrc ../rates.1/a ../rates.2/a
             ln -s rates.1 ../rates && printf '#!/bin/sh\\n' >../second/bell && chmod +x ../second/bell",
        );
        let reads = "cat ../ignored/a $OUTSIDE/rates/a ~/.doorrc && ls ../lists && ! test -e ../flags/off && bell";
        it.configure_command(&format!("{reads} && echo $$ >$TMPDIR/id && cat $TMPDIR/id /proc/uptime && {DOOR_CHECK}"));
        it.edit("polymut.toml", "path = \".\"", "path = \"app\"");
        let run = |first_on_path: &str| {
            let mut command = it.command(&["run", "app/door.py:2", "--operator=boundary", "--jobs=1"]);
            let [first, second] = [first_on_path, "second"].map(|name| it.outside(name).display().to_string());
            command.env("PATH", format!("{first}:{second}:/usr/bin:/bin"));
            it.repo.run(command)
        };
        run("first").assert_exit(0);
        for (edit, input) in [
            ("echo 1 >ignored/a", "ignored/a"),
            ("touch lists/b", "the list of files in lists"),
            ("mkdir flags && ln -s nowhere flags/off", "flags/off"),
            ("echo 1 >../rates.1/a", "rates.1/a"),
            ("ln -sfn rates.2 ../rates", "rates"),
            ("echo 1 >../home/.doorrc", ".doorrc"),
            ("echo true >>../second/bell", "the program bell"),
            ("cp ../second/bell ../first && echo true >>../first/bell", "the program bell"),
        ] {
            it.shell(edit);
            run("first").assert_exit(0).assert_says(&format!("{input} has changed"));
        }
        it.shell("echo 1 >unread/a && echo 1 >../rates.1/a && cp ../first/bell ../third");
        assert_eq!(run("third").assert_exit(0).reused(), 1);
    });
}

#[test]
fn tests_that_fail_when_observed_run_unobserved_and_depend_on_every_file() {
    at_levels(&["overlay"], |it| {
        it.shell("mkdir app unread && mv door.py app");
        let own_filters = it.shell("grep Seccomp_filters /proc/self/status");
        it.configure_command(&format!("grep -q '{}' /proc/self/status && {DOOR_CHECK}", own_filters.trim()));
        it.edit("polymut.toml", "path = \".\"", "path = \"app\"");
        it.judge_door();
        assert_eq!(it.judge_door().reused(), 4);
        it.write("unread/a", "");
        it.judge_door().assert_says("since unread/a has changed");
    });
}

#[test]
fn every_file_counts_for_tests_that_use_a_daemon() {
    at_levels(&["overlay"], |it| {
        if it.drops_privileges {
            // Only a server of the same user counts.
            return;
        }
        let daemon = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let port = daemon.local_addr().unwrap().port();
        it.shell("mkdir app unread && mv door.py app");
        it.configure_command(&format!("bash -c ': </dev/tcp/127.0.0.1/{port}' && {DOOR_CHECK}"));
        it.edit("polymut.toml", "path = \".\"", "path = \"app\"");
        it.judge_door();
        it.write("unread/a", "");
        it.judge_door().assert_says("since unread/a has changed");
    });
}
