//! The scheduler's rules, tested with real worker threads against a scripted runner.

use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use anyhow::{Result, bail};

use super::job::ProjectJob;
use super::pool::run_jobs;
use super::settings::WorkerSettings;
use crate::adapter::{InstrumentedCode, Instrumenter, TrialOutcome, WorkerEnv};
use crate::debug::InternalError;
use crate::engine::Timeouts;
use crate::engine::fake::Effect::{Fail, Pass, Report};
use crate::engine::fake::{self, Effect, FakeRepository, FakeSuite, SOURCE, TestCall};
use crate::model::Status::{Killed, Survived};
use crate::model::{
    Diagnosis, Engine, Event, LanguageName, Mutant, ProcessReuse, Project, ProjectSettings, Source, Status, Verdict,
};
use crate::sandbox::Secrets;

/// Only so that a broken scheduler fails its test and does not hang it.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

fn job(folder: &str, mutants: usize, suite: FakeSuite) -> ProjectJob {
    let (path, source) = (folder.to_owned(), format!("{folder}/{SOURCE}"));
    let (language, settings) = (LanguageName("fake"), ProjectSettings::default());
    ProjectJob {
        language: None,
        mutants: fake::mutants(&source, mutants),
        project: Arc::new(Project { path, language, sources: vec![source], settings }),
        tools: fake::tools(&[suite]),
        cache_name: folder.to_owned(),
        measured_files: Vec::new(),
        earlier_statuses: vec![Status::Pending; mutants],
        reliability: Arc::default(),
        ranks: None,
        changed_tests: BTreeSet::new(),
        needing_changed_test: Vec::new(),
        history: None,
        unread_files: BTreeSet::new(),
        module_files: Vec::new(),
    }
}

/// A test that reaches the first `mutants` mutants, and kills those with an even number.
fn kills_even(call: &TestCall, mutants: usize) -> Effect {
    if call.mutant.is_some_and(|mutant| mutant % 2 == 0) { Fail } else { Pass((0..mutants).collect()) }
}

fn healthy_job(folder: &str, mutants: usize) -> ProjectJob {
    job(folder, mutants, FakeSuite::new(&["a"], move |call| kills_even(call, mutants)))
}

fn even_killed(mutants: usize) -> Vec<Vec<Status>> {
    (0..mutants).map(|mutant| vec![if mutant % 2 == 0 { Killed } else { Survived }]).collect()
}

/// All that the workers reported about one job.
#[derive(Default)]
struct JobLog {
    /// Every verdict of each mutant, in order.
    verdicts: Vec<Vec<Verdict>>,
    voided: Vec<usize>,
    warnings: Vec<String>,
    errors: Vec<String>,
    /// The flaky tests, and whether the tests clashed, from each event that said that the job is finished.
    endings: Vec<(Vec<String>, bool)>,
}

impl JobLog {
    fn statuses(&self) -> Vec<Vec<Status>> {
        self.verdicts.iter().map(|all| all.iter().map(|verdict| verdict.status).collect()).collect()
    }

    fn fallbacks(&self) -> Vec<(Engine, Option<&str>)> {
        self.verdicts.iter().flatten().map(|verdict| (verdict.engine, verdict.fallback.as_deref())).collect()
    }

    fn add(&mut self, event: Event) {
        match event {
            Event::Judged { mutant, verdict } => self.verdicts[mutant].push(verdict),
            Event::VerdictWithdrawn { mutant } => self.voided.push(mutant),
            Event::Warned(warning) => self.warnings.push(warning),
            Event::ProjectFailed(error) => self.errors.push(error.to_string()),
            Event::Finished { flaky_tests, clashed, .. } => self.endings.push((flaky_tests, clashed)),
            _ => {}
        }
    }
}

fn run_with(workers: usize, jobs: &[ProjectJob], on_events: impl FnMut(Vec<(usize, Event)>)) -> Result<()> {
    let repository = FakeRepository::new(jobs.iter().map(|job| &*job.mutants[0].source)).unwrap();
    let settings = WorkerSettings {
        root: &repository.root(),
        snapshot: &repository.snapshot,
        secrets: Arc::new(Secrets::new(&repository.snapshot)),
        environment_variables: Vec::new(),
        engine: Engine::Fast,
        timeouts: Timeouts::default(),
        memory: 1 << 30,
        workers,
        finds_all_killers: false,
    };
    run_jobs(&settings, jobs, on_events)
}

fn try_run(workers: usize, jobs: &[ProjectJob]) -> (Vec<JobLog>, Result<()>) {
    let empty = |job: &ProjectJob| JobLog { verdicts: vec![Vec::new(); job.mutants.len()], ..JobLog::default() };
    let mut logs: Vec<JobLog> = jobs.iter().map(empty).collect();
    let result = run_with(workers, jobs, |events| events.into_iter().for_each(|(job, event)| logs[job].add(event)));
    (logs, result)
}

