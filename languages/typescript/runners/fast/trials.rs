//! Runs trials in a driver's workers. Each file that holds one of a trial's tests runs whole, unless the tool selects tests.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;

use super::baseline::{NodeBaseline, TracedNodeFile};
use super::driver::NodeTool;
use super::protocol::{NodeCallRequest, NodeLimits, NodeRequest, NodeResponse};
use super::session::NodeSession;
use super::whole_run::{WholeNodeResult, WholeNodeRun};
use crate::adapter::{
    ProbeId, RunnerFactory, StartState, Trial, TrialCode, TrialOutcome, TrialRunner, WorkerEnv, tick_limit,
};
use crate::model::{FallbackReason, TestId};
use crate::system::ChannelError;
use crate::typescript::instrument::{RunnerTypeChecker, TypeChecker, TypeScriptCode};

/// The time that a worker gets beyond its limits, to end a loop by itself and report that.
const REPORT_TIME: Duration = Duration::from_millis(300);
/// A file that takes longer than this gets a new worker at once, so that a survivor need not run it again in one.
const SLOW_FILE: Duration = Duration::from_millis(600);
/// In a file that takes longer than this, the control of a kill first tries the killer without the tests before it.
const DIVISIBLE_FILE: Duration = Duration::from_millis(100);

/// The [`RunnerFactory`] for one suite.
pub(super) struct NodeRunnerFactory {
    pub tool: Arc<dyn NodeTool>,
    pub code: Arc<TypeScriptCode>,
    pub baseline: Arc<NodeBaseline>,
    /// The session that traced the baseline, until the first runner takes it over.
    pub warm_session: Mutex<Option<NodeSession>>,
}

impl RunnerFactory for NodeRunnerFactory {
    fn start(&self, env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>> {
        let warm_session = self.warm_session.lock().unwrap().take();
        Ok(Box::new(NodeTrialRunner {
            baseline: self.baseline.clone(),
            code: self.code.clone(),
            session: warm_session.map_or_else(|| NodeSession::new(env, self.tool.clone()), Ok)?,
            type_checker: None,
            runner_type_checker: self.code.take_runner_checker(env),
            passed: HashMap::new(),
            undivided: HashSet::new(),
            interrupted: None,
            entered: NodeEntries::default(),
        }))
    }

    fn can_combine(&self, mutant: usize) -> bool {
        !self.baseline.files.iter().any(|file| file.at_load.contains(&mutant))
    }

    fn can_record_calls(&self, _mutant: usize) -> bool {
        true
    }
}

/// The [`TrialRunner`] for one suite.
struct NodeTrialRunner {
    baseline: Arc<NodeBaseline>,
    code: Arc<TypeScriptCode>,
    session: NodeSession,
    type_checker: Option<TypeChecker>,
    runner_type_checker: Option<RunnerTypeChecker>,
    /// The latest mutant, with each sequence of files that has passed under it and would also pass in a new worker.
    /// The value says whether they have left files.
    passed: HashMap<(usize, Range<usize>), bool>,
    /// The files in which a test has failed without those before it.
    undivided: HashSet<usize>,
    /// The last trial, if it ended as `Contaminated`. If the engine repeats it, it goes on where it stopped.
    interrupted: Option<NodeTrialProgress>,
    entered: NodeEntries,
}

/// The function probes that all trials of the latest mutants have hit, since those trials skip what has passed.
#[derive(Default)]
struct NodeEntries {
    mutants: Vec<usize>,
    /// It is `None` if they may have run code unseen.
    probes: Option<Vec<ProbeId>>,
    /// Those that a file does not hit in the baseline.
    off_baseline: Vec<ProbeId>,
}

impl NodeEntries {
    /// Notes the probes that a file has hit, or with `None` that those are not known.
    fn add(&mut self, file: &TracedNodeFile, probes: Option<&[ProbeId]>) {
        self.probes = self.probes.as_deref().zip(probes).map(|(earlier, new)| [earlier, new].concat());
        self.off_baseline.extend(probes.into_iter().flatten().filter(|probe| !file.always_hit.contains(probe)));
    }
}

/// How far a trial has got.
struct NodeTrialProgress {
    /// The parameters by which a repeat of the trial is recognised.
    identity: (TrialCode, Vec<TestId>, StartState, bool, Duration),
    /// The mutants that are on.
    mutants: Vec<usize>,
    /// The sequences of files that have yet to run.
    remaining: VecDeque<Range<usize>>,
    next_needs_new_worker: bool,
    /// The tests that have failed so far, in a trial that runs all tests.
    failures: Vec<TestId>,
    /// Why a pass would prove nothing. A later file may still kill the mutant.
    doubt: Option<&'static str>,
    /// Whether a file has left files in the sandbox, and whether those were more than usual.
    has_left_files: bool,
    has_left_new_files: bool,
}

impl TrialRunner for NodeTrialRunner {
    fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        self.try_to_run(env, trial)
            .unwrap_or_else(|error| TrialOutcome::Inconclusive(FallbackReason::from_error(&error)))
    }

