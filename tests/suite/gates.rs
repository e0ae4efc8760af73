//! `--break` and `--baseline`.

use crate::support::Repo;
use crate::support::samples::FEW;

#[test]
fn a_score_below_the_break_fails_the_run_or_its_project() {
    let repo = Repo::fares();
    repo.write_fares("tolls");
    repo.edit("tolls/test_child.py", "is_child(3)", "is_child(3) and not is_child(12)");
    repo.polymut(&["run", FEW, "--break=87.5"]).assert_exit(0);
    repo.polymut(&["run", FEW, "--break=88%"])
        .assert_exit(1)
        .assert_says("the score is 87.5%, and must be at least 88%");

    repo.write("polymut.toml", "break = 90\nhigh = 95\n\n[[project]]\npath = \"tolls\"\nbreak = 100\n");
    let run = repo.polymut(&["run", FEW]);
    assert_eq!(run.assert_exit(1).report["thresholds"], serde_json::json!({ "high": 95, "low": 60 }));
    repo.polymut(&["run", FEW, "--break=0"]).assert_exit(0);
    repo.write("polymut.toml", "[[project]]\npath = \"fares\"\nbreak = 80\n");
    repo.polymut(&["run", FEW]).assert_exit(1).assert_says("the score in `fares` is 75.0%");

    repo.write("tolls/test_long.py", "assert False\n");
    repo.polymut(&["run", FEW]).assert_exit(3);
}

#[test]
fn a_baseline_tells_new_fixed_and_unchanged_survivors_apart() {
    let repo = Repo::fares();
    repo.write("fares/zone.py", "def is_far(zone):\n    return zone != 1\n");
    repo.judge(&[FEW]);
    repo.write("base.json", format!("\u{feff}{}\r\n", repo.read(".polymut/report.json")));
    let against = || repo.polymut(&["run", FEW, "--baseline=base.json", "--fail-on-new-survivors"]);

    repo.edit("fares/test_child.py", "is_child(3)", "is_child(3) and not is_child(12)");
    against()
        .assert_exit(0)
        .assert_says("0 new survivors, 1 fixed and 1 unchanged. The score went from 60.0% to 80.0%");
    repo.edit("fares/test_long.py", "is_long(10)", "is_long(50)");
    let changes = Vec::from_iter(against().assert_exit(1).mutants().into_iter().map(|mutant| mutant.change));
    assert_eq!(changes, ["new", "", "fixed", "", "unchanged"]);
    repo.polymut(&["report"]).assert_says("1 new survivor, 1 fixed");
}

#[test]
fn a_survivor_that_the_baseline_did_not_judge_leaves_the_gate_open() {
    let repo = Repo::fares();
    repo.polymut(&["run", FEW, "--shard=1/2"]);
    repo.write("../half.json", repo.read(".polymut/report.json"));
    let against = |flags: &[&str]| repo.polymut(&[&["run", FEW, "--baseline=../half.json"], flags].concat());
    repo.shell("rm fares/test_*.py; echo 'def test_it(): import fare' >fares/test_it.py");
    against(&[]).assert_exit(0).assert_says("no verdict on 2 survivors");
    let mut half: serde_json::Value = serde_json::from_str(&repo.read("../half.json")).unwrap();
    let mutants = half["files"]["fares/fare.py"]["mutants"].as_array_mut().unwrap();
    mutants.iter_mut().for_each(|mutant| mutant["status"] = "Pending".into());
    repo.write("../half.json", half.to_string());
    against(&["--fail-on-new-survivors"]).assert_exit(4);
}

#[test]
fn a_gate_that_cannot_work_is_refused_before_any_test_runs() {
    let repo = Repo::fares();
    for (flag, complaint) in [
        ("--break=101", "from 0 to 100"),
        ("--fail-on-new-survivors", "Add `--since REF` or `--baseline REPORT`"),
        ("--baseline=fares/fare.py", "not a complete polymut report"),
        ("--budget=45", "with its unit"),
        ("--report=sariff", "Did you mean `sarif`"),
        ("--report=junit=nowhere/junit.xml", "folder does not exist"),
    ] {
        assert!(!repo.polymut(&["run", flag]).assert_exit(2).assert_says(complaint).started_a_runner());
    }
    repo.write("polymut.toml", "high = 50\nlow = 70\n");
    repo.polymut(&["run"]).assert_exit(2).assert_says("polymut.toml:2: give a number from 0 to 50");
}
