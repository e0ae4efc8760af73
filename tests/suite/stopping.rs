//! However a run ends, it leaves no process, no change and no sandbox that is of no use.

use crate::support::Repo;
use crate::support::samples::{DOOR_CHECK, DOOR_SURVIVOR, FEW};

#[test]
fn a_signal_ends_every_process_and_changes_nothing() {
    for (signal, code) in [("INT", Some(130)), ("TERM", Some(143)), ("KILL", None)] {
        let repo = Repo::door_with_a_gate();
        let before = repo.fingerprint();
        assert_eq!(repo.hold().stop(signal), code);
        assert_eq!(repo.fingerprint(), before);
    }
}

#[test]
fn a_stopped_run_reports_what_it_has_and_makes_no_verdict_of_the_stop() {
    let repo = Repo::door_with_a_gate();
    repo.hold().stop("INT");
    let statuses: Vec<_> = repo.polymut(&["report"]).mutants().into_iter().map(|mutant| mutant.status).collect();
    assert_eq!(statuses, ["Killed", "Killed", "Pending", "Pending"]);
}

#[test]
fn a_second_run_in_one_repository_is_refused_and_the_first_goes_on() {
    let repo = Repo::door_with_a_gate();
    let first = repo.hold();
    repo.polymut(&["run"]).assert_exit(2).assert_says("another polymut is already running");
    repo.polymut(&["clean"]).assert_exit(2).assert_says("another polymut is already running");
    let mut with_other_sandboxes = repo.command(&["run"]);
    with_other_sandboxes.env("TMPDIR", repo.outside("elsewhere"));
    repo.run(with_other_sandboxes).assert_exit(2).assert_says("another polymut is already running");
    assert_eq!(first.release(), Some(0));
}

#[test]
fn what_a_trial_writes_or_deletes_is_gone_before_the_next() {
    let repo = Repo::door_judged_by(&format!(
        "[ -s data/hours ] && [ ! -e litter ] && [ ! -e $TMPDIR/litter ] || exit 1
         {DOOR_CHECK}; verdict=$?; rm -r data door.py; touch litter $TMPDIR/litter; exit $verdict"
    ));
    repo.write("data/hours", "9");
    assert_eq!(repo.judge(&[FEW]).mutant(DOOR_SURVIVOR).status, "Survived");
}

#[test]
fn the_caches_of_a_repository_that_is_gone_are_reclaimed() {
    let (gone, other) = (Repo::door_judged_by(DOOR_CHECK), Repo::door_judged_by(DOOR_CHECK));
    let mut in_the_others_folder = gone.command(&["run", FEW]);
    in_the_others_folder.env("TMPDIR", other.outside("temporary"));
    gone.run(in_the_others_folder).assert_exit(0);
    other.judge(&[FEW]);
    assert_eq!(other.shell("find ../temporary -name owner").lines().count(), 2);
    drop(gone);
    other.judge(&[FEW]);
    assert_eq!(other.shell("find ../temporary -name owner").lines().count(), 1);
}
