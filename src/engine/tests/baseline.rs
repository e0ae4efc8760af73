//! What the fast engine concludes from a baseline: flaky tests, shared state, and routes.

use super::FastProject;
use crate::adapter::RunMode;
use crate::engine::fake::Effect::{Crash, Fail, Pass};
use crate::engine::fake::{FakeSuite, SOURCE};
use crate::model::Status;

#[test]
fn a_steady_suite_runs_once_in_each_mode() {
    let suite = FakeSuite::new(&["a"], |_| Pass(vec![0]));
    let mut project = FastProject::new(2, &suite);
    assert_eq!((project.status(1), suite.count("a")), (Status::NoCoverage, 3));
    assert_eq!(Vec::from_iter(project.engine.coverage()[SOURCE].iter()), [(1, true), (2, false)]);
}

#[test]
fn a_test_that_fails_once_in_any_mode_is_flaky_and_kills_nothing() {
    for failing_run in 0..3 {
        let suite = FakeSuite::new(&["shaky"], move |it| {
            if it.count == failing_run || it.mutant.is_some() { Fail } else { Pass(vec![0]) }
        });
        let mut project = FastProject::new(1, &suite);
        assert_eq!((project.flaky(), project.status(0)), (vec!["shaky".to_owned()], Status::Survived));
    }
}

#[test]
fn a_test_that_fails_in_every_second_run_is_flaky() {
    let suite = FakeSuite::new(&["shaky"], |it| if it.count % 2 == 1 { Fail } else { Pass(vec![0]) });
    let mut project = FastProject::new(1, &suite);
    assert_eq!((project.flaky(), project.status(0)), (vec!["shaky".to_owned()], Status::Survived));
}

#[test]
fn a_test_that_always_fails_stops_the_fast_engine() {
    let error = FastProject::prepare(1, &[FakeSuite::new(&["red"], |_| Fail)]).err().unwrap();
    assert_eq!(error.to_string(), "its tests fail on the fast engine with no mutant\nall tests: red failed");
}

#[test]
fn one_crash_blames_no_test() {
    let suite = FakeSuite::new(&["a"], |it| {
        if it.count == 0 {
            Crash
        } else if it.mutant.is_some() {
            Fail
        } else {
            Pass(vec![0])
        }
    });
    let mut project = FastProject::new(1, &suite);
    assert_eq!((project.flaky(), project.killer(0)), (vec![], "a".to_owned()));
}

#[test]
fn a_file_whose_instrumentation_fails_a_test_goes_to_the_plain_engine() {
    let suite = FakeSuite::new(&["reads"], |it| if it.is_instrumented { Crash } else { Pass(vec![]) });
    let mut project = FastProject::new(1, &suite);
    assert_eq!(project.fallback(0), "all tests fails when code.fake is instrumented");
    assert!(project.engine.coverage().is_empty());
}

#[test]
fn a_test_that_passes_once_in_a_process_is_not_flaky() {
    let suite = FakeSuite::new(&["once"], |it| {
        if it.earlier.contains(&"once") || it.mutant == Some(0) { Fail } else { Pass(vec![0, 1]) }
    });
    let mut project = FastProject::new(2, &suite);
    assert_eq!((project.status(0), project.status(1), project.flaky()), (Status::Killed, Status::Survived, vec![]));
}

#[test]
fn a_test_that_needs_an_earlier_one_runs_after_it() {
    let suite = FakeSuite::new(&["opens", "uses"], |it| match it.test {
        "opens" => Pass(vec![]),
        _ if !it.earlier.contains(&"opens") || it.mutant == Some(0) => Fail,
        _ => Pass(vec![0, 1]),
    });
    let mut project = FastProject::new(2, &suite);
    assert_eq!((project.killer(0), project.status(1)), ("uses".to_owned(), Status::Survived));
}

