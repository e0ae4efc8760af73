//! The [`TrialRunner`] for pytest. It gives each trial to the cheapest fork that has the isolation asked for.
//!
//! | the mutated code | warm trial | fresh trial |
//! |---|---|---|
//! | runs in tests | swapped in the warm fork | swapped in a new fork of the collected suite |
//! | keeps results for later tests | swapped in a new fork | the same |
//! | runs at import | imported, with a few tests collected | imported, with all tests collected |

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::fork_servers::ForkServers;
use super::protocol::{
    ForkMode, ForkPoint, PytestOutcome, PytestTrialReply, PytestTrialRequest, PythonMutantEdit, test_function,
};
use super::suite::PytestSuite;
use crate::adapter::{RunnerFactory, StartPoint, StartState, Trial, TrialOutcome, TrialRunner, WorkerEnv};
use crate::model::TestId;
use crate::python::project::bytecode;

/// The test time that a warm trial is worth. It saves one fork, which costs about this much.
pub const WARM_BUDGET: Duration = Duration::from_millis(10);
/// Reaching the tick limit in the warm fork proves nothing, so the limit there is divided by this.
const WARM_TICK_DIVISOR: u64 = 20;
/// The multiplier for [`PytestSuite::shared_ticks`]. It equals the one that the engine uses for the tests' own ticks.
const SHARED_TICK_FACTOR: u64 = 100;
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

impl RunnerFactory for Arc<PytestSuite> {
    fn start(&self, _env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>> {
        Ok(Box::new(PytestTrialRunner {
            suite: self.clone(),
            servers: None,
            is_warm_fork_spoiled: false,
            unswappable: HashSet::new(),
        }))
    }
}

/// Runs one worker's trials of a pytest suite.
struct PytestTrialRunner {
    suite: Arc<PytestSuite>,
    /// The guest, which starts with the first trial and again after an error.
    servers: Option<ForkServers>,
    is_warm_fork_spoiled: bool,
    /// The mutants whose code could not be swapped into loaded functions, and which are therefore imported.
    unswappable: HashSet<usize>,
}

impl TrialRunner for PytestTrialRunner {
    fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        self.activate_and_run(env, trial).unwrap_or_else(|error| {
            let exception = self.servers.take().and_then(ForkServers::end);
            let reason = exception.map_or_else(|| error.to_string(), |exception| format!("{error}: {exception}"));
            TrialOutcome::Inconclusive(reason.into())
        })
    }

    fn reset(&mut self) {
        self.is_warm_fork_spoiled = true;
    }

    fn start_point(&self, mutant: usize, start_state: StartState) -> Option<StartPoint> {
        match self.choose_fork(Some(mutant), start_state) {
            NEW_FORK => Some(StartPoint(0)),
            ForkChoice { point: ForkPoint::Import { file }, mode } => {
                Some(StartPoint(1 + 2 * file + usize::from(mode == ForkMode::Partial)))
            }
            _ => None,
        }
    }
}

impl Drop for PytestTrialRunner {
    fn drop(&mut self) {
        self.servers.take().map(ForkServers::end);
    }
}

