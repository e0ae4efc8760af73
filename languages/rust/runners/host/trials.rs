//! Runs a host's trials: a fresh one in a new session, and a warm one in a session that is kept.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::libraries;
use crate::adapter::{
    HostEnding, HostRun, HostSession, ProbeId, RunnerFactory, StartState, Trial, TrialOutcome, TrialRunner, WorkerEnv,
};
use crate::model::TestId;
use crate::rust::instrument::{RustCode, SharedMemory, WorkerBuild};
use crate::rust::project::plan::HostPlan;
use crate::rust::runners::unswitched::{FIRST_GRACE_SHARE, UNFINISHED_CONSTANT, UnswitchedBuilds};
use crate::system::Limits;

/// A host cannot tell a stack overflow from another crash.
const CRASH: &str = "its tests crash on instrumented code, whose stack frames are larger";

/// Makes each worker's [`HostTrialRunner`].
pub struct HostRunnerFactory {
    pub code: Arc<RustCode>,
    pub host: Arc<HostPlan>,
    /// The folders in which the baseline's libraries were built.
    pub target_folders: Vec<PathBuf>,
    /// The key of each test.
    pub keys: Arc<Vec<String>>,
    /// The usual time to start a session.
    pub start_time: Duration,
    /// Whether the libraries use paths into the sandbox in which they were built, so that workers cannot share them.
    pub needs_own_builds: bool,
}

impl RunnerFactory for HostRunnerFactory {
    fn start(&self, env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>> {
        let (code, host) = (&self.code, self.host.clone());
        let memory = SharedMemory::create_default(env, code.memory.capacity())?;
        let mut target_folders = self.target_folders.clone();
        if self.needs_own_builds && env.sandbox.tree() != code.tree {
            let builds = host.jobs.iter().map(|job| Ok(code.rebuild(env, job, &memory)?.target_folder));
            target_folders = builds.collect::<Result<_>>()?;
        }
        let jobs = host.jobs.iter().filter_map(|job| code.built(job).cloned()).collect();
        let sessions = HostSessions {
            host,
            keys: self.keys.clone(),
            start_time: self.start_time,
            memory,
            target_folders,
            kept: None,
        };
        Ok(Box::new(HostTrialRunner { sessions, unswitched: UnswitchedBuilds::new(code.clone(), jobs) }))
    }

    fn can_combine(&self, _mutant: usize) -> bool {
        true
    }
}

/// Runs one worker's trials.
struct HostTrialRunner {
    sessions: HostSessions,
    unswitched: UnswitchedBuilds,
}

/// Starts one worker's sessions, and runs tests in them.
struct HostSessions {
    host: Arc<HostPlan>,
    keys: Arc<Vec<String>>,
    start_time: Duration,
    memory: SharedMemory,
    target_folders: Vec<PathBuf>,
    kept: Option<Box<dyn HostSession>>,
}

impl TrialRunner for HostTrialRunner {
    fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        let sessions = &mut self.sessions;
        self.unswitched.was_probed = true;
        let outcome = sessions.memory.clear_hits().map_err(Into::into).and_then(|()| match trial.start_state {
            StartState::Warm => sessions.run_warm(env, trial),
            StartState::Fresh => self.unswitched.run(env, trial, true, |env, attempt| {
                sessions.run_fresh(env, trial, attempt.grace_scale, attempt.builds)
            }),
        });
        outcome.unwrap_or_else(|error| TrialOutcome::Inconclusive(format!("{error:#}").into()))
    }

    fn entered_functions(&self) -> Option<Vec<ProbeId>> {
        self.sessions.memory.hits().ok().filter(|_| self.unswitched.was_probed)
    }

    fn reset(&mut self) {
        self.sessions.kept = None;
    }
}

impl HostSessions {
    fn run_warm(&mut self, env: &mut WorkerEnv, trial: &Trial) -> Result<TrialOutcome> {
        env.sandbox.clear_temp_dir()?;
        let mut session = match self.kept.take() {
            Some(session) => session,
            None => {
                // A switch that has turned itself off during the start would stay off in every trial.
                self.memory.start_continuous_trace()?;
                let launch = libraries::launch(&self.host, self.target_folders.iter().cloned(), Some(&self.memory));
                let Ok(session) = self.host.suite.start(env, &launch, Limits::SETUP.time)? else {
                    return Ok(TrialOutcome::Inconclusive("its tests cannot be loaded with no mutant".into()));
                };
                session
            }
        };
        self.memory.start_trial(&mutants_of(trial))?;
        let keeps_session = session.can_be_kept();
        let outcome =
            self.run_tests(env, trial, session.as_mut(), keeps_session, limit_of(trial, FIRST_GRACE_SHARE))?;
        if keeps_session && !matches!(outcome, TrialOutcome::TimedOut | TrialOutcome::Inconclusive(_)) {
            self.kept = Some(session);
        }
        self.unless_in_constant(outcome)
    }

