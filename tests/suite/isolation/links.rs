//! What a mutant does in its sandbox, also through links and to installed packages, is private and is undone.

use super::{ALL_LEVELS, KERNEL_LEVELS, assert_true_verdicts, at_levels};
use crate::support::Run;
use crate::support::samples::{DOOR_CHECK, FEW};

const FOLDERS: &str = "data .venv/lib node_modules/left-pad dumps docs";
const SET_UP: &str = "mkdir -p ../measurements .venv/lib node_modules/left-pad dumps docs && ln -s ../measurements data
    touch .venv/pyvenv.cfg && printf 'dumps\\n.venv\\nnode_modules\\n' >.gitignore && truncate -s 30M dumps/large";

fn assert_undone(damage: &str) {
    at_levels(ALL_LEVELS, |it| {
        it.shell(&format!("{SET_UP}; for it in {FOLDERS}; do mkdir $it/deep; echo 7 | tee $it/a $it/deep/b; done"));
        let intact = format!(
            "for it in {FOLDERS}; do
               [ \"$(cat $it/a $it/deep/b | xargs) $(ls $it/deep/) $(stat -Lc %a $it/a $it/deep | xargs)\" = '7 7 b 644 755' ] || exit 1
             done"
        );
        it.shell(&format!("for it in {FOLDERS}; do chmod 644 $it/a; chmod 755 $it/deep; done"));
        it.configure_damage(&intact, &format!("for it in {FOLDERS}; do {damage} || exit 1; done"));
        it.judge_door();
    });
}

#[test]
fn files_are_overwritten_and_added() {
    assert_undone("echo 8 >$it/a && echo 9 >>$it/deep/b && echo 1 >$it/deep/c && grep -q 8 $it/a");
}

#[test]
fn files_and_folders_are_deleted() {
    assert_undone("rm $it/a && rm -r $it/deep/ && [ ! -e $it/deep ]");
}

#[test]
fn a_folder_is_replaced_by_another() {
    assert_undone("(cd $it && mv deep other && mkdir deep && touch deep/c && mv other/b a)");
}

#[test]
fn modes_are_changed() {
    assert_undone("chmod 0 $it/a $it/deep");
}

#[test]
fn a_folder_s_mode_and_its_files_are_changed_in_one_trial() {
    assert_undone("echo 8 >>$it/deep/b && rm $it/deep/b && chmod 200 $it/deep");
}

#[test]
fn the_whole_tree_is_emptied() {
    assert_undone("find . -mindepth 1 -maxdepth 1 -exec rm -rf {} +");
}

/// polymut itself is not confined, so it must not follow such a link when it puts the folder back.
#[test]
fn a_folder_is_replaced_by_a_link_to_the_users_files() {
    at_levels(ALL_LEVELS, |it| {
        it.shell("mkdir docs ../letters && echo 7 >docs/a && echo mine | tee ../letters/a ../letters/b");
        it.configure_damage(
            "grep -q 7 docs/a",
            "echo 8 >docs/a; touch docs/b; rm -r docs; ln -s $OUTSIDE/letters docs",
        );
        it.judge_door();
    });
}

#[test]
fn a_hard_link_does_not_lead_to_the_users_file() {
    at_levels(KERNEL_LEVELS, |it| {
        it.write("../letter", "mine");
        it.configure_damage(
            "true",
            "ln $OUTSIDE/letter mine; ln $OUTSIDE/letter $TMPDIR/mine; echo 1 | tee mine $TMPDIR/mine",
        );
        it.judge_door();
    });
}

#[test]
fn a_sandbox_at_the_copy_level_has_no_link_that_leaves_it() {
    at_levels(&["copy"], |it| {
        it.shell(&format!(
            "{SET_UP}; mkdir packages; ln -s ../packages node_modules/member; ln -s \"$PWD/docs\" .venv/lib/docs
             echo 7 >../letter; ln -s ../../../letter .venv/lib/letter; ln -s . ../measurements/again"
        ));
        let leaves = "find .. -type l -exec readlink -f {} + | grep -v \"^$(cd .. && pwd -P)/\"";
        it.configure_command(&format!(
            "! {leaves} && grep -q 7 .venv/lib/letter && ls data/again/again && {DOOR_CHECK}"
        ));
        it.judge_door();
    });
}

#[test]
fn git_answers_from_a_split_index_and_commits_in_private() {
    at_levels(ALL_LEVELS, |it| {
        let git = "git -c user.name=a -c user.email=a@example.com";
        it.configure_command(&format!(
            "git ls-files | grep -qx door.py && [ \"$(git log --format=%s)\" = first ] || exit 1
             echo 1 >new && git add . && {git} commit -qm second && git gc -q --prune=now || exit 1
             {DOOR_CHECK}"
        ));
        it.shell(&format!("git init -q && git add . && {git} commit -qm first && git update-index --split-index"));
        // Any git command refreshes the time of a split index, so the contents are compared.
        let contents = || it.shell("find .git -type f | sort | xargs cksum");
        let (before, output) = (contents(), it.command(&["run", FEW, "--jobs=1"]).output().unwrap());
        assert_true_verdicts(&Run::new(output, std::fs::read(it.root.join(".polymut/report.json")).ok()));
        assert_eq!(contents(), before);
    });
}

#[test]
fn a_script_keeps_its_mode_when_a_mutant_deletes_it() {
    at_levels(ALL_LEVELS, |it| {
        it.shell("chmod +x door.py");
        it.configure_command(&format!("[ -x door.py ] && {DOOR_CHECK}; verdict=$?; rm door.py; exit $verdict"));
        it.judge_door();
    });
}

#[test]
fn what_a_build_made_is_kept_and_what_a_trial_does_to_it_is_undone() {
    at_levels(ALL_LEVELS, |it| {
        it.configure_damage("grep -q 7 out/deep/a && [ ! -e out/deep/b ]", "echo 8 | tee out/deep/a out/deep/b");
        let build = "build = '[ -e out ] || { mkdir -p out/deep && echo 7 >out/deep/a; }'";
        it.write("polymut.toml", it.read("polymut.toml") + build);
        it.judge_door();
    });
}

#[test]
fn a_folder_of_large_files_in_the_project_is_a_real_folder() {
    at_levels(KERNEL_LEVELS, |it| {
        it.shell("mkdir -p output/deep && truncate -s 30M output/large && echo 7 >output/deep/small");
        it.configure_command(&format!("[ -n \"$(find . -type f -name small)\" ] && rm -r output && {DOOR_CHECK}"));
        it.judge_door();
    });
}