#[test]
fn code_that_fills_a_cache_is_judged_by_the_tests_that_read_the_cache() {
    let suite = FakeSuite::new(&["fills", "checks"], |it| match it.test {
        "fills" => Pass(if it.earlier.contains(&"fills") { vec![] } else { vec![0] }),
        _ if it.mutant.is_some() && it.earlier.contains(&"fills") => Fail,
        _ => Pass(vec![]),
    });
    assert_eq!(FastProject::new(1, &suite).killer(0), "checks");
}

#[test]
fn a_count_that_falls_means_a_cache_unless_it_keeps_changing() {
    for (counts, later_test_runs) in [([5, 4, 4], true), ([5, 4, 6], false)] {
        let mut suite = FakeSuite::new(&["counts", "later"], move |it| match it.test {
            "counts" => Pass(vec![0; counts[it.count.min(2)]]),
            _ => Pass(vec![]),
        });
        (suite.modes, suite.shared_process) = (&[RunMode::Repeated], None);
        let mut project = FastProject::new(1, &suite);
        let before = suite.count("later");
        assert_eq!((project.status(0), suite.count("later") > before), (Status::Survived, later_test_runs));
    }
}

#[test]
fn tests_that_pass_only_together_count_as_one() {
    let mut suite = FakeSuite::new(&["opens", "uses"], |it| match it.test {
        "uses" if it.earlier.is_empty() || it.mutant.is_some() => Fail,
        _ => Pass(vec![0]),
    });
    suite.modes = &[RunMode::Isolated];
    let mut project = FastProject::new(1, &suite);
    assert_eq!((project.engine.test_count(), project.killer(0)), (1, "all tests".to_owned()));
}

#[test]
fn a_test_that_fails_alone_by_chance_is_flaky_and_splits_no_group() {
    let mut suite =
        FakeSuite::new(&["firm", "shaky"], |it| if (it.test, it.count) == ("shaky", 1) { Fail } else { Pass(vec![0]) });
    suite.modes = &[RunMode::Isolated];
    let project = FastProject::new(1, &suite);
    assert_eq!((project.engine.test_count(), project.flaky(), suite.count("firm")), (2, vec!["shaky".to_owned()], 2));
}

#[test]
fn a_mutant_survives_only_if_every_suite_passes() {
    let lax = FakeSuite::new(&["lax"], |_| Pass(vec![0, 1]));
    let strict = FakeSuite::new(&["idle", "strict"], |it| match it.test {
        "idle" => Pass(vec![]),
        _ if it.mutant == Some(0) => Fail,
        _ => Pass(vec![0, 1]),
    });
    // There are more suites than a worker keeps runners for.
    let mut project = FastProject::prepare(2, &[vec![lax; 5], vec![strict]].concat()).unwrap();
    assert_eq!(project.killer(0), "strict");
    let survivor = project.verdict(1);
    assert_eq!((survivor.status, survivor.reaching_tests), (Status::Survived, 6));
}

#[test]
fn a_cache_that_a_flaky_test_fills_is_judged_by_the_other_tests() {
    let mut suite = FakeSuite::new(&["shaky", "checks"], |it| match it.test {
        "shaky" if it.count == 0 => Fail,
        "shaky" => Pass(if it.earlier.is_empty() { vec![0] } else { vec![] }),
        _ if it.mutant.is_some() => Fail,
        _ => Pass(vec![]),
    });
    suite.modes = &[RunMode::Repeated];
    assert_eq!(FastProject::new(1, &suite).killer(0), "checks");
}

#[test]
fn a_test_that_reaches_nothing_is_not_repeated_when_another_proves_flaky() {
    let mut suite = FakeSuite::new(&["shaky", "once"], |it| match it.test {
        "shaky" if it.count == 0 => Fail,
        "shaky" => Pass(vec![0]),
        _ if it.earlier.contains(&"once") => Fail,
        _ => Pass(vec![]),
    });
    suite.modes = &[RunMode::Repeated];
    assert_eq!(FastProject::new(1, &suite).flaky(), ["shaky"]);
}
