//! One worker's sandboxes and engines, and how it judges a mutant with them.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use anyhow::Result;
use tracing::debug;

use super::job::{JobState, ProjectJob};
use super::settings::WorkerSettings;
use super::shared_queue::SharedQueue;
use crate::adapter::WorkerEnv;
use crate::debug::InternalError;
use crate::engine::{FastOutcome, PlainEngine, SandboxCheck, TimedOutcome, WorkerRunners};
use crate::model::{Engine, Event, ObservedInputs, Phase, Verdict};
use crate::system::watchdog;

/// All that the workers of one pool share.
pub(super) struct PoolState<'a> {
    pub settings: &'a WorkerSettings<'a>,
    pub jobs: &'a [ProjectJob],
    /// The state of each job.
    pub states: Vec<JobState>,
    pub queue: SharedQueue,
    /// The first bug in polymut that any thread has met.
    pub internal_error: OnceLock<InternalError>,
}

impl PoolState<'_> {
    /// Returns whether an error is a bug in polymut, and if so keeps it for the pool's caller.
    pub fn note_if_internal(&self, error: &anyhow::Error) -> bool {
        error.downcast_ref::<InternalError>().inspect(|&error| _ = self.internal_error.set(error.clone())).is_some()
    }
}

/// One worker thread. It works on one project at a time, with a sandbox for each engine.
pub(super) struct Worker<'a> {
    /// The worker's number, from 1.
    pub number: usize,
    pub pool: &'a PoolState<'a>,
    /// The index of the job that it is working on.
    pub project: usize,
    pub fast: Option<(WorkerRunners, WorkerEnv)>,
    pub plain: Option<PlainEngine>,
    /// The fast engine's sandbox for the present project, while it has no runners.
    idle_env: Option<WorkerEnv>,
    /// The sandboxes of the projects that it has left and may return to.
    suspended: HashMap<usize, (Option<WorkerEnv>, Option<PlainEngine>)>,
    events: Sender<(usize, Event)>,
}

impl<'a> Worker<'a> {
    /// Makes a worker that has no sandbox yet.
    pub fn new(number: usize, pool: &'a PoolState<'a>, events: Sender<(usize, Event)>) -> Self {
        Self { number, pool, project: 0, fast: None, plain: None, idle_env: None, suspended: HashMap::new(), events }
    }

