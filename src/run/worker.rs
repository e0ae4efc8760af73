//! One worker: takes tasks from the board, and keeps the sandboxes and the runner of the project that it is on.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::MutexGuard;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::board::{Board, Next, Task};
use super::schedule::{Job, Shared};
use crate::adapter::{Instrumenter, WorkerEnv};
use crate::engine::{
    BaselineInput, FastEngine, Judgement, OverlayFailure, PlainEngine, SandboxCheck, WorkerRunners, ignored_mutants,
};
use crate::model::{Engine, Event, FallbackReason, Phase, ProjectError, Status, Verdict};
use crate::system::watchdog;

/// What a plain trial is taken to need for its build, before one has been seen.
const GUESSED_REBUILD: Duration = Duration::from_secs(2);

pub(super) struct Worker<'a> {
    number: usize,
    shared: &'a Shared<'a>,
    events: Sender<(usize, Event)>,
    project: usize,
    fast: Option<(WorkerRunners, WorkerEnv)>,
    plain: Option<PlainEngine>,
    /// The sandboxes of the projects that it has left and may come back to.
    parked: HashMap<usize, (Option<WorkerEnv>, Option<PlainEngine>)>,
    /// The fast engine's sandbox here, while it has no runner.
    idle: Option<WorkerEnv>,
}

impl<'a> Worker<'a> {
    pub fn new(number: usize, shared: &'a Shared<'a>, events: Sender<(usize, Event)>) -> Self {
        Self { number, shared, events, project: 0, fast: None, plain: None, parked: HashMap::new(), idle: None }
    }

    pub fn work(mut self) {
        while let Some(task) = self.next_task() {
            let began = Instant::now();
            // A fault in polymut must cost one project, and not leave the other workers waiting.
            let done = catch_unwind(AssertUnwindSafe(|| self.perform(task)))
                .unwrap_or_else(|_| Err(anyhow!("polymut itself failed; see above")));
            let (project, reliability) = (self.project, &self.job().reliability);
            if let Err(error) = done {
                let unexpected = |error| {
                    ProjectError::new(
                        format!("{error:#}"),
                        "`polymut doctor` checks its tools, and `polymut clean` removes its cached builds.",
                    )
                };
                self.send(Event::Blocked(error.downcast().unwrap_or_else(unexpected)));
                self.board().block(project);
            }
            let mut board = self.board();
            for mutant in reliability.take_void_kills() {
                self.send(Event::Voided { mutant });
                let is_fast = self.job().fast.get().is_some() && self.job().fallbacks[mutant].get().is_none();
                board.add(self.number, project, if is_fast { Engine::Fast } else { Engine::Plain }, [mutant]);
            }
            let is_finished = board.complete(task, began.elapsed());
            if is_finished {
                let flaky_tests = reliability.flaky_tests().into_iter().collect();
                let (clashed, checks) = (reliability.is_serial(), reliability.time_in_checks());
                self.send(Event::Finished { flaky_tests, clashed, checks });
            }
            drop(board);
            self.shared.board_changed.notify_all();
            if is_finished {
                self.job().first_build.lock().unwrap().take();
            }
        }
    }

    fn next_task(&self) -> Option<Task> {
        let mut board = self.board();
        while !watchdog::is_stopping() {
            match board.next(self.number) {
                Next::Take(task) => return Some(task),
                Next::Wait => board = self.shared.board_changed.wait(board).unwrap(),
                Next::Leave => break,
            }
        }
        None
    }

    fn perform(&mut self, task: Task) -> Result<()> {
        let (Task::Prepare { project } | Task::Judge { project, .. }) = task;
        if project != self.project {
            let left = (self.fast.take().map(|(_, env)| env).or(self.idle.take()), self.plain.take());
            // Only under a budget do workers go to and fro.
            self.parked.extend(self.job().ranks.is_some().then_some((self.project, left)));
            self.project = project;
            (self.idle, self.plain) = self.parked.remove(&project).unwrap_or_default();
        }
        match task {
            Task::Prepare { .. } => self.prepare(),
            Task::Judge { engine: Engine::Fast, mutant, .. } => self.judge_fast(mutant),
            Task::Judge { engine: Engine::Plain, mutant, .. } => self.judge_plain(mutant),
        }
    }

    fn prepare(&mut self) -> Result<()> {
        let job = self.job();
        self.send(Event::Preparing);
        job.found.tools.check(&self.shared.options.root, &job.found.project)?;
        match self.prepare_an_engine() {
            Err(error) if error.is::<OverlayFailure>() && self.shared.options.snapshot.guarded_fallback().is_some() => {
                job.avoids_overlay.store(true, Ordering::Relaxed);
                (self.fast, self.plain) = (None, None);
                self.prepare_an_engine()?;
                self.send(Event::Warned(
                    "its tests do not work on an overlay, so they run in guarded copies".to_owned(),
                ));
                Ok(())
            }
            prepared => prepared,
        }
    }