fn run(workers: usize, jobs: &[ProjectJob]) -> Vec<JobLog> {
    let (logs, result) = try_run(workers, jobs);
    result.unwrap();
    logs
}

/// A job whose trials wait until this many workers have joined it.
fn shared_job(folder: &str, mutants: usize, workers: usize) -> ProjectJob {
    let (seen, changed) = (Mutex::new(HashSet::new()), Condvar::new());
    let mut suite = FakeSuite::new(&["a"], move |call| {
        if call.mutant.is_some() {
            let mut seen = seen.lock().unwrap();
            seen.insert(std::thread::current().id());
            changed.notify_all();
            let (_seen, wait) = changed.wait_timeout_while(seen, LONGEST_WAIT, |it| it.len() < workers).unwrap();
            assert!(!wait.timed_out(), "too few workers have joined");
        }
        kills_even(call, mutants)
    });
    suite.test_duration = Duration::from_secs(60);
    job(folder, mutants, suite)
}

#[test]
fn several_workers_give_each_mutant_of_each_project_one_verdict() {
    for has_budget in [false, true] {
        let mut jobs = [shared_job("large", 40, 3), healthy_job("small", 5), healthy_job("tiny", 1)];
        for job in jobs.iter_mut().filter(|_| has_budget) {
            let count = job.mutants.len();
            job.ranks = Some((0..count).map(|mutant| mutant as f64 / count as f64).collect());
        }
        for (log, job) in run(3, &jobs).iter().zip(&jobs) {
            assert_eq!(log.statuses(), even_killed(job.mutants.len()));
            assert!(log.fallbacks().iter().all(|fallback| *fallback == (Engine::Fast, None)));
            assert_eq!(log.endings, [(vec![], false)]);
        }
    }
}

#[test]
fn a_mutant_that_the_fast_engine_cannot_judge_goes_to_the_plain_one_with_the_reason() {
    let suite = FakeSuite::new(&["a"], |call| match call.mutant {
        Some(2) if call.is_instrumented => Report(TrialOutcome::Inconclusive("no answer".into())),
        _ => kills_even(call, 3),
    });
    let log = &run(2, &[job("app", 3, suite)])[0];
    assert_eq!(log.statuses(), even_killed(3));
    assert_eq!(log.fallbacks(), [(Engine::Fast, None), (Engine::Fast, None), (Engine::Plain, Some("no answer"))]);
}

/// Checks a job in which a fast test kills the even mutants of four, and only the plain engine can kill mutant 1.
#[track_caller]
fn assert_only_survivors_go_to_plain(suites: &[FakeSuite], reason: &str) {
    let job = ProjectJob { tools: fake::tools(suites), ..healthy_job("app", 4) };
    let log = &run(1, &[job])[0];
    assert_eq!(log.statuses(), [[Killed], [Killed], [Killed], [Survived]]);
    assert_eq!(log.fallbacks(), [(Engine::Fast, None), (Engine::Plain, Some(reason))].repeat(2));
    assert_eq!((log.verdicts[3][0].diagnosis, &log.endings[0].0), (Some(Diagnosis::Unnoticed), &vec![]));
}

#[test]
fn a_test_that_fails_only_on_instrumented_code_leaves_the_other_kills_to_the_fast_engine() {
    let suite = FakeSuite::new(&["inspects", "a"], |call| match call.test {
        "inspects" if call.is_instrumented || call.has(1) => Fail,
        "inspects" => Pass(vec![]),
        _ => kills_even(call, 4),
    });
    assert_only_survivors_go_to_plain(&[suite], "inspects fails on the fast engine with no mutant");
}

#[test]
fn a_suite_with_no_fast_runner_leaves_the_other_kills_to_the_fast_engine() {
    let mut slow = FakeSuite::new(&["script"], |call| if call.has(1) { Fail } else { Pass(vec![]) });
    slow.fallback_reason = Some("it is a script".into());
    assert_only_survivors_go_to_plain(&[slow, FakeSuite::new(&["a"], |call| kills_even(call, 4))], "it is a script");
}

#[test]
fn one_failing_test_blocks_its_project_although_the_others_could_kill_every_mutant() {
    let suite = FakeSuite::new(&["red", "a"], |call| if call.test == "red" { Fail } else { kills_even(call, 1) });
    let log = &run(1, &[job("app", 1, suite)])[0];
    assert_eq!(log.statuses(), [[]]);
    assert!(log.errors[0].contains("fail even with no mutant"), "{:?}", log.errors);
}

