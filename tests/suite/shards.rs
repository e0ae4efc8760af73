//! `--shard` and `polymut merge`.

use crate::support::samples::FEW;
use crate::support::{Repo, Run};

fn shard(repo: &Repo, number: usize, flags: &[&str]) -> Run {
    let run = repo.polymut(&[&["run", FEW, &format!("--shard={number}/3")], flags].concat());
    std::fs::copy(repo.root.join(".polymut/report.json"), repo.root.join(format!(".polymut/{number}.json"))).unwrap();
    run
}

fn merge(repo: &Repo, numbers: &[usize], flags: &[&str]) -> Run {
    let files: Vec<String> = numbers.iter().map(|number| format!(".polymut/{number}.json")).collect();
    let files: Vec<&str> = files.iter().map(String::as_str).collect();
    repo.polymut(&[&["merge", "-o", ".polymut/report.json"], &files[..], flags].concat())
}

fn two_projects() -> Repo {
    let repo = Repo::named("repo");
    repo.write_fares("fares");
    repo.write_fares("tolls");
    repo.branch_off();
    repo
}

#[test]
fn merged_shards_give_the_report_of_one_run_and_meet_the_gates_together() {
    let repo = two_projects();
    for number in 1..=3 {
        let run = shard(&repo, number, &["--break=80"]);
        assert!(run.assert_exit(0).stderr.matches("running the baseline").count() <= 1);
    }
    let merged = merge(&repo, &[3, 1, 2, 1], &[]);
    merged.assert_exit(1).assert_says("the score is 75.0%");
    merge(&repo, &[1, 2, 3], &["--break=75"]).assert_exit(0);
    merge(&repo, &[1, 3], &["--break=0"]).assert_exit(4).assert_says("Shard 2 of 3 is missing");
    assert_eq!(merged.mutants(), repo.judge(&[FEW, "--no-cache"]).mutants());
    repo.polymut(&["merge", ".polymut", "-o", "x"]).assert_exit(2).assert_says("not the report of a shard");
}

#[test]
fn shards_of_other_code_or_settings_are_refused_but_another_machines_are_not() {
    let (repo, other) = (two_projects(), two_projects());
    shard(&repo, 1, &[]);
    let merged_with = |flags: &[&str]| {
        shard(&other, 2, flags);
        repo.write(".polymut/2.json", other.read(".polymut/2.json"));
        merge(&repo, &[1, 2], &[])
    };
    other.write("job.log", "started");
    merged_with(&["--jobs=1"]).assert_exit(4);
    merged_with(&["--operator=literal"]).assert_exit(2).assert_says("different settings");
    merged_with(&["--break=99"]).assert_exit(2).assert_says("different gates");
    other.edit("fares/test_long.py", "is_long(10)", "is_long(50)");
    merged_with(&[]).assert_exit(2).assert_says("different code");
}

#[test]
fn shards_of_a_change_agree_although_only_some_have_a_trace() {
    let repo = two_projects();
    repo.judge(&[FEW]);
    repo.edit("tolls/test_long.py", "is_long(10)", "is_long(50)");
    for number in 1..=3 {
        shard(&repo, number, &["--since=main"]).assert_exit(0);
        repo.shell("rm -f .polymut/results.db*");
    }
    let merged = merge(&repo, &[1, 2, 3], &["--fail-on-new-survivors"]);
    assert_eq!(merged.assert_exit(1).assert_says("1 new survivor.").mutant("kilometres > 10").change, "new");
}
