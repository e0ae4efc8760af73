//! The [`TrialRunner`] for every Python test framework. It gives each trial to the cheapest fork that has the isolation asked for.
//!
//! | the mutated code | warm trial | fresh trial |
//! |---|---|---|
//! | runs in tests | swapped in the warm fork | swapped in a new fork of the collected suite |
//! | keeps results for later tests | swapped in a new fork | the same |
//! | runs at import | imported, with a few tests collected | imported, with all tests collected |
//!
//! In an unfiltered trial the framework also finishes its session. If the project has hooks for that, it starts the session too.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::entries::PythonEntryLog;
use super::fork_servers::ForkServers;
use super::protocol::{
    ForkMode, ForkPoint, PythonCallRequest, PythonMutantEdit, PythonOutcome, PythonTrialReply, PythonTrialRequest,
    test_function,
};
use super::suite::PythonSuite;
use crate::adapter::{ProbeId, RunnerFactory, StartPoint, StartState, Trial, TrialOutcome, TrialRunner, WorkerEnv};
use crate::model::{Mutant, TestId};
use crate::python::project::bytecode;

/// The test time that a warm trial is worth. It saves one fork, which costs about this much.
pub const WARM_BUDGET: Duration = Duration::from_millis(10);
/// A timeout in the warm fork proves nothing, so a mutant gets only this much grace there.
const WARM_GRACE: Duration = Duration::from_millis(50);
/// Collecting a test function costs more than running it, so a partial collection takes at most this many.
const MAX_COLLECTED_FUNCTIONS: usize = 16;

/// Where and how the process for a trial is forked.
#[derive(Clone, Copy, PartialEq, Eq)]
struct ForkChoice {
    point: ForkPoint,
    mode: ForkMode,
}

const WARM_FORK: ForkChoice = ForkChoice { point: ForkPoint::Tests, mode: ForkMode::Warm };
const NEW_FORK: ForkChoice = ForkChoice { point: ForkPoint::Tests, mode: ForkMode::Fresh };

impl RunnerFactory for Arc<PythonSuite> {
    fn start(&self, env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>> {
        Ok(Box::new(PythonTrialRunner {
            suite: self.clone(),
            servers: None,
            entries: PythonEntryLog::create(&self.code, env)?,
            has_started_interpreter: false,
            is_warm_fork_spoiled: false,
            passed_in_warm_fork: None,
            unswappable: HashSet::new(),
        }))
    }

    fn can_combine(&self, mutant: usize) -> bool {
        let is_in_function = self.code.site(mutant).is_some_and(|(_, site)| site.function.is_some());
        is_in_function && !self.activations[mutant].needs_import
    }

    fn can_record_calls(&self, _mutant: usize) -> bool {
        true
    }
}

/// Runs one worker's trials of a suite.
struct PythonTrialRunner {
    suite: Arc<PythonSuite>,
    /// The guest, which starts with the first trial and again after an error.
    servers: Option<ForkServers>,
    entries: PythonEntryLog,
    /// Whether the last trial has run a test that starts a new interpreter.
    has_started_interpreter: bool,
    is_warm_fork_spoiled: bool,
    /// The mutant with which a test has passed in the warm fork. No control has followed that test, so the state that it
    /// has left there may fail a test with another mutant.
    passed_in_warm_fork: Option<usize>,
    /// The mutants whose code could not be swapped into loaded functions, and which are therefore imported.
    unswappable: HashSet<usize>,
}

impl TrialRunner for PythonTrialRunner {
    fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        let began = Instant::now();
        let outcome = self.activate_and_run(env, trial);
        let killer = if let Ok(TrialOutcome::Failed(killer)) = outcome { killer } else { None };
        let mut tests = trial.tests.iter().copied().take_while(|&test| Some(test) != killer).chain(killer);
        self.has_started_interpreter = tests.any(|test| self.suite.starts_interpreter[test]);
        if trial.is_unfiltered {
            tracing::debug!(code = ?trial.code, seconds = began.elapsed().as_secs_f64(), "ran {} unfiltered", self.suite.invocation.framework.name);
        }
        outcome.unwrap_or_else(|error| {
            let exception = self.servers.take().and_then(ForkServers::end);
            let reason = exception.map_or_else(|| error.to_string(), |exception| format!("{error}: {exception}"));
            TrialOutcome::Inconclusive(reason.into())
        })
    }

    fn entered_functions(&self) -> Option<Vec<ProbeId>> {
        self.entries.probes().filter(|_| !self.has_started_interpreter)
    }