impl PytestTrialRunner {
    /// Runs a trial. If the guest cannot swap the mutant in, no test has run yet, and the mutant is imported instead.
    fn activate_and_run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> Result<TrialOutcome> {
        let fork = self.choose_fork(trial.code.mutant(), trial.start_state);
        let mutant = trial.code.active_mutant();
        let tests = match (fork.mode, trial.start_state) {
            (ForkMode::Partial, _) => self.tests_of_first_functions(trial.tests),
            (_, StartState::Warm) if mutant.is_some() => self.tests_within_warm_budget(trial.tests),
            _ => trial.tests.to_vec(),
        };
        let reply = self.run_in(fork, env, &Trial { tests: &tests, ..*trial })?;
        match (reply.outcome, mutant) {
            (PytestOutcome::Unswappable, Some(mutant)) if fork.point == ForkPoint::Tests => {
                self.unswappable.insert(mutant);
                return self.activate_and_run(env, trial);
            }
            (PytestOutcome::LoopLimitReached, _) if fork == WARM_FORK => self.is_warm_fork_spoiled = true,
            _ => {}
        }
        Ok(trial_outcome(reply, fork))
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

    /// Returns the leading tests that start within [`WARM_BUDGET`].
    fn tests_within_warm_budget(&self, tests: &[TestId]) -> Vec<TestId> {
        let mut spent = Duration::ZERO;
        let starts_in_time = |test: &TestId| {
            let before = spent;
            spent += self.suite.tests[*test].duration;
            before <= WARM_BUDGET
        };
        tests.iter().copied().take_while(starts_in_time).collect()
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

    fn run_in(&mut self, fork: ForkChoice, env: &mut WorkerEnv, trial: &Trial) -> Result<PytestTrialReply> {
        let suite = &self.suite;
        let servers = match &mut self.servers {
            Some(servers) => servers,
            none => none.insert(ForkServers::start(suite, env)?),
        };
        if suite.has_fork {
            servers.ensure_server(fork.point)?;
        }
        let discards_warm_fork = fork.point == ForkPoint::Tests && std::mem::take(&mut self.is_warm_fork_spoiled);
        let request = PytestTrialRequest { discards_warm_fork, ..trial_request(suite, fork, trial) };

        let on_disk = trial.code.active_mutant().filter(|&mutant| suite.activations[mutant].needs_disk);
        let on_disk = on_disk.map(|mutant| &suite.code.mutants[mutant]);
        if let Some(mutant) = on_disk {
            env.sandbox.write(&mutant.source.path, mutant.mutated_text())?;
            bytecode::remove(env, &mutant.source.path);
        }
        let reply = if suite.has_fork {
            servers.run_in_fork(fork.point, &request, env)
        } else {
            self.servers.take().context("polymut's pytest process is not running")?.run_without_fork(&request)
        };
        if let Some(mutant) = on_disk {
            env.sandbox.restore(&mutant.source.path)?;
            bytecode::remove(env, &mutant.source.path);
        }
        reply
    }
}

fn trial_request<'a>(suite: &'a PytestSuite, fork: ForkChoice, trial: &Trial<'a>) -> PytestTrialRequest<'a> {
    let edit = |index: usize| {
        let mutant = &suite.code.mutants[index];
        PythonMutantEdit {
            file: suite.code.file_of(index),
            start: mutant.span.start,
            end: mutant.span.end,
            replacement: &mutant.replacement,
            function: suite.code.site(index).and_then(|(_, site)| site.function.as_ref()),
        }
    };
    let mutant = trial.code.active_mutant().map(edit);
    // If the trial runs the rest of the suite in order, no later test could see the state that it leaves.
    let runs_rest_of_suite = (suite.tests.len() - trial.tests.len()..suite.tests.len()).eq(trial.tests.iter().copied());
    let ticks = trial.tick_limit.saturating_add(suite.shared_ticks.saturating_mul(SHARED_TICK_FACTOR));
    PytestTrialRequest {
        watches_state: mutant.is_some() && trial.start_state == StartState::Fresh && !runs_rest_of_suite,
        mutant,
        tests: trial.tests,
        mode: fork.mode,
        runs_all: trial.runs_all,
        discards_warm_fork: false,
        seconds: trial.time_limit.as_secs_f64(),
        ticks: (if fork == WARM_FORK { ticks / WARM_TICK_DIVISOR } else { ticks }).min(i64::MAX.cast_unsigned()),
    }
}

fn trial_outcome(reply: PytestTrialReply, fork: ForkChoice) -> TrialOutcome {
    let inconclusive = |reason: &'static str| TrialOutcome::Inconclusive(reason.into());
    match reply.outcome {
        PytestOutcome::LoopLimitReached | PytestOutcome::Crashed if fork == WARM_FORK => {
            inconclusive("the warm fork ended")
        }
        PytestOutcome::Passed => TrialOutcome::Passed,
        PytestOutcome::LeftState => TrialOutcome::LeftState,
        PytestOutcome::Failed if !reply.failures.is_empty() => TrialOutcome::Failures(reply.failures),
        PytestOutcome::Failed | PytestOutcome::Crashed => TrialOutcome::Failed(reply.test),
        PytestOutcome::LoopLimitReached => TrialOutcome::LoopLimitReached,
        PytestOutcome::TimedOut => TrialOutcome::TimedOut,
        PytestOutcome::ExitedEarly => inconclusive("it ends the tests' process with exit code 0"),
        PytestOutcome::NotCollected => inconclusive("pytest did not collect its tests"),
        PytestOutcome::GarbageWarning => inconclusive("garbage collection gives a warning after its last test"),
        PytestOutcome::Unswappable => inconclusive("its code cannot be swapped into the running tests"),
    }
}