struct FailingInstrumenter;

impl Instrumenter for FailingInstrumenter {
    fn instrument(&self, _: &mut WorkerEnv, _: &Arc<[Mutant]>, _: &[Arc<Source>]) -> Result<Arc<dyn InstrumentedCode>> {
        bail!("the instrumented build failed\nline 7")
    }
}

#[test]
fn a_project_that_cannot_be_instrumented_goes_to_the_plain_engine_with_the_reason() {
    let mut jobs = [healthy_job("awkward", 2), healthy_job("usual", 2)];
    jobs[0].tools.instrumenter = Some(Arc::new(FailingInstrumenter));
    let logs = run(2, &jobs);
    assert_eq!(logs[0].statuses(), even_killed(2));
    assert_eq!(logs[0].fallbacks(), [(Engine::Plain, Some("the instrumented build failed")); 2]);
    assert_eq!(logs[0].warnings, ["the slower plain engine takes over: the instrumented build failed\nline 7"]);
    assert_eq!(logs[1].fallbacks(), [(Engine::Fast, None); 2]);
}

/// Test `a` kills mutant 0. Then it fails in the first trial of mutant 1, and in the control that follows.
fn job_with_a_failing_control() -> ProjectJob {
    let runs_since_mutant_one = AtomicUsize::new(0);
    let mut suite = FakeSuite::new(&["a", "lax"], move |call| {
        let has_begun = call.test == "a" && (call.mutant == Some(1) || runs_since_mutant_one.load(SeqCst) > 0);
        let fails_by_chance = has_begun && runs_since_mutant_one.fetch_add(1, SeqCst) < 2;
        if fails_by_chance || (call.test, call.mutant) == ("a", Some(0)) { Fail } else { Pass(vec![0, 1]) }
    });
    suite.process_reuse = ProcessReuse::None;
    job("app", 2, suite)
}

#[test]
fn a_kill_by_a_test_that_later_proves_flaky_is_judged_again_without_that_test() {
    let log = &run(1, &[job_with_a_failing_control()])[0];
    assert_eq!(log.statuses(), [vec![Killed, Survived], vec![Survived]]);
    assert_eq!((&log.voided, &log.endings), (&vec![0], &vec![(vec!["a".to_owned()], false)]));
}

#[test]
fn a_kill_from_before_a_clash_is_judged_again() {
    let job = job_with_a_failing_control();
    // Two trials have overlapped, so another worker may have made the control fail.
    job.reliability.trial(|| std::thread::scope(|scope| _ = scope.spawn(|| job.reliability.trial(|| ()))));
    let log = &run(1, &[job])[0];
    assert_eq!(log.statuses(), [vec![Killed, Killed], vec![Survived]]);
    assert_eq!((&log.voided, &log.endings), (&vec![0], &vec![(vec![], true)]));
}

#[test]
fn a_failing_baseline_blocks_only_its_own_project() {
    for workers in [1, 3] {
        let logs = run(workers, &[job("broken", 2, FakeSuite::new(&["a"], |_| Fail)), healthy_job("usual", 4)]);
        assert_eq!((logs[0].statuses(), logs[0].errors.len()), (vec![vec![]; 2], 1));
        assert!(logs[0].errors[0].contains("fail even with no mutant"), "{:?}", logs[0].errors);
        assert_eq!((logs[1].statuses(), logs[1].errors.len()), (even_killed(4), 0));
    }
}

#[test]
fn a_runner_that_panics_blocks_only_its_own_project_and_is_an_internal_error() {
    for (workers, panicking_mutant, judged) in [(1, None, 0), (3, None, 0), (1, Some(1), 1), (3, Some(1), 1)] {
        let suite = FakeSuite::new(&["a"], move |call| {
            assert!(call.mutant != panicking_mutant, "the runner has a bug");
            kills_even(call, 3)
        });
        let (logs, result) = try_run(workers, &[job("buggy", 3, suite), healthy_job("usual", 4)]);
        assert_eq!(result.unwrap_err().downcast::<InternalError>().unwrap().0, "the runner has a bug");
        assert_eq!(logs[0].verdicts.concat().len(), judged);
        assert_eq!(
            logs[0].errors,
            ["internal error: the runner has a bug\nThis is a bug in polymut, not in the project."]
        );
        assert_eq!((logs[1].statuses(), logs[1].errors.len()), (even_killed(4), 0));
    }
}

#[test]
fn a_panic_while_handling_events_is_an_internal_error() {
    let result = run_with(2, &[healthy_job("app", 4)], |_| panic!("the handler has a bug"));
    assert_eq!(result.unwrap_err().downcast::<InternalError>().unwrap().0, "the handler has a bug");
}