    fn reset(&mut self) {
        self.is_warm_fork_spoiled = true;
    }

    fn start_point(&self, mutant: usize, start_state: StartState) -> Option<StartPoint> {
        match self.choose_fork(Some(mutant), start_state) {
            NEW_FORK if self.uses_shared_fixtures(start_state) => None,
            NEW_FORK => Some(StartPoint(0)),
            ForkChoice { point: ForkPoint::Import { file }, mode } => {
                Some(StartPoint(1 + 2 * file + usize::from(mode == ForkMode::Partial)))
            }
            _ => None,
        }
    }
}

impl Drop for PythonTrialRunner {
    fn drop(&mut self) {
        self.servers.take().map(ForkServers::end);
    }
}

impl PythonTrialRunner {
    /// Runs a trial. If the guest cannot swap the mutant in, no test has run yet, and the mutant is imported instead.
    fn activate_and_run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> Result<TrialOutcome> {
        let mut fork = self.choose_fork(trial.code.mutant(), trial.start_state);
        if trial.is_unfiltered && self.suite.has_finish_hooks && fork.point == ForkPoint::Tests {
            fork.point = ForkPoint::Start;
        }
        let mutant = trial.code.active_mutant();
        let tests = match fork.mode {
            ForkMode::Partial => self.tests_of_first_functions(trial.tests),
            _ => trial.tests.to_vec(),
        };
        let narrowed = Trial { tests: &tests, ..*trial };
        let can_kill = fork == WARM_FORK && mutant.is_some() && trial.calls.is_none();
        if can_kill && self.passed_in_warm_fork.take_if(|it| Some(*it) != mutant).is_some() {
            self.reset();
        }
        let reply = self.run_in(fork, env, &narrowed)?;
        if fork == WARM_FORK && mutant.is_some() && reply.test != tests.first().copied() {
            self.passed_in_warm_fork = mutant;
        }
        match (reply.outcome, mutant) {
            (PythonOutcome::Unswappable, Some(mutant))
                if fork.point == ForkPoint::Tests && trial.combined.is_empty() =>
            {
                self.unswappable.insert(mutant);
                // The next server must not take the files that this one has restored for its own.
                env.sandbox.reset()?;
                self.activate_and_run(env, trial)
            }
            _ => Ok(trial_outcome(reply, fork)),
        }
    }

    /// Returns the fork for a trial of this mutant or its control, or for one that concerns no mutant.
    fn choose_fork(&self, mutant: Option<usize>, start_state: StartState) -> ForkChoice {
        let suite = &self.suite;
        let is_warm = start_state == StartState::Warm;
        let collecting = |point| ForkChoice { point, mode: if is_warm { ForkMode::Partial } else { ForkMode::Fresh } };
        match mutant {
            _ if !suite.can_fork => collecting(ForkPoint::Start),
            Some(mutant) if suite.activations[mutant].needs_import || self.unswappable.contains(&mutant) => {
                collecting(ForkPoint::Import { file: suite.code.file_of(mutant) })
            }
            Some(mutant) if suite.activations[mutant].needs_new_fork => NEW_FORK,
            _ if is_warm => WARM_FORK,
            _ => NEW_FORK,
        }
    }

    fn uses_shared_fixtures(&self, start_state: StartState) -> bool {
        self.suite.shares_fixtures && start_state == StartState::Warm
    }

    /// Returns the tests of the first few test functions, in the suite's order.
    fn tests_of_first_functions(&self, tests: &[TestId]) -> Vec<TestId> {
        let mut functions = HashSet::new();
        let is_wanted = |test: &TestId| {
            let function = test_function(&self.suite.tests[*test].name);
            functions.contains(function) || functions.len() < MAX_COLLECTED_FUNCTIONS && functions.insert(function)
        };
        let mut wanted: Vec<TestId> = tests.iter().copied().filter(is_wanted).collect();
        wanted.sort_unstable();
        wanted
    }