    fn entered_functions(&self) -> Option<Vec<ProbeId>> {
        self.entered.probes.clone()
    }

    fn functions_off_baseline(&self) -> Option<Vec<ProbeId>> {
        self.entered.probes.as_ref().filter(|_| !self.baseline.selects_tests).map(|_| self.entered.off_baseline.clone())
    }

    fn reset(&mut self) {
        self.interrupted = None;
        self.session.stop();
    }
}

impl NodeTrialRunner {
    fn try_to_run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> Result<TrialOutcome> {
        if let Some(mutant) = trial.code.active_mutant()
            && let Some(error) = self.type_error(env, mutant)?
        {
            return Ok(TrialOutcome::CompileError(error));
        }
        let (baseline, mut progress) = (self.baseline.clone(), self.resume_or_begin(trial));
        let (files, is_unfiltered) = (baseline.files_of(trial.tests), trial.is_unfiltered && !trial.runs_all);
        if is_unfiltered && files.iter().any(|&file| baseline.files[file].is_checked_in_whole_run) {
            return self.run_own_command(env, trial, &progress.mutants);
        }
        // The sandbox is reset before each sequence, so here no test would find what another file has left.
        let is_whole_suite = is_unfiltered && files.len() > 1 && files.len() == baseline.files.len();
        while !(is_whole_suite && progress.has_left_files)
            && let Some(sequence) = progress.remaining.pop_front()
        {
            match self.run_sequence(env, trial, sequence.clone(), &mut progress)? {
                TrialOutcome::Contaminated => {
                    progress.remaining.push_front(sequence);
                    self.interrupted = Some(NodeTrialProgress { next_needs_new_worker: true, ..progress });
                    return Ok(TrialOutcome::Contaminated);
                }
                TrialOutcome::Passed => {}
                TrialOutcome::Failures(failed) => progress.failures.extend(failed),
                outcome => return Ok(outcome),
            }
        }
        if is_whole_suite && progress.has_left_files {
            return self.run_own_command(env, trial, &progress.mutants);
        }
        Ok(match progress.doubt {
            _ if trial.runs_all => TrialOutcome::Failures(progress.failures),
            Some(doubt) => TrialOutcome::Inconclusive(doubt.into()),
            None if progress.has_left_new_files && baseline.files.len() > 1 => TrialOutcome::LeftState,
            None => TrialOutcome::Passed,
        })
    }

    /// Returns the error with which the project's build or its runner would reject a mutant's types.
    fn type_error(&mut self, env: &WorkerEnv, mutant: usize) -> Result<Option<String>> {
        match self.code.type_error(env, &mut self.type_checker, mutant)? {
            None => self.code.runner_type_error(env, &mut self.runner_type_checker, mutant),
            error => Ok(error),
        }
    }

