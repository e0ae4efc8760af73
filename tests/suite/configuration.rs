//! `polymut.toml`.

use crate::support::Repo;
use crate::support::samples::{DOOR, DOOR_CHECK, DOOR_SURVIVOR, FEW};

#[test]
fn a_mistake_names_its_line_and_the_nearest_right_spelling() {
    let repo = Repo::door();
    for (text, message) in [
        ("\nexlude = []", "polymut.toml:2: unknown key `exlude`. Did you mean `exclude`?"),
        ("operators = [\n'bondary']", "polymut.toml:2: unknown value `bondary`. Did you mean `boundary`?"),
        ("[[project]]\npath = '.'\ncomand = ''", "polymut.toml:3: unknown key `comand`. Did you mean `command`?"),
        (
            "[[project]]\npath = '.'\nlanguage = 'pyton'",
            "polymut.toml:3: unknown language `pyton`. Did you mean `python`?",
        ),
        ("[[project]]\npath = 'web'", "polymut.toml:2: there is no project in `web`"),
        ("[[project]]\npath = '.'\n[[project]]\npath = './'", "polymut.toml:4: this project is configured twice"),
        ("[timeouts]\nfactor = 0.5", "polymut.toml:2: give a number from 1 to 1000"),
        ("exclude = ['a[']", "polymut.toml:1: `a[` is not a valid glob"),
        ("arid = 'yes'", "polymut.toml:1: invalid type"),
        ("arid = 'yes'", "expected `true` or `false`"),
        ("[timeouts]\ngrace = '5s'", "expected a number"),
        ("[project]\npath = '.'", "`[[project]]`"),
        ("[[project]]\npath = '.'\nexclude = []", "polymut.toml:3: `exclude` belongs at the top"),
        ("version = 2\nnovelty = 1", "polymut.toml:1: this polymut reads version 1"),
    ] {
        repo.write("polymut.toml", text);
        repo.polymut(&["list"]).assert_exit(2).assert_says(message);
    }
}

#[test]
fn it_is_read_as_editors_save_it() {
    let repo = Repo::door();
    repo.write("polymut.toml", "\u{feff}# Öffnungszeiten\r\noperators\t= [\"boundary\"]");
    repo.polymut(&["list"]).assert_exit(0).assert_says("2 mutants in 1 project");
    repo.write("polymut.toml", b"\xff\xfea\0r\0i\0d\0");
    repo.polymut(&["list"]).assert_exit(2).assert_says("not UTF-8");
}

#[test]
fn what_is_not_included_is_absent_and_what_is_excluded_is_ignored() {
    let repo = Repo::door_judged_by(DOOR_CHECK);
    repo.write("old/gate.py", DOOR);
    repo.write("hatch.py", DOOR);
    repo.write(
        "polymut.toml",
        format!("include = ['door.py', 'old']\nexclude = ['old/*.py']\n{}", repo.read("polymut.toml")),
    );
    let mut files: Vec<_> = repo.judge(&[FEW]).mutants().into_iter().map(|m| (m.file, m.status == "Ignored")).collect();
    files.dedup();
    assert_eq!(files, [("door.py".to_owned(), false), ("old/gate.py".to_owned(), true)]);
}

#[test]
fn a_command_gets_its_arguments_as_text_with_its_environment_and_may_run_tests_elsewhere() {
    let script = format!(
        "cd ../lib && [ \"$1|$MODE|$CI\" = '$(x); y|strict|true' ] && [ \"$POLYMUT_WORKER\" -ge 1 ] && {DOOR_CHECK}"
    );
    let repo = Repo::with_files(&[("lib/door.py", DOOR), ("checks/run.sh", &script)]);
    repo.write(
        "polymut.toml",
        "[[project]]
        path = 'lib'
        build = '! grep -q \"hour < 9\" door.py'
        command = 'cd ../checks && sh run.sh'
        args = ['$(x); y']
        env = { MODE = 'strict' }",
    );
    let run = repo.judge(&[FEW]);
    let statuses = ["hour > 9", "hour < 9", DOOR_SURVIVOR].map(|replacement| run.mutant(replacement).status);
    assert_eq!(statuses, ["Killed", "CompileError", "Survived"]);
    assert!(run.mutants().iter().all(|mutant| mutant.engine == "plain"));
}

#[test]
fn a_trial_that_outlasts_its_limit_is_a_timeout() {
    let repo = Repo::door_judged_by(&format!("if grep -q '{DOOR_SURVIVOR}' door.py; then sleep 600; fi; {DOOR_CHECK}"));
    repo.write("polymut.toml", repo.read("polymut.toml") + "[timeouts]\ngrace = 1\n");
    assert_eq!(repo.judge(&[FEW]).mutant(DOOR_SURVIVOR).status, "Timeout");
}

#[test]
fn a_dot_includes_all_and_an_excluded_file_gets_no_warning() {
    let repo = Repo::door();
    repo.write("latin.py", b"# \xe9\n");
    repo.write("polymut.toml", "include = ['./']\nexclude = ['latin.py']");
    let counts = "4 mutants in 1 project, and 0 skipped\n1 file not judged: 1 excluded. See --unjudged.\n";
    assert_eq!(repo.polymut(&["list", FEW]).stderr, counts);
    repo.write("polymut.toml", "include = ['gate']");
    repo.polymut(&["list"]).assert_says("`include` in polymut.toml matches no source file");
}

#[test]
fn a_command_starts_in_the_working_directory_which_must_be_a_folder_of_the_repository() {
    let repo = Repo::with_files(&[("lib/door.py", DOOR), ("my checks/run.sh", &format!("cd ../lib && {DOOR_CHECK}"))]);
    let configure = |folder: &str| {
        let table = "[[project]]\npath = 'lib'\ncommand = 'sh run.sh'";
        repo.write("polymut.toml", format!("{table}\nworking-directory = '{folder}'"));
    };
    configure(r".\my checks\");
    assert_eq!(repo.judge(&[FEW]).mutant(DOOR_SURVIVOR).status, "Survived");
    for (folder, message) in [("checks", "there is no such folder"), ("../x", "inside the repository"), ("/", "inside")]
    {
        configure(folder);
        repo.polymut(&["list"]).assert_exit(2).assert_says(message);
    }
}
