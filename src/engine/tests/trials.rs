//! How the fast engine turns trials into verdicts: controls, timeouts, crashes and fallbacks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::FastProject;
use crate::adapter::TrialOutcome;
use crate::engine::fake::Effect::{Crash, Fail, Hang, Pass, Report};
use crate::engine::fake::{Effect, FakeSuite, TestCall};
use crate::model::{ProcessReuse, Status};

/// The runs of each test in a steady baseline.
const BASELINE_RUNS: usize = 3;

/// A suite with one test that passes its baseline, reaches both mutants, and follows the script in trials.
fn in_trials(script: impl Fn(&TestCall) -> Effect + Send + Sync + 'static) -> FakeSuite {
    FakeSuite::new(&["a"], move |it| if it.is_trial { script(it) } else { Pass(vec![0, 1]) })
}

fn under_the_mutant(effect: Effect) -> FastProject {
    FastProject::new(2, &in_trials(move |it| if it.mutant.is_some() { effect.clone() } else { Pass(vec![]) }))
}

#[test]
fn each_outcome_has_its_verdict() {
    for (effect, status) in [
        (Pass(vec![]), Status::Survived),
        (Fail, Status::Killed),
        (Crash, Status::Killed),
        (Report(TrialOutcome::GroupFailed(0)), Status::Killed),
        (Hang, Status::Timeout),
        (Report(TrialOutcome::LoopLimitReached), Status::Timeout),
        (Report(TrialOutcome::CompileError(String::new())), Status::CompileError),
    ] {
        assert_eq!(under_the_mutant(effect.clone()).status(0), status, "{effect:?}");
    }
}

#[test]
fn an_inconclusive_fresh_trial_goes_to_the_plain_engine() {
    assert_eq!(under_the_mutant(Report(TrialOutcome::Inconclusive("no answer".into()))).fallback(0), "no answer");
}

#[test]
fn a_failure_that_a_spoiled_warm_process_causes_is_no_kill() {
    let mut project = FastProject::new(2, &in_trials(|it| if it.earlier.is_empty() { Pass(vec![]) } else { Fail }));
    assert_eq!((project.status(0), project.status(1), project.flaky()), (Status::Survived, Status::Survived, vec![]));
}

#[test]
fn a_control_in_one_worker_vouches_for_no_kill_in_another() {
    let lacks_a_file = Arc::new(AtomicBool::new(false));
    let is_broken = lacks_a_file.clone();
    let mut suite = in_trials(move |it| {
        if it.mutant.is_some() || is_broken.load(Relaxed) {
            return Fail;
        }
        // This uses up the time for the checks that are optional.
        std::thread::sleep(Duration::from_millis(1200));
        Pass(vec![])
    });
    suite.process_reuse = ProcessReuse::None;
    let mut project = FastProject::new(2, &suite);
    assert_eq!(project.status(0), Status::Killed);
    project.runners = project.engine.start_runners(&mut project.env).unwrap();
    lacks_a_file.store(true, Relaxed);
    assert!(project.fallback(1).contains("fail with no mutant"));
}

#[test]
fn a_warm_pass_makes_a_survivor_only_where_the_runner_reloads_the_code() {
    for (process_reuse, runs) in
        [(ProcessReuse::KeepsState, 2), (ProcessReuse::ReloadsCode, 1), (ProcessReuse::None, 1)]
    {
        let mut suite = in_trials(|_| Pass(vec![]));
        (suite.process_reuse, suite.shared_process) = (process_reuse, None);
        assert_eq!(FastProject::new(2, &suite).status(0), Status::Survived);
        assert_eq!(suite.count("a") - BASELINE_RUNS, runs, "{process_reuse:?}");
    }
}

#[test]
fn a_test_whose_control_always_fails_gives_no_verdict() {
    let fallback = FastProject::new(2, &in_trials(|_| Fail)).fallback(0);
    assert_eq!(fallback, "its tests fail with no mutant when they run apart from the suite");
}

#[test]
fn a_test_that_proves_flaky_in_a_control_loses_its_earlier_kills() {
    let suite =
        in_trials(|it| if it.mutant.is_some() || it.count > 20 && it.count % 3 > 0 { Fail } else { Pass(vec![]) });
    let mut project = FastProject::new(2, &suite);
    assert_eq!(project.status(0), Status::Killed);
    assert!((0..20).any(|_| project.status(1) == Status::Survived));
    assert_eq!(project.flaky(), ["a"]);
    assert!(project.reliability.take_void_kills().contains(&0));
}

