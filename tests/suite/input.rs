//! Repositories and files as users really have them, and those past a limit.

use crate::support::Repo;
use crate::support::samples::{DOOR, DOOR_CHECK, DOOR_SURVIVOR, FEW};

const COMMIT: &str = "git add -A && git -c user.name=test -c user.email= commit -qm first";

#[test]
fn a_file_that_cannot_be_taken_is_named_with_the_cause_and_the_rest_is_judged() {
    let repo = Repo::door_judged_by(DOOR_CHECK);
    repo.write("latin.py", b"a = 1\n# caf\xe9\n");
    repo.write("huge.py", "a = 1 > 2\n".repeat(500_000));
    repo.write("deep.py", format!("a = {}1{}\n", "[".repeat(50_000), "]".repeat(50_000)));
    repo.write("long.py", format!("a = 1{}\n", " + 1".repeat(50_000)));
    repo.write("torn.py", "def a(:\n    pass\n\n\ndef b(n):\n    return n > 7\n");
    let run = repo.judge(&[FEW]);
    for cause in [
        "latin.py:2: left out, since it is not UTF-8",
        "huge.py: left out, since it is larger than 4 MiB",
        "deep.py:1: left out, since its syntax nests deeper than 1000 levels",
        "long.py:1: left out, since its syntax nests deeper",
        "torn.py:1: polymut cannot parse",
    ] {
        run.assert_says(cause);
    }
    assert_eq!(run.report["polymut"]["fileNotes"].as_array().unwrap().len(), 5);
    assert_eq!(run.mutant("n >= 7").status, "Survived");
}

#[test]
fn no_write_goes_through_a_link_into_the_users_tree() {
    let repo = Repo::door_judged_by(&format!("echo spoilt >absolute/hours; cd relative && {DOOR_CHECK}"));
    repo.write("data/hours", "9");
    repo.shell("ln -s \"$PWD/data\" absolute && ln -s . relative && ln -s door.py alias.py && ln -s nowhere dangling");
    let run = repo.judge(&[FEW]);
    assert_eq!((run.mutants().len(), run.mutant("hour > 9").status.as_str()), (4, "Killed"));
}

#[test]
fn paths_are_relative_to_the_top_level_whatever_its_name_and_wherever_polymut_starts() {
    let repo = Repo::named("Bob's \"café\" & co");
    repo.write("la porte/door.py", DOOR);
    repo.write("polymut.toml", format!("[[project]]\npath = 'la porte'\ncommand = \"{DOOR_CHECK}\""));
    repo.shell("git init -q && ln -s \"$PWD\" ../link");
    let mut inside = repo.command(&["run", FEW]);
    inside.current_dir(repo.outside("link/la porte"));
    assert_eq!(repo.run(inside).assert_exit(0).mutant(DOOR_SURVIVOR).file, "la porte/door.py");
}

#[test]
fn tests_can_use_git_in_a_worktree_and_a_submodule_and_change_nothing() {
    let uses_git = "[ $(git describe --tags) = v1 ] && [ $(git rev-parse --show-toplevel) = $PWD ] && git tag spoilt";
    let main = Repo::door_judged_by(&format!("{uses_git} && {DOOR_CHECK}"));
    main.shell(&format!("git init -q && {COMMIT} && git tag v1"));
    let (worktree, outer) = (Repo::named("worktree"), Repo::named("outer"));
    main.shell(&format!("git worktree add -q {}", worktree.root.display()));
    outer.shell(&format!(
        "git init -q && git -c protocol.file.allow=always submodule add -q {} inner",
        main.root.display()
    ));
    outer.write("polymut.toml", main.read("polymut.toml").replace("\".\"", "\"inner\""));

    for (repo, file) in [(&main, "door.py"), (&worktree, "door.py"), (&outer, "inner/door.py")] {
        let survivor = repo.judge(&[FEW]).mutant(DOOR_SURVIVOR);
        assert_eq!((survivor.file.as_str(), survivor.status.as_str()), (file, "Survived"));
    }
    assert_eq!(main.shell("git tag"), "v1\n");
}
