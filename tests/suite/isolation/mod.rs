//! Write isolation: at each level, no run changes the user's files or leaves a copy of them.

mod editing;
mod links;
mod outside;
mod reads;
mod secrets;
mod tools;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Deref;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use crate::support::samples::{DOOR_CHECK, DOOR_SURVIVOR, FEW};
use crate::support::{Repo, Run};

const ALL_LEVELS: &[&str] = &["overlay", "guarded", "copy"];
const KERNEL_LEVELS: &[&str] = &["overlay", "guarded"];
const NOBODY: u32 = 65534;

/// A repository with a home folder beside it, judged at one level.
struct Scenario {
    repo: Repo,
    level: &'static str,
    /// Whether polymut runs as `nobody`, while the tests run as root.
    drops_privileges: bool,
    /// Whether the project's tests need only the system's own programs, which every user can run.
    is_shell_only: bool,
}

/// Runs `test` at each of these levels. Under root, it runs it as an ordinary user too.
fn at_levels(levels: &[&'static str], test: impl Fn(&Scenario)) {
    for level in levels {
        let is_root = Repo::door().root.metadata().unwrap().uid() == 0;
        for drops_privileges in [false, true].into_iter().filter(|drops| is_root || !drops) {
            println!("at the {level} level{}", if drops_privileges { ", as nobody" } else { "" });
            test(&Scenario {
                drops_privileges,
                is_shell_only: true,
                ..Scenario::new(Repo::door_judged_by(DOOR_CHECK), level)
            });
        }
    }
}

impl Deref for Scenario {
    type Target = Repo;

    fn deref(&self) -> &Repo {
        &self.repo
    }
}

impl Scenario {
    fn new(repo: Repo, level: &'static str) -> Self {
        fs::create_dir(repo.outside("home")).unwrap();
        Self { repo, level, drops_privileges: false, is_shell_only: false }
    }

    /// A test command that requires `intact`, and in which every mutant, the survivor too, does `damage`.
    fn configure_damage(&self, intact: &str, damage: &str) {
        self.configure_command(&format!(
            "{intact} || exit 1
             {DOOR_CHECK}; verdict=$?
             grep -q 'hour >= 9' door.py && grep -q 'hour > 21' door.py || {{ {damage}; }}
             exit $verdict"
        ));
    }

    /// polymut at this level, with the private home folder. The absolute path of its parent is in `$OUTSIDE`.
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.repo.command(arguments);
        if self.drops_privileges {
            // The build folder and the toolchains may lie where only root can go.
            let program = self.outside("polymut");
            if !program.exists() {
                let built = command.get_program();
                fs::hard_link(built, &program).or_else(|_| fs::copy(built, &program).map(drop)).unwrap();
            }
            self.shell(&format!(
                "[ $(stat -c %u ..) = {NOBODY} ] || find .. ! -path ../polymut -exec chown -h {NOBODY}:{NOBODY} {{}} +"
            ));
            let mut unprivileged = Command::new(program);
            unprivileged.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
            unprivileged.args(arguments).current_dir(&self.root).uid(NOBODY).gid(NOBODY);
            command = unprivileged;
        }
        if self.is_shell_only {
            command.env("PATH", "/usr/bin:/bin").env_remove("VIRTUAL_ENV");
        }
        for name in ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"] {
            command.env_remove(name);
        }
        command.env("POLYMUT_SANDBOX", self.level).env("HOME", self.outside("home"));
        command.env("OUTSIDE", self.root.parent().unwrap());
        command
    }

    /// Runs a command, and checks that no file or mode in or beside the repository has changed.
    #[track_caller]
    fn run(&self, command: Command) -> Run {
        let before = self.users_files();
        let run = self.repo.run(command);
        assert_eq!(before, self.users_files(), "{}", run.stderr);
        run
    }

    /// Judges the door's four mutants, which must get their true verdicts.
    #[track_caller]
    fn judge_door(&self) -> Run {
        let run = self.run(self.command(&["run", FEW, "--jobs=1"]));
        assert_true_verdicts(&run);
        run
    }

    fn users_files(&self) -> BTreeMap<PathBuf, (u32, u64, i64)> {
        let mut walk = ignore::WalkBuilder::new(self.root.parent().unwrap());
        let is_the_users = |name: &std::ffi::OsStr| ![".polymut", "temporary", "shared"].iter().any(|it| name == *it);
        walk.standard_filters(false).filter_entry(move |entry| is_the_users(entry.file_name()));
        let describe = |entry: ignore::DirEntry| {
            let it = entry.metadata().unwrap();
            (entry.into_path(), if it.is_dir() { (it.mode(), 0, 0) } else { (it.mode(), it.len(), it.mtime_nsec()) })
        };
        walk.build().map(Result::unwrap).map(describe).collect()
    }
}

#[track_caller]
fn assert_true_verdicts(run: &Run) {
    run.assert_exit(0);
    let statuses: Vec<String> = run.mutants().into_iter().map(|mutant| mutant.status).collect();
    assert_eq!(statuses, ["Killed", "Killed", "Survived", "Killed"], "{}{}", run.stdout, run.stderr);
    assert_eq!(run.mutant(DOOR_SURVIVOR).status, "Survived");
    assert_eq!(run.report["polymut"]["projects"][0]["flakyTests"], serde_json::json!([]), "{}", run.stderr);
}

#[test]
fn doctor_names_the_level_that_is_forced_or_else_the_best() {
    at_levels(ALL_LEVELS, |it| {
        it.run(it.command(&["doctor"])).assert_exit(0).assert_says(&format!("write isolation  {}:", it.level));
        let mut automatic = it.command(&["doctor"]);
        automatic.env_remove("POLYMUT_SANDBOX");
        it.run(automatic).assert_says("write isolation  overlay:");
    });
}

#[test]
fn an_unknown_level_is_refused_before_any_work() {
    let it = Scenario::new(Repo::door(), "jail");
    it.run(it.command(&["run"])).assert_exit(2).assert_says("Set it to overlay, guarded or copy");
    assert!(!it.root.join(".polymut").exists());
}

/// A guarded sandbox allows neither a mount nor a second supervisor, as some containers do not.
#[test]
fn a_level_that_is_not_available_is_passed_over_or_refused() {
    let it = Scenario::new(Repo::door_judged_by(""), "guarded");
    let (program, said) = (env!("CARGO_BIN_EXE_polymut"), it.shared("said"));
    it.configure_command(&format!(
        "[ -e {said} ] || for level in '' overlay; do POLYMUT_SANDBOX=$level {program} doctor; echo exit $?; done >{said} 2>&1
         {DOOR_CHECK}",
        said = said.display()
    ));
    it.judge_door();
    let said = fs::read_to_string(said).unwrap();
    for words in ["isolation  copy:", "not overlay: ", "not guarded: ", "which is not available here", "exit 2"] {
        assert!(said.contains(words), "{said}");
    }
}