    fn prepare_an_engine(&mut self) -> Result<()> {
        let job = self.job();
        if self.shared.engine == Engine::Plain {
            return self.prepare_plain(None);
        }
        let (reason, detail) = match job.found.tools.fast_support().map(|instrumenter| self.prepare_fast(instrumenter))
        {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(error)) if error.is::<ProjectError>() => return Err(error),
            Ok(Err(error)) => (FallbackReason::from_error(&error), Some(error)),
            Err(reason) => (reason, None),
        };
        // If the project itself is broken, the plain engine says so better.
        self.prepare_plain(Some(&reason))?;
        if let Some(error) = detail {
            self.send(Event::Warned(format!("the slower plain engine takes over: {error:#}")));
        }
        Ok(())
    }

    fn prepare_fast(&mut self, instrumenter: &dyn Instrumenter) -> Result<()> {
        let (project, job, options) = (self.project, self.job(), self.shared.options);
        let mut env = self.open_env()?;
        let began = Instant::now();
        let (timeouts, secrets) = (options.timeouts, options.secrets.clone());
        let input =
            BaselineInput { tools: &job.found.tools, instrumenter, mutants: &job.mutants, measured: &job.files };
        let engine = FastEngine::prepare(input, &mut env, timeouts, &job.reliability, secrets);
        let build_time = engine.as_ref().map_or(Duration::ZERO, FastEngine::build_time);
        self.send(Event::Spent(Phase::Build, build_time));
        self.send(Event::Spent(Phase::Baseline, began.elapsed().saturating_sub(build_time)));
        let engine = engine?;
        *job.first_build.lock().unwrap() = Some(env.sandbox.files());
        let mut runner = self.timed(Phase::Runners, || engine.start_runners(&mut env))?;
        if options.fills_matrix {
            self.send(Event::Listed(engine.empty_matrix(&job.changed_tests, &mut runner, &mut env)));
        }
        self.fast = Some((runner, env));
        let engine = job.fast.get_or_init(|| engine);
        if engine.test_count() == 0 {
            self.send(Event::Untested);
        } else if !engine.reached_anything() {
            self.start_plain(self.open_env()?, SandboxCheck::Needed)?;
        }

        let dropped = self.trace(engine);
        let kept = || (0..job.mutants.len()).filter(|mutant| !dropped.contains(mutant));
        let judgements: Vec<(usize, Judgement)> =
            kept().filter_map(|mutant| Some((mutant, engine.judge_from_baseline(mutant)?))).collect();
        let trials: Vec<usize> = kept().filter(|&mutant| engine.judge_from_baseline(mutant).is_none()).collect();
        let fast_work: Duration = trials.iter().map(|&mutant| engine.expected_time(mutant)).sum();
        let plain_count =
            judgements.iter().filter(|(_, judgement)| matches!(judgement, Judgement::NeedsPlain(_))).count();
        let work = fast_work + (engine.suite_time() + GUESSED_REBUILD).mul_f64(plain_count as f64);
        self.send(Event::Ready { tests: Some(engine.test_count()), slowest_tests: engine.slowest_tests(), work });

        let trial_time = fast_work.div_f64(trials.len().max(1) as f64);
        self.board().set_up(self.number, project, Engine::Fast, Duration::ZERO, trial_time);
        judgements.into_iter().for_each(|(mutant, judgement)| self.settle(mutant, judgement, Duration::ZERO));
        self.board().add(self.number, project, Engine::Fast, trials);
        Ok(())
    }

    /// Tells what the trace shows, and gives the mutants that it takes out of the scope.
    fn trace(&self, engine: &FastEngine) -> HashSet<usize> {
        let (job, reaches) = (self.job(), engine.file_reach());
        let is_apart =
            |&mutant: &usize| reaches.is_reached_from(&job.changed_tests, &job.mutants[mutant].id) == Some(false);
        let dropped: HashSet<usize> = job.waiting.iter().copied().filter(is_apart).collect();
        self.send(Event::Traced(reaches));
        self.send(Event::Covered(engine.coverage()));
        dropped.iter().for_each(|&mutant| self.send(Event::Dropped { mutant }));
        dropped
    }

    /// `fallback` says why the fast engine does not take the project.
    fn prepare_plain(&mut self, fallback: Option<&FallbackReason>) -> Result<()> {
        let (project, job) = (self.project, self.job());
        let mut env = self.open_env()?;
        // A build that fails here fails in the baseline too, which explains it.
        let ruled_out = ignored_mutants(&job.found.tools, &mut env, &job.mutants);
        let engine = self.start_plain(env, SandboxCheck::Needed)?;
        let (has_tests, trial_time) = (engine.has_tests(), engine.expected_time());
        if let Some(reason) = fallback {
            job.fallbacks.iter().for_each(|fallback| _ = fallback.set(reason.clone()));
        }
        let mut trials = Vec::new();
        for (mutant, reason) in ruled_out?.into_iter().enumerate() {
            match reason {
                Some(reason) => self.send(Event::Judged {
                    mutant,
                    verdict: Verdict::new(Status::Ignored, Engine::Plain).because(reason),
                }),
                None => trials.push(mutant),
            }
        }
        self.send(if has_tests {
            Event::Ready { tests: None, slowest_tests: Vec::new(), work: trial_time.mul_f64(trials.len() as f64) }
        } else {
            Event::Untested
        });
        self.board().add(self.number, project, Engine::Plain, trials);
        Ok(())
    }

    fn start_plain(&mut self, env: WorkerEnv, check: SandboxCheck) -> Result<&mut PlainEngine> {
        let (job, began) = (self.job(), Instant::now());
        let engine = PlainEngine::start(
            job.found.tools.clone(),
            env,
            self.shared.options.timeouts,
            job.reliability.clone(),
            check,
        )?;
        self.send(Event::Spent(Phase::PlainSetUp, began.elapsed()));
        self.board().set_up(self.number, self.project, Engine::Plain, began.elapsed(), engine.expected_time());
        self.shared.board_changed.notify_all();
        Ok(self.plain.insert(engine))
    }

    fn judge_fast(&mut self, mutant: usize) -> Result<()> {
        let job = self.job();
        let engine = job.fast.get().expect("fast trials are queued once their engine stands");
        let (mut runner, mut env) = match self.fast.take() {
            Some(seat) => seat,
            None => {
                let mut env = self.idle.take().map_or_else(|| self.open_env(), Ok)?;
                (self.timed(Phase::Runners, || engine.start_runners(&mut env))?, env)
            }
        };
        let began = Instant::now();
        let judgement = engine.judge(mutant, &mut runner, &mut env);
        if let (Judgement::Decided(verdict), true) = (&judgement, self.shared.options.fills_matrix) {
            self.send(Event::Tallied { mutant, kills: engine.all_kills(mutant, verdict, &mut runner, &mut env) });
        }
        self.fast = Some((runner, env));
        self.settle(mutant, judgement, began.elapsed());
        Ok(())
    }

    fn judge_plain(&mut self, mutant: usize) -> Result<()> {
        let job = self.job();
        let engine = match &mut self.plain {
            Some(engine) => engine,
            None => self.start_plain(self.open_env()?, SandboxCheck::Done)?,
        };
        let began = Instant::now();
        let verdict = engine.judge(mutant, &job.mutants[mutant], job.earlier[mutant])?;
        let verdict = Verdict { fallback: job.fallbacks[mutant].get().map(ToString::to_string), ..verdict };
        if let Some(fast) = job.fast.get().filter(|_| self.shared.options.fills_matrix) {
            self.send(Event::Tallied { mutant, kills: fast.first_kill(mutant, &verdict) });
        }
        self.settle(mutant, Judgement::Decided(verdict), began.elapsed());
        Ok(())
    }

    fn settle(&self, mutant: usize, judgement: Judgement, took: Duration) {
        match judgement {
            Judgement::Decided(verdict) => {
                self.send(Event::Judged { mutant, verdict: Verdict { seconds: took.as_secs_f64(), ..verdict } });
            }
            Judgement::NeedsPlain(reason) => {
                self.send(Event::Spent(Phase::Abandoned, took));
                self.job().fallbacks[mutant].get_or_init(|| reason);
                self.board().add(self.number, self.project, Engine::Plain, [mutant]);
            }
        }
    }

    fn open_env(&self) -> Result<WorkerEnv> {
        self.timed(Phase::Copy, || self.job().open_env(self.shared.options, self.number))
    }

    fn timed<T>(&self, phase: Phase, work: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = work();
        self.send(Event::Spent(phase, began.elapsed()));
        result
    }

    fn job(&self) -> &'a Job {
        &self.shared.jobs[self.project]
    }

    fn board(&self) -> MutexGuard<'a, Board> {
        self.shared.board.lock().unwrap()
    }

    /// What happens after a stop is the stop's doing, and says nothing about a mutant or a project.
    fn send(&self, mut event: Event) {
        if !watchdog::is_stopping() {
            event.mask(|text| self.shared.options.secrets.mask(text));
            let _ = self.events.send((self.project, event));
        }
    }
}