    fn resume_or_begin(&mut self, trial: &Trial) -> NodeTrialProgress {
        let identity = (trial.code, trial.tests.to_vec(), trial.start_state, trial.runs_all, trial.time_limit);
        if let Some(progress) = self.interrupted.take().filter(|progress| progress.identity == identity) {
            return progress;
        }
        let mutants = Vec::from_iter(trial.code.active_mutant().into_iter().chain(trial.combined.iter().copied()));
        if !mutants.is_empty() && self.entered.mutants != mutants {
            self.entered = NodeEntries { mutants: mutants.clone(), probes: Some(Vec::new()), off_baseline: Vec::new() };
            self.passed.clear();
        }
        let (mut remaining, mut has_left_files) = (self.baseline.sequences(trial), false);
        if let ([active], false, None) = (&mutants[..], trial.runs_all, trial.calls) {
            let has_passed = |files: &Range<usize>| self.passed.get(&(*active, files.clone()));
            has_left_files = remaining.iter().any(|files| has_passed(files) == Some(&true));
            remaining.retain(|files| has_passed(files).is_none());
        }
        NodeTrialProgress {
            identity,
            mutants,
            remaining,
            next_needs_new_worker: is_strictly_fresh(trial),
            failures: Vec::new(),
            doubt: None,
            has_left_files,
            has_left_new_files: false,
        }
    }

    /// Runs the suite's own command with the mutants on.
    fn run_own_command(&mut self, env: &mut WorkerEnv, trial: &Trial, mutants: &[usize]) -> Result<TrialOutcome> {
        self.entered.probes.take_if(|_| !mutants.is_empty());
        let baseline = &self.baseline;
        self.session.make_room_for_own_command(env)?;
        let ignored = &Vec::from_iter(trial.ignored.iter().map(|&test| baseline.test_ids[test].as_str()));
        let time_limit = baseline.own_command_time.mul_f64(trial.time_factor) + trial.time_grace;
        let run = WholeNodeRun { mutants, ignored, time_limit, baseline_flag: None };
        Ok(match run.run(env, &*self.session.tool)?.0 {
            WholeNodeResult::Passed if baseline.files.iter().any(|file| file.reads_text_of(mutants)) => {
                TrialOutcome::Inconclusive("a test reads its code as text".into())
            }
            WholeNodeResult::Passed => TrialOutcome::Passed,
            WholeNodeResult::TimedOut => TrialOutcome::TimedOut,
            WholeNodeResult::Failed(id) => {
                // The engine repeats a kill with the killer's file alone. That brings back only its worker's state.
                let is_repeatable = |test: &TestId| {
                    baseline.selects_tests || baseline.files[baseline.file_of(*test)].file.shares.is_some()
                };
                let killer = trial.tests.iter().copied().find(|&test| Some(&baseline.test_ids[test]) == id.as_ref());
                TrialOutcome::Failed(killer.filter(is_repeatable))
            }
        })
    }

