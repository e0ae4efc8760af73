//! Line coverage and `polymut tests` on the fast runners that the example does not use.

use crate::support::Repo;
use crate::support::samples::ARITHMETIC;
use crate::{gradle, python, typescript};

/// Checks that both agree with the verdicts.
#[track_caller]
fn assert_lines_and_tests_fit_the_verdicts(repo: &Repo, operators: &[&str]) {
    let run = repo.judge_fast(operators);
    let mutants = run.mutants();
    for mutant in &mutants {
        let lines = &run.report["files"][&mutant.file]["lines"];
        let is_among = |kind: &str| lines[kind].as_array().unwrap().contains(&mutant.line.into());
        match mutant.status.as_str() {
            // The line of a one-line function runs when the function is defined.
            "NoCoverage" if repo.read(&mutant.file).lines().nth(mutant.line - 1).unwrap().contains("=>") => {}
            "NoCoverage" => assert!(is_among("missed"), "{mutant:?} {lines}"),
            "Killed" | "Survived" => assert!(is_among("covered"), "{mutant:?} {lines}"),
            _ => {}
        }
    }

    let tests = repo.polymut(&[&["tests", "--jobs=1", "--json"], operators].concat()).assert_exit(0).json();
    let sum = |field: &str| tests.iter().map(|test| test[field].as_u64().unwrap() as usize).sum::<usize>();
    let detected = mutants.iter().filter(|it| it.fate() == "detected").count();
    assert!(0 < sum("soleKills") && sum("soleKills") <= detected, "{detected} {tests:#?}");
    assert!(
        tests.iter().all(|test| test["name"] != "" && test["kills"].as_u64() <= Some(detected as u64)),
        "{tests:#?}"
    );
    assert!(tests.iter().any(|test| test["reaches"].as_u64() > test["kills"].as_u64()), "{tests:#?}");
}

#[test]
#[ignore = "slow"]
fn jest_mocha_and_node() {
    let operators = &[ARITHMETIC, "--operator=boundary"];
    assert_lines_and_tests_fit_the_verdicts(
        &typescript::with_packages(Repo::fixture("typescript/ferry"), "jest"),
        operators,
    );
    assert_lines_and_tests_fit_the_verdicts(
        &typescript::with_packages(Repo::fixture("typescript/lighthouse"), "mocha"),
        operators,
    );
    assert_lines_and_tests_fit_the_verdicts(&Repo::fixture("typescript/buoys"), operators);
}

#[test]
#[ignore = "slow"]
fn unittest_and_django() {
    assert_lines_and_tests_fit_the_verdicts(&Repo::fixture("python/observatory"), &[ARITHMETIC]);
    let clinic = python::in_environment(Repo::fixture("python/clinic"), "django", "CLINIC_DATABASE = '{}'");
    assert_lines_and_tests_fit_the_verdicts(&clinic, &[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn testng_and_gradle() {
    assert_lines_and_tests_fit_the_verdicts(&Repo::fixture("java/regatta"), &[ARITHMETIC]);
    assert_lines_and_tests_fit_the_verdicts(&gradle::harbour("repo", "gradle"), &[ARITHMETIC]);
}