#[test]
fn a_control_that_fails_only_beside_another_worker_is_a_clash() {
    let mut suite = in_trials(|it| if it.count < BASELINE_RUNS + 2 { Fail } else { Pass(vec![]) });
    suite.process_reuse = ProcessReuse::None;
    let mut project = FastProject::new(2, &suite);
    project.reliability.trial(|| std::thread::scope(|scope| _ = scope.spawn(|| project.reliability.trial(|| ()))));
    assert_eq!((project.status(0), project.reliability.is_serial(), project.flaky()), (Status::Survived, true, vec![]));
}

#[test]
fn a_test_that_was_found_flaky_elsewhere_kills_only_if_it_fails_each_time() {
    for (failures, status) in [(5, Status::Survived), (usize::MAX, Status::Killed)] {
        let runs = AtomicUsize::new(0);
        let mut suite =
            in_trials(
                move |it| {
                    if it.mutant.is_some() && runs.fetch_add(1, Relaxed) < failures { Fail } else { Pass(vec![]) }
                },
            );
        suite.process_reuse = ProcessReuse::None;
        let mut project = FastProject::new(2, &suite);
        project.reliability.found_flaky(["a".to_owned()]);
        assert_eq!(project.status(0), status);
    }
}

#[test]
fn a_clash_voids_a_timeout_and_a_flaky_test_does_not() {
    let mut project = under_the_mutant(Hang);
    assert_eq!(project.status(0), Status::Timeout);
    project.reliability.found_flaky(["a".to_owned()]);
    assert!(project.reliability.take_void_kills().is_empty());
    project.reliability.found_clash();
    assert_eq!(project.reliability.take_void_kills(), [0]);
}

#[test]
fn a_kill_that_does_not_repeat_is_not_believed() {
    let suite = in_trials(|it| if it.count == BASELINE_RUNS { Fail } else { Pass(vec![]) });
    assert_eq!(FastProject::new(2, &suite).status(0), Status::Survived);
}

#[test]
fn a_fresh_timeout_is_paid_for_once_and_needs_a_control() {
    let mut endless = in_trials(|it| if it.mutant.is_some() { Hang } else { Pass(vec![]) });
    endless.process_reuse = ProcessReuse::None;
    assert_eq!((FastProject::new(2, &endless).status(0), endless.count("a") - BASELINE_RUNS), (Status::Timeout, 2));
    assert_eq!(FastProject::new(2, &in_trials(|_| Hang)).fallback(0), "its tests time out or fail with no mutant too");
}

#[test]
fn a_mutant_gets_more_time_while_its_control_is_slow_too() {
    let mut slow_at_first = in_trials(|it| if it.count < BASELINE_RUNS + 2 { Hang } else { Pass(vec![]) });
    slow_at_first.process_reuse = ProcessReuse::None;
    assert_eq!(FastProject::new(2, &slow_at_first).status(0), Status::Survived);
}

#[test]
fn a_warm_timeout_is_no_verdict() {
    let suite = in_trials(|it| if it.count == BASELINE_RUNS { Hang } else { Pass(vec![]) });
    assert_eq!(FastProject::new(2, &suite).status(0), Status::Survived);
}

#[test]
fn a_mutant_that_leaves_state_behind_must_pass_the_whole_suite() {
    let suite = FakeSuite::new(&["leaves", "trips"], |it| match (it.test, it.mutant) {
        ("leaves", None) => Pass(vec![0]),
        ("leaves", _) => Report(TrialOutcome::LeftState),
        (_, Some(_)) if it.earlier.contains(&"leaves") => Fail,
        _ => Pass(vec![]),
    });
    assert_eq!(FastProject::new(1, &suite).killer(0), "trips");
}

#[test]
fn a_contaminated_trial_is_repeated_once_for_each_group() {
    let mut suite =
        in_trials(|it| if it.count == BASELINE_RUNS { Report(TrialOutcome::Contaminated) } else { Pass(vec![]) });
    suite.process_reuse = ProcessReuse::None;
    assert_eq!(FastProject::new(2, &suite).status(0), Status::Survived);
    let fallback = under_the_mutant(Report(TrialOutcome::Contaminated)).fallback(0);
    assert_eq!(fallback, "its tests disturb each other in a reused process");
}

#[test]
fn the_kill_matrix_has_every_killer() {
    let suite =
        FakeSuite::new(
            &["a", "lax", "b"],
            |it| if it.mutant.is_some() && it.test != "lax" { Fail } else { Pass(vec![0]) },
        );
    let mut project = FastProject::new(1, &suite);
    let verdict = project.verdict(0);
    let kills = project.engine.all_kills(0, &verdict, &mut project.runners, &mut project.env);
    assert_eq!((Vec::from_iter(kills.killing), kills.reaching.len()), (vec![0, 2], 3));
}
