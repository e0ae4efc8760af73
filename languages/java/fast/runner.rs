//! Runs trials in JVMs that stay warm, one for each module. A fresh trial gets a new class loader.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Switched;
use super::guest::Jvm;
use super::host::{self, NO_MUTANT};
use super::outline::Form;
use super::recompiling::Recompiler;
use super::run::{Request, Run};
use crate::adapter::{Isolation, Runner, Trial, TrialOutcome, WorkerEnv, tick_limit};
use crate::model::TestId;
use crate::system::ChannelError;

const MOST_JVMS: usize = 3;
/// Libraries leave a little in the JVM with each loader.
const MOST_LOADERS: usize = 400;
/// JUnit cannot stop at a failure, so one run gets tests for this long, plus the time spent so far.
const BATCH_TIME: Duration = Duration::from_millis(6);
const LEAST_TEST_TIME: Duration = Duration::from_micros(300);

pub struct Jvms {
    build: Arc<Switched>,
    recompiler: Recompiler,
    /// The mutant that was last compiled alone.
    compiled: Option<usize>,
    /// The most recently used is last.
    seats: Vec<Seat>,
}

struct Seat {
    module: usize,
    jvm: Jvm,
    loaders: usize,
}

impl Runner for Jvms {
    fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        self.try_to_run(env, trial).unwrap_or_else(|error| {
            self.seats.clear();
            TrialOutcome::Inconclusive(error.to_string().lines().next().unwrap_or_default().to_owned())
        })
    }

    fn reset(&mut self) {
        self.seats.clear();
    }
}

impl Jvms {
    pub fn new(build: Arc<Switched>, recompiler: Recompiler) -> Self {
        Self { build, recompiler, compiled: None, seats: Vec::new() }
    }

    fn try_to_run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> Result<TrialOutcome> {
        let build = self.build.clone();
        let site = build.sites[trial.mutant].as_ref().expect("only a mutant with a site is tried");
        let is_recompiled = site.form == Form::Recompiled;
        if trial.active && (is_recompiled || site.may_orphan_catch) && self.compiled != Some(trial.mutant) {
            self.compiled = None;
            if let Some(message) =
                self.recompiler.compile(env, &build.mutants[trial.mutant], site.constant.as_deref())?
            {
                return Ok(TrialOutcome::CompileError(message));
            }
            self.compiled = Some(trial.mutant);
        }
        let overlay = (trial.active && is_recompiled).then(|| self.recompiler.overlay.display().to_string());
        let mutant = if trial.active { trial.mutant.to_string() } else { NO_MUTANT.to_owned() };
        let world = if trial.isolation == Isolation::Warm { "warm" } else { "fresh" };
        let (mut entered, mut time_left) = (HashSet::new(), trial.time_limit + build.cold_time);
        let (mut outcome, mut failures) = (TrialOutcome::Passed, Vec::new());
        env.sandbox.clear_temp_dir()?;
        for batch in self.batches(trial.tests) {
            let module = build.units[batch[0]].module;
            let mut seat = self.take_seat(env, module, &mut entered)?;
            if entered.insert(module) {
                seat.jvm.tell(world, &overlay)?;
                seat.loaders += usize::from(trial.isolation == Isolation::Fresh);
                host::write_board(env, &mutant)?;
            }
            let selection: Vec<_> = batch.iter().map(|&test| build.selector(test)).collect();
            let tick_limit = trial.tick_limit.saturating_add(tick_limit(build.cold_ticks));
            let (request, began) =
                (Request { mutant: &mutant, tick_limit, time_limit: time_left, selection: &selection }, Instant::now());
            let (run, ending) = Run::of(&mut seat.jvm, &request);
            time_left = time_left.saturating_sub(began.elapsed());
            let has_ended = ending.is_ok();
            if has_ended && !run.is_busy {
                self.seats.push(seat);
            }
            match self.read(&run, ending, &batch) {
                TrialOutcome::Passed => {}
                // With every test run, none is left to trip over it.
                TrialOutcome::LeftState if trial.tests.len() >= build.units.len() - build.flaky.len() => {}
                TrialOutcome::LeftState => outcome = TrialOutcome::LeftState,
                TrialOutcome::Failed(_)
                    if trial.runs_all && has_ended && run.tests.iter().any(|ran| ran.has_failed) =>
                {
                    let failed = run.tests.iter().filter(|ran| ran.has_failed);
                    failures.extend(failed.filter_map(|ran| build.by_id.get(&(module, ran.id.clone()))));
                }
                TrialOutcome::Failed(test) if trial.runs_all => {
                    return Ok(TrialOutcome::Failed(test.or(Some(batch[0]))));
                }
                other => return Ok(other),
            }
        }
        Ok(if failures.is_empty() { outcome } else { TrialOutcome::Failures(failures) })
    }

