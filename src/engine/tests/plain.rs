//! The plain engine's rules.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::engine::fake::Effect::{Crash, Fail, Hang, Pass};
use crate::engine::fake::{self, FakeRepository, FakeSuite, SOURCE};
use crate::engine::{PlainEngine, Reliability, SandboxCheck, Timeouts};
use crate::model::{ProjectError, Status};

/// Judges this many mutants, and returns their statuses and the flaky tests.
fn judge(count: usize, suites: &[FakeSuite], timeouts: Timeouts) -> Result<(Vec<Status>, Vec<String>)> {
    let (mutants, reliability) = (fake::mutants(SOURCE, count), Arc::<Reliability>::default());
    let repository = FakeRepository::new([&*mutants[0].source])?;
    let (tools, env) = (fake::tools(suites), repository.open_env()?);
    let mut engine = PlainEngine::start(tools, env, timeouts, reliability.clone(), SandboxCheck::Needed)?;
    let statuses = (0..count).map(|index| Ok(engine.judge(index, &mutants[index], Status::Pending)?.status));
    Ok((statuses.collect::<Result<_>>()?, Vec::from_iter(reliability.flaky_tests())))
}

#[test]
fn a_failure_or_a_crash_in_any_suite_kills() {
    let first = FakeSuite::new(&["a"], |it| if it.mutant == Some(0) { Crash } else { Pass(vec![]) });
    let second = FakeSuite::new(&["b"], |it| if it.mutant == Some(1) { Fail } else { Pass(vec![]) });
    let (statuses, _) = judge(3, &[first, second], Timeouts::default()).unwrap();
    assert_eq!(statuses, [Status::Killed, Status::Killed, Status::Survived]);
}

#[test]
fn a_project_with_no_suite_has_no_coverage() {
    assert_eq!(judge(1, &[], Timeouts::default()).unwrap().0, [Status::NoCoverage]);
}

#[cfg(unix)]
#[test]
fn a_mutant_that_hangs_is_a_timeout() {
    let suite = FakeSuite::new(&["a"], |it| if it.mutant.is_some() { Hang } else { Pass(vec![]) });
    let timeouts = Timeouts { factor: 1.0, grace: Duration::from_millis(50) };
    assert_eq!(judge(1, &[suite], timeouts).unwrap().0, [Status::Timeout]);
}

#[test]
fn a_test_that_always_fails_is_named_in_the_error() {
    let error = judge(1, &[FakeSuite::new(&["red"], |_| Fail)], Timeouts::default()).unwrap_err();
    assert_eq!(error.downcast::<ProjectError>().unwrap().failing_tests, ["red"]);
}

#[test]
fn a_test_that_fails_once_is_flaky_in_a_baseline_or_a_trial() {
    let in_baseline = FakeSuite::new(&["shaky"], |it| if it.count == 0 { Fail } else { Pass(vec![]) });
    let first_trial = std::sync::Once::new();
    let in_trial = FakeSuite::new(&["shaky"], move |it| {
        let mut effect = Pass(vec![]);
        it.mutant.inspect(|_| first_trial.call_once(|| effect = Fail));
        effect
    });
    for suite in [in_baseline, in_trial] {
        assert_eq!(
            judge(1, &[suite], Timeouts::default()).unwrap(),
            (vec![Status::Survived], vec!["shaky".to_owned()])
        );
    }
}
