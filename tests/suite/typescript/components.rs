//! Vue and Svelte components.

use super::with_packages;
use crate::support::Repo;
use crate::support::samples::ARITHMETIC;

fn kiosk() -> Repo {
    with_packages(Repo::fixture("typescript/kiosk"), "components")
}

#[test]
fn scripts_with_macros_runes_and_reactive_statements_are_judged_on_the_fast_engine() {
    let run = kiosk().polymut(&["run", "--jobs=1", ARITHMETIC, "--operator=condition", "--operator=negation"]);
    assert!(run.assert_exit(0).mutants().iter().all(|mutant| mutant.engine == "fast"), "{}", run.stdout);
    let killed = ["this.isOpen", "ahead / counter.pace", "rides.value / 3"].map(|edit| run.mutant(edit));
    assert_eq!(
        killed.map(|it| format!("{}:{} {}", it.file, it.line, it.status)),
        ["src/Gate.vue:6 Killed", "src/Queue.svelte:7 Killed", "src/Ticket.vue:17 Killed"]
    );
    // The first is in the reactive statement of `Sign.svelte`.
    assert_eq!(run.statuses_of("true"), ["Killed", "Survived"]);
}

#[test]
#[ignore = "slow"]
fn both_engines_agree_on_every_mutant_of_the_components() {
    let repo = kiosk();
    let run = repo.judge(&["--jobs=1"]);
    let plain = Vec::from_iter(run.mutants().into_iter().filter(|it| it.engine == "plain").map(|it| it.replacement));
    assert_eq!(plain, ["5"]);
    run.assert_agrees_with(repo.polymut(&["run", "--engine=plain"]).assert_exit(0));
}