    fn take_seat(&mut self, env: &WorkerEnv, module: usize, entered: &mut HashSet<usize>) -> Result<Seat> {
        let seat = self.seats.extract_if(.., |seat| seat.module == module).next();
        if let Some(seat) = seat.filter(|seat| seat.loaders < MOST_LOADERS || entered.contains(&module)) {
            return Ok(seat);
        }
        self.seats.drain(..self.seats.len().saturating_sub(MOST_JVMS - 1));
        entered.remove(&module);
        Ok(Seat { module, jvm: self.build.modules[module].start(env)?, loaders: 0 })
    }

    /// The likeliest killer alone, and then ever more tests at a time, in the order given.
    fn batches(&self, tests: &[TestId]) -> Vec<Vec<TestId>> {
        let units = &self.build.units;
        let mut batches: Vec<Vec<TestId>> = Vec::new();
        let (mut planned, mut room) = (Duration::ZERO, Duration::ZERO);
        let mut selected = HashSet::new();
        for &test in tests.iter().filter(|&&test| selected.insert((units[test].module, self.build.selector(test)))) {
            let cost = units[test].duration.max(LEAST_TEST_TIME);
            match batches.last_mut().filter(|batch| units[batch[0]].module == units[test].module && cost <= room) {
                Some(batch) => {
                    batch.push(test);
                    room -= cost;
                }
                None => {
                    batches.push(vec![test]);
                    room = if planned.is_zero() { planned } else { BATCH_TIME + planned };
                }
            }
            planned += cost;
        }
        batches
    }

    fn read(&self, run: &Run, ending: Result<(), ChannelError>, batch: &[TestId]) -> TrialOutcome {
        let module = self.build.units[batch[0]].module;
        let test_of = |ran: Option<usize>| self.build.by_id.get(&(module, run.tests[ran?].id.clone())).copied();
        let is_steady_failure = |&ran: &usize| {
            run.tests[ran].has_failed && test_of(Some(ran)).is_none_or(|test| !self.build.flaky.contains(&test))
        };
        let failure =
            run.failure.filter(|first| first.is_none() || (0..run.tests.len()).any(|ran| is_steady_failure(&ran)));
        let killer = || {
            test_of(run.failure.flatten().filter(is_steady_failure).or((0..run.tests.len()).find(is_steady_failure)))
        };
        match ending {
            Err(ChannelError::Garbled(cause)) => TrialOutcome::Inconclusive(cause),
            _ if run.is_endless => TrialOutcome::LoopLimitReached,
            _ if run.has_read_input => {
                TrialOutcome::Inconclusive("it reads standard input, which is Surefire's own".to_owned())
            }
            _ if failure.is_some() => TrialOutcome::Failed(killer()),
            Err(ChannelError::TimedOut) => TrialOutcome::TimedOut,
            Err(ChannelError::Closed) => TrialOutcome::Failed(test_of(run.current().filter(|_| run.has_exited))),
            Ok(()) if run.tests.len() < batch.len() => {
                TrialOutcome::Inconclusive("JUnit did not find its tests again".to_owned())
            }
            Ok(()) if run.is_polluted => TrialOutcome::LeftState,
            Ok(()) => TrialOutcome::Passed,
        }
    }
}