    /// Returns the job that the worker is on.
    pub fn job(&self) -> &'a ProjectJob {
        &self.pool.jobs[self.project]
    }

    /// Returns the state of the job that the worker is on.
    pub fn state(&self) -> &'a JobState {
        &self.pool.states[self.project]
    }

    /// Moves to a project. If that is another one, the runners of the present one end.
    pub fn switch_to(&mut self, project: usize) {
        let left = std::mem::replace(&mut self.project, project);
        if left != project {
            let sandboxes = (self.fast.take().map(|(_, env)| env).or(self.idle_env.take()), self.plain.take());
            // Only under a budget do workers alternate between projects.
            self.suspended.extend(self.pool.jobs[left].ranks.is_some().then_some((left, sandboxes)));
            (self.idle_env, self.plain) = self.suspended.remove(&project).unwrap_or_default();
        }
    }

    /// Judges a mutant with the fast engine, after starting this worker's runners if it has none.
    pub fn judge_fast(&mut self, mutant: usize) -> Result<()> {
        let engine = self.state().fast_engine.get().expect("fast trials are queued only once their engine exists");
        let (mut runners, mut env) = match self.fast.take() {
            Some(running) => running,
            None => {
                let mut env = self.idle_env.take().map_or_else(|| self.open_env(), Ok)?;
                (self.timed(Phase::Runners, || engine.start_runners(&mut env))?, env)
            }
        };
        let began = Instant::now();
        let outcomes = if self.state().is_waiting[mutant].swap(false, Ordering::SeqCst) {
            engine.judge_waiting(mutant, &mut runners, &mut env)
        } else {
            let outcome = engine.judge(mutant, &mut runners, &mut env);
            vec![TimedOutcome { mutant, outcome, took: began.elapsed() }]
        };
        self.report_opened(env.sandbox.take_opened_files());
        for TimedOutcome { mutant, mut outcome, took } in outcomes {
            if let FastOutcome::Decided(verdict) = &mut outcome
                && let Some(took) = engine.explain(mutant, verdict, &mut runners, &mut env)
            {
                self.send(Event::TimeSpent(Phase::Evidence, took));
            }
            if let (FastOutcome::Decided(verdict), true) = (&outcome, self.pool.settings.finds_all_killers) {
                let kills = engine.all_kills(mutant, verdict, &mut runners, &mut env);
                self.send(Event::KillsRecorded { mutant, kills });
            }
            self.report(mutant, outcome, took);
        }
        self.fast = Some((runners, env));
        Ok(())
    }

    /// Judges a mutant with the plain engine, after running its baseline if this worker has not yet.
    pub fn judge_plain(&mut self, mutant: usize) -> Result<()> {
        let (job, state) = (self.job(), self.state());
        let engine = match &mut self.plain {
            Some(engine) => engine,
            None => self.start_plain(self.open_env()?, SandboxCheck::Done)?,
        };
        let began = Instant::now();
        let mut verdict = engine.judge(mutant, &job.mutants[mutant], job.earlier_statuses[mutant])?;
        let opened = engine.take_opened_files();
        self.report_opened(opened);
        if let Some(fast) = state.fast_engine.get() {
            verdict = fast.with_plain_footprint(mutant, fast.diagnose(mutant, verdict));
        }
        let verdict = Verdict { fallback: state.fallbacks[mutant].get().map(ToString::to_string), ..verdict };
        if let Some(fast) = state.fast_engine.get().filter(|_| self.pool.settings.finds_all_killers) {
            self.send(Event::KillsRecorded { mutant, kills: fast.first_kill(mutant, &verdict) });
        }
        self.report(mutant, FastOutcome::Decided(verdict), began.elapsed());
        Ok(())
    }

    /// Runs the plain engine's baseline in this sandbox, and tells the queue what that costs.
    pub fn start_plain(&mut self, env: WorkerEnv, check: SandboxCheck) -> Result<&mut PlainEngine> {
        let (job, queue, began) = (self.job(), &self.pool.queue, Instant::now());
        let mut engine =
            PlainEngine::start(job.tools.clone(), env, self.pool.settings.timeouts, job.reliability.clone(), check)?;
        self.report_inputs(engine.take_inputs());
        self.send(Event::TimeSpent(Phase::PlainSetUp, began.elapsed()));
        queue.lock().record_set_up(self.number, self.project, Engine::Plain, began.elapsed(), engine.expected_time());
        queue.wake_workers();
        Ok(self.plain.insert(engine))
    }

    /// Sends what a baseline has read.
    pub fn report_inputs(&self, inputs: ObservedInputs) {
        self.send(Event::Observed { inputs, is_partial: self.state().leaves_out_modules() });
    }

    fn report_opened(&self, files: Vec<String>) {
        if !files.is_empty() {
            self.send(Event::Opened(files));
        }
    }

    /// Sends a mutant's verdict, or queues the mutant again if the fast engine has not given any.
    pub fn report(&self, mutant: usize, outcome: FastOutcome, took: Duration) {
        let id = &self.job().mutants[mutant].id;
        match outcome {
            FastOutcome::Decided(verdict) => {
                if !watchdog::is_stopping() {
                    let (Verdict { status, engine, reason, .. }, ms) = (&verdict, took.as_millis() as u64);
                    let killed_by = verdict.killed_by.as_ref().map(|test| test.name.as_str());
                    debug!(mutant = id, ?status, ?engine, ms, killed_by, reason, "verdict");
                }
                let engine = self.state().fast_engine.get();
                if let Some(engine) = engine.filter(|_| !verdict.reused) {
                    self.send(Event::LeastTime(engine.least_time(mutant, verdict.status)));
                }
                let rerun_reason = engine.and_then(|engine| engine.rerun_reason(mutant));
                let verdict = Verdict { seconds: took.as_secs_f64(), rerun_reason, ..verdict };
                self.send(Event::Judged { mutant, verdict });
                self.state().withdrawals.lock().unwrap().note_reported(mutant);
            }
            FastOutcome::NeedsPlain(reason) => {
                debug!(mutant = id, %reason, "the mutant falls back to the plain engine");
                self.send(Event::TimeSpent(Phase::Abandoned, took));
                self.state().fallbacks[mutant].get_or_init(|| reason);
                self.pool.queue.lock().add(self.number, self.project, Engine::Plain, [mutant]);
            }
            FastOutcome::Waiting => {
                debug!(mutant = id, "the mutant has passed its own tests, and waits for an unfiltered run");
                self.state().is_waiting[mutant].store(true, Ordering::SeqCst);
                self.pool.queue.lock().postpone(self.number, self.project, mutant);
            }
        }
    }

    /// Opens a new sandbox for the present project.
    pub fn open_env(&self) -> Result<WorkerEnv> {
        self.timed(Phase::Copy, || self.pool.settings.open_env(self.job(), self.number, self.state()))
    }

    /// Does `work`, and reports its time as part of this phase.
    pub fn timed<T>(&self, phase: Phase, work: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = work();
        self.send(Event::TimeSpent(phase, began.elapsed()));
        result
    }

    /// Sends an event about the present project, with secrets masked. Once the run is stopping nothing is sent, since
    /// a process that was ended for that reason says nothing about a mutant or a project.
    pub fn send(&self, mut event: Event) {
        if !watchdog::is_stopping() {
            event.mask(|text| self.pool.settings.secrets.mask(text));
            let _ = self.events.send((self.project, event));
        }
    }
}
