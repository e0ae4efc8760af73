//! A project's first task: run its baseline with the fastest engine that can, and queue its mutants.

use std::collections::HashSet;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tracing::debug;

use super::worker::Worker;
use crate::adapter::Instrumenter;
use crate::debug::InternalError;
use crate::engine::{
    BaselineInput, FastEngine, FastOutcome, OverlayFailure, PlainEngine, SandboxCheck, ignored_mutants,
};
use crate::model::{Engine, Event, FallbackReason, Omission, Phase, ProjectError, Verdict, shorten_error};

/// The estimated build time of a plain trial, until one has been measured.
const ESTIMATED_REBUILD: Duration = Duration::from_secs(2);
const NO_TESTS_IN_MODULES: &str = "the modules in scope have no tests";
const OVERLAY_WARNING: &str =
    "its tests fail on an overlay file system, so they run in guarded copies of the repository";

/// Whether a baseline's reads are recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reads {
    Observed,
    Unobserved,
}

impl Worker<'_> {
    /// Checks the project's tools, runs its baseline, and queues its mutants.
    pub fn prepare(&mut self) -> Result<()> {
        let (job, settings) = (self.job(), self.pool.settings);
        debug!(project = job.project.path, mutants = job.mutants.len(), "preparing");
        self.send(Event::Preparing);
        job.tools.check(settings.root, &job.project)?;
        let earlier_caveats: Vec<String> = job.tools.caveats().collect();
        let prepared = match self.prepare_with_passing_suites() {
            Err(error) if error.is::<OverlayFailure>() && settings.snapshot.guarded_fallback().is_some() => {
                debug!(project = job.project.path, "the project falls back from an overlay to guarded copies");
                self.state().avoids_overlay.store(true, Ordering::Relaxed);
                (self.fast, self.plain) = (None, None);
                self.prepare_with_passing_suites()?;
                self.send(Event::Warned(OVERLAY_WARNING.to_owned()));
                Ok(())
            }
            prepared => prepared,
        };
        job.tools.caveats().filter(|it| !earlier_caveats.contains(it)).for_each(|it| self.send(Event::Warned(it)));
        prepared
    }

    /// Prepares an engine, and again each time that a failing baseline has left an optional suite out.
    fn prepare_with_passing_suites(&mut self) -> Result<()> {
        loop {
            let suites = self.job().tools.active_suites().count();
            let prepared = self.prepare_an_engine();
            if prepared.is_ok() || self.job().tools.active_suites().count() == suites {
                return prepared;
            }
            (self.fast, self.plain) = (None, None);
        }
    }

    fn prepare_an_engine(&mut self) -> Result<()> {
        let job = self.job();
        if job.mutants.is_empty() {
            // Such a job asks only what the build and the tests read.
            return self.start_plain(self.open_env()?, SandboxCheck::Done).map(drop);
        }
        if self.state().leaves_out_modules() {
            match self.prepare_some_modules() {
                Err(error) if !error.is::<InternalError>() => {
                    debug!(project = job.project.path, error = format!("{error:#}"), "all modules are tested");
                    self.state().test_all_modules();
                    (self.fast, self.plain) = (None, None);
                }
                prepared => return prepared,
            }
        }
        if self.pool.settings.engine == Engine::Plain {
            let ignored = self.run_plain_baseline()?;
            self.queue_plain_trials(ignored, None);
            return Ok(());
        }
        let (reason, error) = match job.tools.fast_support().map(|it| self.prepare_fast(it, Reads::Observed)) {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(error)) if error.is::<ProjectError>() || error.is::<InternalError>() => return Err(error),
            Ok(Err(error)) => (FallbackReason::from_error(&error), Some(format!("{error:#}"))),
            Err(reason) => (reason, None),
        };
        debug!(project = job.project.path, %reason, error, "the project falls back to the plain engine");
        // The warning comes last: if the project itself is broken, the plain engine's error explains it better.
        let ignored = self.run_plain_baseline()?;
        if self.plain.as_ref().is_some_and(PlainEngine::fails_when_observed)
            && job.tools.fast_support().is_ok_and(|it| self.prepare_fast(it, Reads::Unobserved).is_ok())
        {
            return Ok(());
        }
        self.queue_plain_trials(ignored, Some(&reason));
        if let Some(error) = error {
            self.send(Event::Warned(format!("the slower plain engine takes over: {}", shorten_error(&error))));
        }
        Ok(())
    }

    /// Prepares an engine for the modules that can depend on the files in scope. Those may fail on their own, or have
    /// no tests, although the whole project is sound.
    fn prepare_some_modules(&mut self) -> Result<()> {
        if let (Engine::Fast, Ok(instrumenter)) = (self.pool.settings.engine, self.job().tools.fast_support()) {
            return self.prepare_fast(instrumenter, Reads::Observed);
        }
        let ignored = self.run_plain_baseline()?;
        ensure!(self.plain.as_ref().is_some_and(PlainEngine::has_tests), NO_TESTS_IN_MODULES);
        let fallback = self.job().tools.fast_support().err().filter(|_| self.pool.settings.engine == Engine::Fast);
        self.queue_plain_trials(ignored, fallback.as_ref());
        Ok(())
    }

    fn prepare_fast(&mut self, instrumenter: &dyn Instrumenter, reads: Reads) -> Result<()> {
        let (job, state, settings) = (self.job(), self.state(), self.pool.settings);
        let mut env = self.open_env()?;
        if reads == Reads::Observed {
            env.sandbox.start_observing();
        }
        let began = Instant::now();
        let input =
            BaselineInput { tools: &job.tools, instrumenter, mutants: &job.mutants, measured: &job.measured_files };
        let engine =
            FastEngine::prepare(input, &mut env, settings.timeouts, &job.reliability, settings.secrets.clone());
        let build_time = engine.as_ref().map_or(Duration::ZERO, FastEngine::build_time);
        self.send(Event::TimeSpent(Phase::Build, build_time));
        self.send(Event::TimeSpent(Phase::Baseline, began.elapsed().saturating_sub(build_time)));
        let mut engine = engine?;
        self.send(Event::LeastTime(build_time + engine.suite_time()));
        ensure!(engine.test_count() > 0 || !state.leaves_out_modules(), NO_TESTS_IN_MODULES);
        if engine.untraced_reason().is_some() || engine.test_count() > 0 && !engine.reached_anything() {
            // Only the plain engine's baseline can tell that the untraced tests pass, or that the tests run an
            // installed copy of the code.
            let check = if engine.reached_anything() { SandboxCheck::Done } else { SandboxCheck::Needed };
            if self.start_plain(self.open_env()?, check)?.fails_when_observed() && reads == Reads::Observed {
                return self.prepare_fast(instrumenter, Reads::Unobserved);
            }
        }
        job.language.into_iter().for_each(|language| engine.enable_evidence(language, &env));
        let record = job.history.clone().map(|history| engine.compare_with(history, &mut env));
        self.report_inputs(engine.take_inputs());
        record.into_iter().for_each(|record| self.send(Event::Recorded(record)));
        *state.first_build.lock().unwrap() = Some(env.sandbox.files());
        let mut runners = self.timed(Phase::Runners, || engine.start_runners(&mut env))?;
        if settings.finds_all_killers {
            self.send(Event::TestsListed(engine.empty_matrix(&job.changed_tests, &mut runners, &mut env)));
        }
        self.fast = Some((runners, env));
        let engine = state.fast_engine.get_or_init(|| engine);
        if engine.test_count() == 0 {
            self.send(Event::NoTests);
        }
        self.queue_fast_trials(engine, &self.report_trace(engine));
        Ok(())
    }

    /// Sends what the baseline has shown, and returns the conditional mutants that no changed test reaches.
    fn report_trace(&self, engine: &FastEngine) -> HashSet<usize> {
        self.send(Event::Covered(engine.coverage()));
        if engine.untraced_reason().is_some() {
            return HashSet::new();
        }
        let (job, file_reach) = (self.job(), engine.file_reach());
        let is_unreached =
            |&mutant: &usize| file_reach.is_reached_from(&job.changed_tests, &job.mutants[mutant].id) == Some(false);
        let dropped: HashSet<usize> = job.needing_changed_test.iter().copied().filter(is_unreached).collect();
        self.send(Event::Traced(file_reach));
        dropped.iter().for_each(|&mutant| self.send(Event::OutOfScope { mutant }));
        dropped
    }

    /// Reports the mutants that the baseline alone decides, and queues the others.
    fn queue_fast_trials(&self, engine: &FastEngine, dropped: &HashSet<usize>) {
        let (mut outcomes, mut trials) = (Vec::new(), Vec::new());
        for mutant in (0..self.job().mutants.len()).filter(|mutant| !dropped.contains(mutant)) {
            match engine.judge_from_baseline(mutant) {
                Some(outcome) => outcomes.push((mutant, outcome)),
                None => trials.push(mutant),
            }
        }
        let fast_work: Duration = trials.iter().map(|&mutant| engine.expected_time(mutant)).sum();
        let plain_count = outcomes.iter().filter(|(_, it)| matches!(it, FastOutcome::NeedsPlain(_))).count();
        let work = fast_work + (engine.suite_time() + ESTIMATED_REBUILD).mul_f64(plain_count as f64);
        self.send(Event::Ready { tests: Some(engine.test_count()), slowest_tests: engine.slowest_tests(), work });

        let trial_time = fast_work.div_f64(trials.len().max(1) as f64);
        self.pool.queue.lock().record_set_up(self.number, self.project, Engine::Fast, Duration::ZERO, trial_time);
        outcomes.into_iter().for_each(|(mutant, outcome)| self.report(mutant, outcome, Duration::ZERO));
        self.pool.queue.lock().add(self.number, self.project, Engine::Fast, trials);
    }

    /// Runs the plain engine's baseline, and returns for each mutant why it needs no trial.
    fn run_plain_baseline(&mut self) -> Result<Vec<Option<Omission>>> {
        let job = self.job();
        let mut env = self.open_env()?;
        // An error here is raised only after the baseline, which explains a failing build better.
        let ignored = ignored_mutants(&job.tools, &mut env, &job.mutants);
        self.start_plain(env, SandboxCheck::Needed)?;
        ignored
    }

    /// Gives the whole project to the plain engine. `fallback` says why the fast engine did not take it.
    fn queue_plain_trials(&self, ignored: Vec<Option<Omission>>, fallback: Option<&FallbackReason>) {
        let engine = self.plain.as_ref().expect("the baseline comes first");
        let (has_tests, trial_time) = (engine.has_tests(), engine.expected_time());
        if let Some(reason) = fallback {
            self.state().fallbacks.iter().for_each(|fallback| _ = fallback.set(reason.clone()));
        }
        let mut trials = Vec::new();
        for (mutant, reason) in ignored.into_iter().enumerate() {
            match reason.map(|reason| Verdict::omitted(reason, Engine::Plain)) {
                Some(verdict) => self.report(mutant, FastOutcome::Decided(verdict), Duration::ZERO),
                None => trials.push(mutant),
            }
        }
        self.send(if has_tests {
            Event::Ready { tests: None, slowest_tests: Vec::new(), work: trial_time.mul_f64(trials.len() as f64) }
        } else {
            Event::NoTests
        });
        self.pool.queue.lock().add(self.number, self.project, Engine::Plain, trials);
    }
}