    /// Runs files in one worker with no reset in between, up to the first that fails.
    fn run_sequence(
        &mut self,
        env: &mut WorkerEnv,
        trial: &Trial,
        sequence: Range<usize>,
        progress: &mut NodeTrialProgress,
    ) -> Result<TrialOutcome> {
        let (baseline, mutants) = (self.baseline.clone(), progress.mutants.clone());
        let files = &baseline.files[sequence.clone()];
        let involves_worker_state = baseline.involves_worker_state(&mutants, sequence.clone());
        let meets_worker_state = involves_worker_state || files.iter().any(|file| file.uses_packages);
        let is_for_one_use = files.iter().any(|file| file.needs_new_worker);
        let effects = files.iter().flat_map(|traced| &traced.file.effects).copied().collect();
        let must_be_new = std::mem::take(&mut progress.next_needs_new_worker)
            || is_for_one_use
            || meets_worker_state && is_worth_a_new_worker(trial, files)
            || involves_worker_state && trial.start_state == StartState::Fresh;
        let is_new_worker = self.session.prepare(env, &files[0].file, must_be_new, Some(&effects))?;

        // The baseline reached the mutant here, so if it does not run, a cache from an earlier run has hidden it.
        let mut has_missed_mutant = !mutants.is_empty() && !files.iter().any(|file| file.reads_text_of(&mutants));
        let (mut outcome, mut failures, mut doubt, mut is_suspect) = (TrialOutcome::Passed, Vec::new(), None, false);
        for file in sequence.clone() {
            let response = self.run_file(env, trial, &mutants, file, file + 1 < sequence.end);
            if !mutants.is_empty() {
                self.entered.add(&baseline.files[file], response.as_ref().ok().and_then(|it| it.entered.as_deref()));
            }
            if let Ok(response) = &response {
                has_missed_mutant &= !response.was_mutant_hit;
                doubt = doubt.or(baseline.files[file].doubt_about(&mutants, response));
            }
            is_suspect |= may_be_due_to_reuse(&response, trial);
            let is_alive = response.is_ok();
            match outcome_of_file(&baseline, trial, file, response) {
                TrialOutcome::Passed => {}
                TrialOutcome::Failures(failed) if is_alive => failures.extend(failed),
                other => {
                    outcome = other;
                    break;
                }
            }
        }
        let is_timeout = matches!(outcome, TrialOutcome::LoopLimitReached | TrialOutcome::TimedOut);
        if !is_new_worker && (is_suspect || has_missed_mutant && !is_timeout) {
            self.session.retire_worker();
            return Ok(TrialOutcome::Contaminated);
        }
        // In a new worker, the mutant has set up state that no reset reaches and that the next trial would inherit.
        if is_for_one_use || is_new_worker && involves_worker_state {
            self.session.retire_worker();
        }
        if trial.runs_all {
            return Ok(match outcome {
                TrialOutcome::Passed => TrialOutcome::Failures(failures),
                TrialOutcome::Failures(last) => TrialOutcome::Failures([failures, last].concat()),
                other => other,
            });
        }
        if outcome == TrialOutcome::Passed {
            let left = env.sandbox.left_files();
            progress.doubt = progress.doubt.or(doubt.filter(|_| !mutants.is_empty()));
            progress.has_left_files |= !left.is_empty();
            let has_left_new_files = !mutants.is_empty() && !files[files.len() - 1].usually_leaves(&left);
            progress.has_left_new_files |= has_left_new_files;
            let is_as_in_new_worker = is_new_worker || !meets_worker_state;
            let is_final = doubt.is_none() && !has_left_new_files && is_as_in_new_worker && !baseline.selects_tests;
            if let ([mutant], true, None) = (&mutants[..], is_final, trial.calls) {
                self.passed.insert((*mutant, sequence), !left.is_empty());
            }
        }
        Ok(outcome)
    }

    /// Runs one file in the selected worker, with a time limit of its own by the trial's rule.
    fn run_file(
        &mut self,
        env: &WorkerEnv,
        trial: &Trial,
        mutants: &[usize],
        file: usize,
        is_followed: bool,
    ) -> Result<NodeResponse, ChannelError> {
        let (baseline, traced) = (&self.baseline, &self.baseline.files[file]);
        let (usual, warm_up) = match self.session.has_loaded(&traced.file) {
            true => (traced.durations.0, Duration::ZERO),
            false => (traced.durations.1, baseline.warm_up),
        };
        let (tests, loading) = match baseline.selects_tests {
            true => {
                (trial.time_limit, (usual.saturating_sub(traced.time_in_tests) + warm_up).mul_f64(trial.time_factor))
            }
            false => (usual.mul_f64(trial.time_factor) + trial.time_grace, warm_up.mul_f64(trial.time_factor)),
        };
        let id_in_file = |test: &TestId| traced.tests.contains(test).then(|| baseline.test_ids[*test].as_str());
        let selects_tests = baseline.selects_tests || trial.calls.is_some();
        let only = selects_tests.then(|| Vec::from_iter(trial.tests.iter().filter_map(id_in_file)));
        let request = NodeRequest {
            mutants,
            limits: Some(NodeLimits { loading: loading.as_secs_f64(), tests: tests.as_secs_f64() }),
            keeps: traced.file.shares.filter(|_| is_followed),
            ignored: &Vec::from_iter(trial.ignored.iter().filter_map(id_in_file)),
            only: only.as_deref(),
            is_reversed: false,
            last: trial.last.as_ref().and_then(id_in_file),
            runs_all: trial.runs_all,
            trace: false,
            calls: trial.calls.map(|request| NodeCallRequest { log: &request.log, key: request.key() }),
        };
        let limit = loading + tests + REPORT_TIME;
        let is_divisible = traced.durations.0 > DIVISIBLE_FILE && only.is_none() && !self.undivided.contains(&file);
        if let Some(killer) = request.last.filter(|_| is_divisible && trial.start_state == StartState::Warm) {
            let alone = self.session.run(env, &traced.file, NodeRequest { only: Some(&[killer]), ..request }, limit)?;
            // A control proves nothing in another worker.
            if alone.passed() || alone.must_replace.is_some() {
                return Ok(alone);
            }
            self.undivided.insert(file);
        }
        self.session.run(env, &traced.file, request, limit)
    }
}