    fn unless_in_constant(&self, outcome: TrialOutcome) -> Result<TrialOutcome> {
        let is_in_constant = self.memory.flags()?.has_unfinished_constant;
        Ok(if is_in_constant { TrialOutcome::Inconclusive(UNFINISHED_CONSTANT.into()) } else { outcome })
    }

    fn run_fresh(
        &self,
        env: &mut WorkerEnv,
        trial: &Trial,
        scale: f64,
        unswitched: &[WorkerBuild],
    ) -> Result<TrialOutcome> {
        let (folders, limit) = match unswitched {
            [] => (self.target_folders.clone(), limit_of(trial, scale)),
            builds => (builds.iter().map(|build| build.target_folder.clone()).collect(), trial.time_limit),
        };
        env.sandbox.clear_temp_dir()?;
        self.memory.start_trial(&mutants_of(trial))?;
        let launch = libraries::launch(&self.host, folders.into_iter(), Some(&self.memory));
        let outcome = match self.host.suite.start(env, &launch, limit)? {
            Ok(mut session) => self.run_tests(env, trial, session.as_mut(), false, limit)?,
            Err(ending) => outcome_of(ending),
        };
        self.unless_in_constant(outcome)
    }

    fn run_tests(
        &self,
        env: &mut WorkerEnv,
        trial: &Trial,
        session: &mut dyn HostSession,
        keeps_session: bool,
        time_limit: Duration,
    ) -> Result<TrialOutcome> {
        let places: HashMap<&String, usize> = session.tests().iter().map(|test| &test.key).zip(0..).collect();
        let place_of = |test: TestId| places.get(&self.keys[test]).copied();
        let ids: HashMap<usize, TestId> = (0..self.keys.len()).filter_map(|it| Some((place_of(it)?, it))).collect();
        // A mutant that runs while the tests are loaded can change which there are.
        let tests = match trial.tests.iter().map(|&test| place_of(test)).collect::<Option<Vec<_>>>() {
            _ if trial.is_unfiltered => Vec::from_iter(0..places.len()),
            Some(tests) => tests,
            None => return Ok(TrialOutcome::Inconclusive("it changes which tests there are".into())),
        };
        if tests.is_empty() {
            return Ok(TrialOutcome::Inconclusive("no test ran".into()));
        }
        // The limit has a share for the session's start. An unfiltered run keeps it for the session's end.
        let unused = if trial.is_unfiltered { Duration::ZERO } else { self.start_time.mul_f64(trial.time_factor) };
        let time_limit = time_limit.saturating_sub(unused);
        let is_unfiltered = trial.is_unfiltered && trial.ignored.is_empty() && !trial.runs_all;
        let (run, mut failures) =
            (HostRun { tests: &tests, is_unfiltered, keeps_session, is_baseline: false, time_limit }, Vec::new());
        let ending = session.run(env, &run, &mut |result| {
            let test = ids.get(&result.test).copied();
            failures.extend((!result.passed && test.is_none_or(|it| !trial.ignored.contains(&it))).then_some(test));
            if failures.is_empty() || trial.runs_all { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(match (ending, failures.first()) {
            (HostEnding::Finished(_), Some(_)) if trial.runs_all => {
                TrialOutcome::Failures(failures.into_iter().flatten().collect())
            }
            (HostEnding::Finished(_) | HostEnding::Failed(_), Some(&killer)) => TrialOutcome::Failed(killer),
            (ending, _) => outcome_of(ending),
        })
    }
}

fn mutants_of(trial: &Trial) -> Vec<usize> {
    trial.code.active_mutant().into_iter().chain(trial.combined.iter().copied()).collect()
}

/// Returns a trial's time limit with its grace multiplied by `scale`.
fn limit_of(trial: &Trial, scale: f64) -> Duration {
    trial.time_limit.saturating_sub(trial.time_grace) + trial.time_grace.mul_f64(scale)
}

/// Returns the outcome of a trial in which no test has failed.
fn outcome_of(ending: HostEnding) -> TrialOutcome {
    match ending {
        HostEnding::Finished(_) => TrialOutcome::Passed,
        HostEnding::Failed(_) => TrialOutcome::Failed(None),
        HostEnding::Crashed => TrialOutcome::Inconclusive(CRASH.into()),
        HostEnding::TimedOut => TrialOutcome::TimedOut,
    }
}
