//! Vue and Svelte components.

use super::with_packages;
use crate::support::Repo;

fn kiosk() -> Repo {
    with_packages(Repo::fixture("typescript/kiosk"), "components")
}

#[test]
fn scripts_with_macros_runes_and_reactive_statements_are_judged_on_the_fast_engine() {
    let mutants = kiosk().judge(&["--jobs=1"]).mutants();
    let plain = Vec::from_iter(mutants.iter().filter(|it| it.engine == "plain").map(|it| it.replacement.as_str()));
    assert_eq!(plain, ["5"]);
    let stale = mutants.iter().find(|it| it.file == "src/Sign.svelte" && it.replacement == "true").unwrap();
    assert_eq!(stale.status, "Killed");
}

#[test]
#[ignore = "slow"]
fn both_engines_agree_on_components() {
    let repo = kiosk();
    repo.judge(&["--jobs=1"]).assert_agrees_with(&repo.judge_plain(&[]));
}