/// Returns what a worker's answer about one file means for a trial.
fn outcome_of_file(
    baseline: &NodeBaseline,
    trial: &Trial,
    file: usize,
    response: Result<NodeResponse, ChannelError>,
) -> TrialOutcome {
    let traced = &baseline.files[file];
    let asked = || trial.tests.iter().copied().filter(|test| traced.tests.contains(test));
    let test_with_id = |id: &String| traced.tests.clone().find(|&test| baseline.test_ids[test] == *id);
    let killer = match response {
        Err(garbled @ ChannelError::Garbled(_)) => {
            return TrialOutcome::Inconclusive(FallbackReason::from_error(&garbled));
        }
        Ok(response) if response.may_be_due_to_switches => {
            return TrialOutcome::Inconclusive(
                "it runs out of time or stack in a module that Node loads itself".into(),
            );
        }
        Ok(response) if response.passed() => return TrialOutcome::Passed,
        Ok(response) if trial.runs_all && !response.failed.is_empty() => {
            return TrialOutcome::Failures(response.failed.iter().filter_map(test_with_id).collect());
        }
        // A file that crashes, hangs or fails outside its tests fails them all.
        _ if trial.runs_all => return TrialOutcome::Failures(asked().collect()),
        // Each test has the ticks of its whole file, so the trial's own limit is far too high.
        Ok(response) if response.is_over_time && response.ticks > tick_limit(traced.ticks) => {
            return TrialOutcome::LoopLimitReached;
        }
        Ok(NodeResponse { is_over_time: true, .. }) | Err(ChannelError::TimedOut) => return TrialOutcome::TimedOut,
        Ok(response) => response.failed.first().and_then(test_with_id),
        Err(ChannelError::Closed) => None,
    };
    match killer {
        // The file ran only because it comes before one that was asked for.
        _ if asked().next().is_none() => TrialOutcome::Failed(None),
        Some(_) => TrialOutcome::Failed(killer),
        None => TrialOutcome::GroupFailed(traced.tests.start),
    }
}

/// Returns whether these files should meet none of the state that other files and trials have left in a worker.
fn is_worth_a_new_worker(trial: &Trial, files: &[TracedNodeFile]) -> bool {
    let is_wanted = trial.start_state == StartState::Fresh || files.iter().any(|file| file.durations.0 > SLOW_FILE);
    is_wanted && !trial.runs_all && trial.calls.is_none()
}

/// Returns whether a trial must start in a new worker, and can fail only in one.
/// That would cost too much in a trial that runs all tests, where failures are the rule, or that only records calls.
fn is_strictly_fresh(trial: &Trial) -> bool {
    trial.start_state == StartState::Fresh && !trial.runs_all && trial.calls.is_none()
}

/// Returns whether earlier runs in the same worker could have caused a failure in a way that a control would not show.
fn may_be_due_to_reuse(response: &Result<NodeResponse, ChannelError>, trial: &Trial) -> bool {
    match response {
        Err(error) => *error == ChannelError::Closed,
        Ok(response) if response.passed() || response.is_over_time => false,
        Ok(response) => {
            // An unhandled error may come from a promise or a timer of an earlier run.
            let has_only_unhandled_error = response.failed.is_empty() && !response.has_suite_error;
            has_only_unhandled_error || response.has_timed_out || is_strictly_fresh(trial)
        }
    }
}
