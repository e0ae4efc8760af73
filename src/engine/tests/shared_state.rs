//! How the fast engine judges mutants whose effect goes through state that no probe sees.

use std::time::Duration;

use super::FastProject;
use crate::adapter::infection_probe;
use crate::engine::FastOutcome;
use crate::engine::fake::Effect::{Fail, Pass};
use crate::engine::fake::{Effect, FakeSuite, TestCall};
use crate::model::Status::{self, Killed, Survived};

#[test]
fn a_later_test_that_never_runs_the_mutant_can_kill_it() {
    let suite = FakeSuite::new(&["leaks", "trips"], |it| match it.test {
        "leaks" => Pass(vec![0, 1]),
        _ if it.has(0) && it.earlier.contains(&"leaks") => Fail,
        _ => Pass(vec![]),
    });
    let mut project = FastProject::new(2, &suite);
    assert_eq!((project.killer(0), project.status(1)), ("trips".to_owned(), Survived));
}

#[test]
fn a_test_in_another_process_is_not_run() {
    let mut suite = FakeSuite::new(&["reaches", "apart"], |it| Pass(if it.test == "apart" { vec![] } else { vec![0] }));
    suite.shared_process = None;
    let mut project = FastProject::new(1, &suite);
    let before = suite.count("apart");
    assert_eq!((project.status(0), suite.count("apart")), (Survived, before));
}

#[test]
fn a_test_that_reads_the_code_judges_unreached_mutants_and_does_not_reach_them() {
    let mut suite = FakeSuite::new(&["runs", "reads"], |it| match it.test {
        "runs" => Pass(vec![0, 1]),
        _ if it.has(0) || it.has(2) => Fail,
        _ => Pass(vec![]),
    });
    (suite.shared_process, suite.inspecting_test) = (None, Some("reads"));
    let mut project = FastProject::new(4, &suite);
    assert_eq!([0, 1, 2, 3].map(|mutant| project.status(mutant)), [Killed, Survived, Killed, Status::NoCoverage]);
}

#[test]
fn a_check_that_only_an_unfiltered_run_makes_can_kill() {
    let suite = FakeSuite::new(&["first", "strict"], |it| match it.test {
        "first" => Pass(vec![]),
        _ if it.has(0) && it.is_unfiltered => Fail,
        _ => Pass(vec![0]),
    });
    assert_eq!(FastProject::new(1, &suite).killer(0), "strict");
}

#[test]
fn a_test_that_fails_only_without_an_earlier_one_kills_nothing() {
    let suite = FakeSuite::new(&["primes", "checks"], |it| match it.test {
        "primes" => Pass(vec![]),
        _ if it.has(1) || it.has(0) && !it.earlier.contains(&"primes") => Fail,
        _ => Pass(vec![0, 1]),
    });
    let mut project = FastProject::new(2, &suite);
    assert_eq!((project.status(0), project.status(1)), (Survived, Killed));
}

#[test]
fn an_infected_test_runs_first_and_the_others_only_in_the_unfiltered_run() {
    let mut suite = FakeSuite::new(&["same", "differs"], |it| match it.test {
        "same" if it.has(2) => Fail,
        "same" => Pass(vec![0, 1, 2]),
        _ if it.has(0) => Fail,
        _ => Pass([0, 1, 2].into_iter().flat_map(|mutant| [mutant, infection_probe(mutant)]).collect()),
    });
    suite.reports_infections = true;
    let mut project = FastProject::new(3, &suite);
    let before = suite.count("same");
    assert_eq!((project.status(1), suite.count("same") - before), (Survived, 1));
    assert_eq!((project.killer(0), project.killer(2)), ("differs".to_owned(), "same".to_owned()));
}

#[test]
fn the_floor_counts_only_the_infected_tests() {
    let mut suite = FakeSuite::new(&["a", "b", "same"], |it| {
        Pass(if it.test == "same" { vec![0] } else { vec![0, infection_probe(0)] })
    });
    suite.reports_infections = true;
    let engine = FastProject::new(1, &suite).engine;
    let least =
        [Killed, Survived, Status::Timeout, Status::CompileError].map(|it| engine.least_time(0, it).as_millis());
    assert_eq!(least, [1, 2, 1003, 0]);
}