    fn run_in(&mut self, fork: ForkChoice, env: &mut WorkerEnv, trial: &Trial) -> Result<PythonTrialReply> {
        let is_after_fixtures = fork.point == ForkPoint::Tests && self.uses_shared_fixtures(trial.start_state);
        let (suite, point) = (&self.suite, if is_after_fixtures { ForkPoint::Fixtures } else { fork.point });
        let has_warm_fork = point == if suite.shares_fixtures { ForkPoint::Fixtures } else { ForkPoint::Tests };
        let servers = match &mut self.servers {
            Some(servers) => servers,
            none => none.insert(ForkServers::start(suite, &self.entries, env)?),
        };
        if suite.has_fork {
            servers.ensure_server(point)?;
        }
        let mutants = Vec::from_iter(trial.code.active_mutant().into_iter().chain(trial.combined.iter().copied()));
        if !mutants.is_empty() {
            self.entries.log.clear()?;
        }
        let request = PythonTrialRequest {
            mutants: mutants.iter().map(|&mutant| mutant_edit(suite, mutant)).collect(),
            tests: trial.tests,
            mode: fork.mode,
            runs_all: trial.runs_all,
            discards_warm_fork: has_warm_fork && std::mem::take(&mut self.is_warm_fork_spoiled),
            is_unfiltered: trial.is_unfiltered,
            calls: trial.calls.map(|it| PythonCallRequest {
                log: &it.log,
                file: env.path(&it.file),
                function: &it.function,
            }),
        };
        let time_limit = if fork == WARM_FORK && !mutants.is_empty() && trial.calls.is_none() {
            let usual = suite.one_time_cost + trial.tests.iter().map(|&test| suite.tests[test].duration).sum();
            trial.time_limit.min(usual.mul_f64(trial.time_factor) + WARM_GRACE)
        } else {
            trial.time_limit
        };

        let mut on_disk: BTreeMap<&str, Vec<&Mutant>> = BTreeMap::new();
        for mutant in mutants.iter().filter(|&&it| suite.activations[it].needs_disk).map(|&it| &suite.code.mutants[it])
        {
            on_disk.entry(&mutant.source.path).or_default().push(mutant);
        }
        for (file, mutants) in &mut on_disk {
            env.sandbox.write(file, file_with(mutants))?;
        }
        bytecode::remove(env, on_disk.keys());
        let reply = if suite.has_fork {
            servers.run_in_fork(point, &request, time_limit, env)
        } else {
            self.servers
                .take()
                .context("polymut's Python process is not running")?
                .run_without_fork(&request, time_limit)
        };
        for file in on_disk.keys() {
            env.sandbox.restore(file)?;
        }
        bytecode::remove(env, on_disk.keys());
        reply
    }
}

fn mutant_edit(suite: &PythonSuite, mutant: usize) -> PythonMutantEdit<'_> {
    PythonMutantEdit {
        file: suite.code.file_of(mutant),
        edit: (&suite.code.mutants[mutant]).into(),
        function: suite.code.site(mutant).and_then(|(_, site)| site.function.as_ref()),
    }
}

/// Returns the content of a file with one or more of its mutants, which do not overlap.
fn file_with(mutants: &mut [&Mutant]) -> Vec<u8> {
    if let [only] = mutants {
        return only.mutated_file();
    }
    mutants.sort_by_key(|mutant| mutant.span);
    let source = &mutants[0].source;
    let mut text = source.text.clone();
    mutants.iter().rev().for_each(|mutant| text.replace_range(mutant.span.range(), &mutant.replacement));
    source.encode(&text).into_owned()
}

fn trial_outcome(reply: PythonTrialReply, fork: ForkChoice) -> TrialOutcome {
    let inconclusive = |reason: &'static str| TrialOutcome::Inconclusive(reason.into());
    match reply.outcome {
        PythonOutcome::TimedOut | PythonOutcome::Crashed if fork == WARM_FORK => inconclusive("the warm fork ended"),
        PythonOutcome::Passed => TrialOutcome::Passed,
        PythonOutcome::LeftState => TrialOutcome::LeftState,
        PythonOutcome::Failed if !reply.failures.is_empty() => TrialOutcome::Failures(reply.failures),
        PythonOutcome::Failed | PythonOutcome::Crashed => TrialOutcome::Failed(reply.test),
        PythonOutcome::CompileError => TrialOutcome::CompileError(reply.message),
        PythonOutcome::TimedOut => TrialOutcome::TimedOut,
        PythonOutcome::Forgiven => inconclusive("a hook makes the run pass although a test fails"),
        PythonOutcome::ExitedEarly => inconclusive("it ends the tests' process with exit code 0"),
        PythonOutcome::NotCollected => inconclusive("its tests were not collected"),
        PythonOutcome::Unswappable => inconclusive("its code cannot be swapped into the running tests"),
        PythonOutcome::Started | PythonOutcome::Stopped => inconclusive("the fork server answered out of turn"),
    }
}
