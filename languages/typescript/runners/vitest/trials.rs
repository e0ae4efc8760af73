//! Runs trials in vitest's workers. Each file that holds one of a trial's tests runs whole.

use std::collections::{HashSet, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::protocol::{VitestFile, VitestRequest, VitestResponse};
use super::session::VitestSession;
use crate::adapter::{
    ProbeId, RunnerFactory, StartState, SuiteTrace, Trial, TrialCode, TrialOutcome, TrialRunner, WorkerEnv, tick_limit,
};
use crate::model::{FallbackReason, TestId};
use crate::system::ChannelError;
use crate::typescript::runners::node::NodeSuite;

/// What trials need to know from a suite's baseline. Files are named by their index in `files`.
pub(super) struct VitestBaseline {
    files: Vec<TracedVitestFile>,
    /// Vitest's id for each test.
    test_ids: Vec<String>,
    /// Each mutant with the files in which it runs before a statement with an external effect.
    external_effects: HashSet<(usize, usize)>,
    /// The mutants whose code runs only once in a worker.
    once_only: HashSet<ProbeId>,
    /// The extra time that a file may take in a new worker.
    start_time: Duration,
}

/// A test file, with what the baseline showed about it.
struct TracedVitestFile {
    file: VitestFile,
    tests: Range<TestId>,
    ticks: u64,
    /// Whether the file passes only once in a worker.
    needs_new_worker: bool,
}

impl VitestBaseline {
    /// Arranges the engine's conclusions by file. `files` are the suite's groups, in order.
    pub fn new(
        files: Vec<VitestFile>,
        trace: SuiteTrace,
        external_effects: HashSet<(usize, usize)>,
        start_time: Duration,
    ) -> Self {
        let first_test = |group: usize| trace.tests.partition_point(|test| test.group < group);
        let traced = |(group, file)| {
            let range = first_test(group)..first_test(group + 1);
            let tests = || trace.tests[range.clone()].iter();
            let ticks = tests().map(|test| test.ticks).max().unwrap_or_default();
            TracedVitestFile { file, ticks, needs_new_worker: tests().any(|test| test.needs_order), tests: range }
        };
        Self {
            files: files.into_iter().enumerate().map(traced).collect(),
            test_ids: trace.tests.iter().map(|test| test.key.clone().unwrap_or_default()).collect(),
            external_effects,
            once_only: trace.once_only.clone(),
            start_time,
        }
    }

    /// Returns the files that hold these tests, in the order of their first tests.
    fn files_of(&self, tests: &[TestId]) -> VecDeque<usize> {
        let mut is_listed = vec![false; self.files.len()];
        let files = tests.iter().map(|&test| self.files.partition_point(|file| file.tests.end <= test));
        files.filter(|&file| !std::mem::replace(&mut is_listed[file], true)).collect()
    }

    /// Returns whether the active mutant's effect in this file involves state that a worker keeps between runs.
    fn involves_worker_state(&self, code: TrialCode, file: usize) -> bool {
        code.active_mutant()
            .is_some_and(|mutant| self.once_only.contains(&mutant) || self.external_effects.contains(&(mutant, file)))
    }
}

/// The [`RunnerFactory`] for one vitest suite.
pub(super) struct VitestRunnerFactory {
    suite: NodeSuite,
    baseline: Arc<VitestBaseline>,
    /// The session that traced the baseline, until the first runner takes it over.
    warm_session: Mutex<Option<VitestSession>>,
}

impl VitestRunnerFactory {
    /// Makes the factory. `warm_session` must belong to the baseline's sandbox.
    pub fn new(suite: NodeSuite, baseline: VitestBaseline, warm_session: Option<VitestSession>) -> Self {
        Self { suite, baseline: Arc::new(baseline), warm_session: Mutex::new(warm_session) }
    }
}

impl RunnerFactory for VitestRunnerFactory {
    fn start(&self, env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>> {
        let warm_session = self.warm_session.lock().unwrap().take();
        let session = warm_session.map_or_else(|| VitestSession::new(env, &self.suite), Ok)?;
        let baseline = self.baseline.clone();
        Ok(Box::new(VitestTrialRunner { baseline, session, passed: HashSet::new(), interrupted: None }))
    }
}

/// The [`TrialRunner`] for one vitest suite.
struct VitestTrialRunner {
    baseline: Arc<VitestBaseline>,
    session: VitestSession,
    /// The latest mutant, with each file that has passed under it and would also pass in a new worker.
    passed: HashSet<(usize, usize)>,
    /// The last trial, if it ended as `Contaminated`. If the engine repeats it, it goes on where it stopped.
    interrupted: Option<VitestTrialProgress>,
}

/// How far a trial has got.
struct VitestTrialProgress {
    /// The parameters by which a repeat of the trial is recognised.
    identity: (TrialCode, Vec<TestId>, StartState, bool, Duration),
    remaining_files: VecDeque<usize>,
    next_needs_new_worker: bool,
    time_left: Duration,
    /// The tests that have failed so far, in a trial that runs all tests.
    failures: Vec<TestId>,
}

impl TrialRunner for VitestTrialRunner {
    fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        let mut progress = self.resume_or_begin(trial);
        while let Some(&file) = progress.remaining_files.front() {
            let involves_worker_state = self.baseline.involves_worker_state(trial.code, file);
            let needs_new_worker = std::mem::take(&mut progress.next_needs_new_worker)
                || involves_worker_state && trial.start_state == StartState::Fresh;
            match self.run_file(env, trial, file, needs_new_worker, &mut progress.time_left) {
                TrialOutcome::Contaminated => {
                    self.interrupted = Some(VitestTrialProgress { next_needs_new_worker: true, ..progress });
                    return TrialOutcome::Contaminated;
                }
                TrialOutcome::Passed if involves_worker_state || trial.runs_all => {}
                TrialOutcome::Passed => self.passed.extend(trial.code.active_mutant().map(|mutant| (mutant, file))),
                TrialOutcome::Failures(failed) => progress.failures.extend(failed),
                outcome if !trial.runs_all || matches!(outcome, TrialOutcome::Inconclusive(_)) => return outcome,
                // A file that crashes, hangs or fails outside its tests fails them all.
                _ => {
                    let tests = &self.baseline.files[file].tests;
                    progress.failures.extend(trial.tests.iter().filter(|test| tests.contains(test)));
                    progress.time_left = trial.time_limit;
                }
            }
            progress.remaining_files.pop_front();
        }
        if trial.runs_all { TrialOutcome::Failures(progress.failures) } else { TrialOutcome::Passed }
    }

    fn reset(&mut self) {
        self.interrupted = None;
        self.session.stop();
    }
}

impl VitestTrialRunner {
    fn resume_or_begin(&mut self, trial: &Trial) -> VitestTrialProgress {
        let identity = (trial.code, trial.tests.to_vec(), trial.start_state, trial.runs_all, trial.time_limit);
        if let Some(progress) = self.interrupted.take().filter(|progress| progress.identity == identity) {
            return progress;
        }
        let mut remaining_files = self.baseline.files_of(trial.tests);
        if let Some(active) = trial.code.active_mutant().filter(|_| !trial.runs_all) {
            self.passed.retain(|&(mutant, _)| mutant == active);
            remaining_files.retain(|&file| !self.passed.contains(&(active, file)));
        }
        let (next_needs_new_worker, time_left) = (is_strictly_fresh(trial), trial.time_limit);
        VitestTrialProgress { identity, remaining_files, next_needs_new_worker, time_left, failures: Vec::new() }
    }

    /// Runs one file of a trial, and subtracts its time from `time_left`.
    fn run_file(
        &mut self,
        env: &mut WorkerEnv,
        trial: &Trial,
        file: usize,
        needs_new_worker: bool,
        time_left: &mut Duration,
    ) -> TrialOutcome {
        let (baseline, session) = (&*self.baseline, &mut self.session);
        let traced = &baseline.files[file];
        let is_new_worker = match session.prepare(env, &traced.file, needs_new_worker || traced.needs_new_worker) {
            Ok(is_new) => is_new,
            Err(error) => return TrialOutcome::Inconclusive(FallbackReason::from_error(&error)),
        };
        let id_in_file = |test: &TestId| traced.tests.contains(test).then(|| baseline.test_ids[*test].as_str());
        let request = VitestRequest {
            mutant: trial.code.active_mutant(),
            // Each test has the ticks of its whole file, so the trial's sum is far too high.
            tick_limit: Some(trial.tick_limit.min(tick_limit(traced.ticks))),
            ignored: &Vec::from_iter(trial.ignored.iter().filter_map(id_in_file)),
            last: trial.last.as_ref().and_then(id_in_file),
            runs_all: trial.runs_all,
            trace: false,
        };
        let limit = *time_left + if is_new_worker { baseline.start_time } else { Duration::ZERO };
        let began = Instant::now();
        let response = session.run(env, &traced.file, request, limit);
        let elapsed = began.elapsed();

        if !is_new_worker && may_be_due_to_reuse(&response, trial) {
            session.retire_worker();
            return TrialOutcome::Contaminated;
        }
        // In a new worker, the mutant has set up state that no reset reaches and that the next trial would inherit.
        if traced.needs_new_worker || is_new_worker && baseline.involves_worker_state(trial.code, file) {
            session.retire_worker();
        }
        *time_left = limit.saturating_sub(elapsed);
        let test_with_id = |id: &String| traced.tests.clone().find(|&test| baseline.test_ids[test] == *id);
        let file_failed = TrialOutcome::GroupFailed(traced.tests.start);
        match response {
            Ok(response) if trial.runs_all && !response.failed.is_empty() => {
                TrialOutcome::Failures(response.failed.iter().filter_map(test_with_id).collect())
            }
            Ok(response) if response.has_reached_tick_limit => TrialOutcome::LoopLimitReached,
            Ok(response) if response.passed() => TrialOutcome::Passed,
            Ok(response) => match response.failed.first().and_then(test_with_id) {
                Some(killer) => TrialOutcome::Failed(Some(killer)),
                None => file_failed,
            },
            Err(ChannelError::Closed) => file_failed,
            Err(ChannelError::TimedOut) => TrialOutcome::TimedOut,
            Err(garbled) => TrialOutcome::Inconclusive(FallbackReason::from_error(&garbled)),
        }
    }
}

/// Returns whether a trial must start in a new worker, and can fail only in one.
/// That would cost too much in a trial that runs all tests, where failures are the rule.
fn is_strictly_fresh(trial: &Trial) -> bool {
    trial.start_state == StartState::Fresh && !trial.runs_all
}

/// Returns whether earlier runs in the same worker could have caused this result in a way that a control would not show.
fn may_be_due_to_reuse(response: &Result<VitestResponse, ChannelError>, trial: &Trial) -> bool {
    let response = match response {
        Ok(response) => response,
        Err(error) => return *error == ChannelError::Closed,
    };
    // The baseline reached the mutant in this file, so a cache that an earlier run filled may have hidden it.
    let has_missed_mutant = trial.code.active_mutant().is_some() && !response.was_mutant_hit;
    // An unhandled error may come from a promise or a timer of an earlier run.
    let has_only_unhandled_error = response.failed.is_empty() && !response.has_suite_error;
    match response {
        _ if response.has_reached_tick_limit => false,
        _ if response.passed() => has_missed_mutant,
        _ => has_missed_mutant || has_only_unhandled_error || response.has_timed_out || is_strictly_fresh(trial),
    }
}