const SLOW_SUITE: &[&str] = &["0", "1", "2", "3", "4", "5", "6", "7", "last"];

/// Judges eight mutants in a slow suite, and returns their statuses and the number of unfiltered runs.
fn judge_slow(reached_by: fn(usize) -> Vec<usize>, last: fn(&TestCall) -> Effect) -> (Vec<Status>, usize) {
    let mut suite =
        FakeSuite::new(SLOW_SUITE, move |it| it.test.parse().map_or_else(|_| last(it), |it| Pass(reached_by(it))));
    suite.test_duration = Duration::from_secs(10);
    let mut project = FastProject::new(8, &suite);
    let before = suite.count("last");
    assert!((0..8).all(|mutant| matches!(project.judge(mutant), FastOutcome::Waiting)));
    let mut statuses = vec![Status::Pending; 8];
    for timed in (0..8).flat_map(|it| project.engine.judge_waiting(it, &mut project.runners, &mut project.env)) {
        let FastOutcome::Decided(verdict) = timed.outcome else { panic!("{:?}", timed.outcome) };
        assert_eq!(std::mem::replace(&mut statuses[timed.mutant], verdict.status), Status::Pending);
    }
    (statuses, suite.count("last") - before)
}

#[test]
fn one_unfiltered_run_clears_survivors_that_no_test_shares() {
    assert_eq!(judge_slow(|test| vec![test], |_| Pass(vec![])), (vec![Survived; 8], 1));
}

#[test]
fn a_shared_run_that_fails_is_split() {
    let last = |it: &TestCall| if it.has(5) && it.earlier.contains(&"5") { Fail } else { Pass(vec![]) };
    let expected = Vec::from_iter((0..8).map(|mutant| if mutant == 5 { Killed } else { Survived }));
    assert_eq!(judge_slow(|test| vec![test], last).0, expected);
}

#[test]
fn survivors_share_a_run_although_another_test_needs_earlier_ones() {
    let needs_order = |it: &TestCall| if it.earlier.contains(&"0") { Pass(vec![]) } else { Fail };
    assert_eq!(judge_slow(|test| vec![test], needs_order), (vec![Survived; 8], 1));

    let notices = |it: &TestCall| if it.earlier.contains(&"0") && !it.has(5) { Pass(vec![]) } else { Fail };
    let expected = Vec::from_iter((0..8).map(|mutant| if mutant == 5 { Killed } else { Survived }));
    assert_eq!(judge_slow(|test| vec![test], notices).0, expected);
}

#[test]
fn mutants_that_one_test_reaches_cannot_hide_each_other() {
    // Mutant 0 removes a set-up, and mutant 1 its clean-up.
    let last = |it: &TestCall| if it.has(1) && !it.has(0) && it.earlier.contains(&"0") { Fail } else { Pass(vec![]) };
    let (statuses, _) = judge_slow(|test| if test == 0 { vec![0, 1] } else { vec![test] }, last);
    assert_eq!(statuses[..3], [Survived, Killed, Survived]);
}

#[test]
fn a_killer_that_fails_in_reverse_is_tried_alone_once_it_has_passed_alone() {
    let runs_before_the_second_kill = |passes: fn(&TestCall) -> bool| {
        let mut suite = FakeSuite::new(&["0", "1", "2", "3", "checks", "last"], move |it| match it.test {
            "checks" if it.mutant.is_some() || !passes(it) => Fail,
            "checks" => Pass(vec![0, 1]),
            _ => Pass(vec![]),
        });
        suite.test_duration = Duration::from_secs(1);
        let mut project = FastProject::new(2, &suite);
        assert_eq!(project.killer(0), "checks");
        let before = suite.count("0");
        assert_eq!(project.killer(1), "checks");
        suite.count("0") - before
    };
    assert_eq!(runs_before_the_second_kill(|it| it.earlier != ["last"]), 0);
    assert!(runs_before_the_second_kill(|it| it.earlier.contains(&"0")) > 0);
}
