//! `--sample` and `--budget`.

use crate::support::samples::{DOOR, FEW};
use crate::support::{Repo, Run};

fn judged(run: &Run) -> Vec<String> {
    run.mutants().into_iter().filter(|mutant| mutant.status != "Pending").map(|mutant| mutant.id).collect()
}

#[test]
fn a_sample_repeats_with_its_seed_takes_from_every_file_and_gives_its_interval() {
    let repo = Repo::fares();
    repo.write("fares/zone.py", "def is_far(zone):\n    return 1 < zone and zone < 9\n");
    let run = repo.judge(&[FEW, "--sample=2", "--seed=3"]);
    run.assert_says("is estimated from 2 mutants. Its 95% interval is");
    let files = run.mutants().into_iter().filter(|mutant| mutant.status != "Pending").map(|mutant| mutant.file);
    assert_eq!(Vec::from_iter(files), ["fares/fare.py", "fares/zone.py"]);
    assert!(run.report["polymut"]["projects"][0]["scoreInterval"].is_array());
    repo.judge(&[FEW]);
    assert_eq!(judged(&repo.judge(&[FEW, "--sample=25%", "--seed=3"])), judged(&run));
}

/// The fifth trial waits for ever, so the budget ends the run however fast the machine is.
#[test]
fn a_spent_budget_reports_a_fair_sample_and_the_next_run_goes_on() {
    let repo = Repo::named("repo");
    let function = |n| format!("def is_over_{n}(x):\n    return x == {n}\n\n\n");
    repo.write("limits.py", (0..40).map(function).collect::<String>());
    let test = format!(
        "import os, time, limits\n\n\ndef test_limits():\n    \
         if not all(getattr(limits, f'is_over_{{n}}')(n) for n in range(0, 40, 2)):\n        \
         trials = os.listdir({gate:?})\n        \
         open(os.path.join({gate:?}, str(len(trials))), 'w').close()\n        \
         time.sleep(600 if len(trials) >= 4 and 'open' not in trials else 0)\n",
        gate = repo.shared("gate")
    );
    repo.write("test_limits.py", test);
    repo.write("polymut.toml", "[timeouts]\ngrace = 3000\n");
    repo.shell("mkdir ../shared/gate");

    let run = |budget: &str| repo.polymut(&["run", FEW, "--jobs=1", budget]);
    let mut first = run("--budget=3s");
    while !repo.shared("gate/4").exists() {
        first = run("--budget=20s");
    }
    first.assert_exit(4).assert_says("The time budget ran out").assert_says("95% interval");
    let lines = first.mutants().into_iter().filter(|mutant| mutant.status != "Pending").map(|mutant| mutant.line);
    assert!(lines.max().unwrap() > 80, "the mutants are taken in source order");
    assert!(
        first.mutants().iter().filter(|mutant| mutant.status == "NoCoverage").count() < 15,
        "the quick verdicts are all in"
    );

    repo.shell("touch ../shared/gate/open");
    let second = run("--budget=1h");
    assert!(second.assert_exit(0).reused() > judged(&first).len());
    assert_eq!(judged(&second).len(), 40);
}

#[test]
fn a_project_that_cannot_be_judged_takes_no_share_of_a_sample_or_budget_and_leaves_no_total() {
    let repo = Repo::with_files(&[("bad/door.py", &DOOR.repeat(5)), ("good/door.py", DOOR)]);
    let project = |path: &str, command: &str| format!("[[project]]\npath = '{path}'\ncommand = \"{command}\"\n");
    repo.write("polymut.toml", project("bad", "false") + &project("good", "grep -q 'hour >= 9' door.py"));
    let run = repo.polymut(&["run", FEW, "--sample=3"]);
    run.assert_exit(3).assert_says("noticed, without 1 project that could not be judged.");
    assert_eq!(judged(&run).len(), 3);
    let total = run.stdout.lines().find(|line| line.starts_with("all ")).unwrap();
    assert!(total.contains("incomplete") && !total.contains('%'), "{total}");

    let budgeted = repo.polymut(&["run", FEW, "--budget=1h", "--no-cache"]);
    let good = Vec::from_iter(budgeted.assert_exit(3).mutants().into_iter().filter(|it| it.file.starts_with("good/")));
    assert_eq!(judged(&budgeted), Vec::from_iter(good.into_iter().map(|mutant| mutant.id)));
}
