//! Mutants that hang, crash, or leave processes and files behind.

use crate::support::{Mutant, Repo};

#[test]
fn hostile_mutants_get_true_verdicts_and_spoil_no_later_trial() {
    let repo = Repo::fixture("python/quarry");
    let orphans = repo.shared("orphans");
    let project = format!("[[project]]\npath = \".\"\nenv = {{ ORPHANS = {orphans:?} }}\n");
    repo.write("polymut.toml", format!("memory = 512\n{project}"));
    let judge = |engine| repo.judge(&["--operator=condition", "--jobs=1", engine]);
    let run = judge("--engine=fast");
    assert_eq!(run.mutants().iter().filter(|mutant| mutant.engine == "plain").count(), 1, "{}", run.stdout);
    run.assert_agrees_with(&judge("--engine=plain"));

    for id in std::fs::read_to_string(orphans).unwrap().lines() {
        // A process that has ended has no command line, reaped or not.
        assert_eq!(std::fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default(), b"");
    }
}

#[test]
fn what_a_trial_leaves_in_the_temporary_folder_is_gone_for_the_next() {
    let test = "import os, tempfile, scales

def test_with_a_ticket():
    os.mkdir(os.path.join(tempfile.gettempdir(), 'ticket'))
    assert scales.net(10) == 8 and scales.tare(1)
";
    super::scales(&[("tests/test_scales.py", test)]).judge_fast(&[crate::support::samples::ARITHMETIC]);
}

#[test]
fn a_copy_is_restored_after_a_mutant_deletes_the_working_directory() {
    let repo = Repo::fixture("python/quarry");
    let mut command = repo.command(&["run", "--operator=condition", "--jobs=1", "src/quarry.py:77-84"]);
    command.env("POLYMUT_SANDBOX", "guarded");
    let run = repo.run(command);
    let shown = |it: Mutant| format!("{} {} {}", it.line, it.fate(), it.engine);
    let verdicts =
        Vec::from_iter(run.assert_exit(0).mutants().into_iter().filter(|it| it.replacement == "True").map(shown));
    assert!(verdicts[0].starts_with("78 detected") && verdicts[1] == "83 undetected fast", "{verdicts:?}");
}
