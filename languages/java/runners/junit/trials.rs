//! Runs trials in JVMs that stay alive, one for each module. A fresh trial gets a new class loader.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::child_jvms;
use super::protocol::{JUnitRequest, JUnitRun};
use super::suite::JUnitSuite;
use crate::adapter::{RunnerFactory, StartState, Trial, TrialOutcome, TrialRunner, WorkerEnv, tick_limit};
use crate::java::instrument::{GuestJvm, InstrumentedClasses, JavaMutantCompiler, JavaSite};
use crate::model::{FallbackReason, TestId};
use crate::system::ChannelError;

/// How many modules' JVMs a worker keeps alive.
const MAX_JVMS: usize = 3;
/// A JVM is replaced after this many class loaders, since libraries leak a little memory with each.
const MAX_LOADERS: usize = 400;
/// JUnit cannot stop at the first failure, so a trial is split into batches. Each holds tests for this long, plus the
/// time of all batches before it.
const BATCH_TIME: Duration = Duration::from_millis(6);
/// What JUnit itself needs for a test, however short.
const LEAST_TEST_TIME: Duration = Duration::from_micros(300);

/// Makes the trial runners of one traced suite.
pub struct JUnitRunnerFactory {
    pub code: Arc<InstrumentedClasses>,
    pub suite: Arc<JUnitSuite>,
}

impl RunnerFactory for JUnitRunnerFactory {
    fn start(&self, env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>> {
        Ok(Box::new(JUnitTrialRunner {
            code: self.code.clone(),
            suite: self.suite.clone(),
            sites: self.code.sites(),
            compiler: self.code.mutant_compiler(env),
            compiled_mutant: None,
            jvms: Vec::new(),
        }))
    }
}

/// One worker's JVMs and compiler.
struct JUnitTrialRunner {
    code: Arc<InstrumentedClasses>,
    suite: Arc<JUnitSuite>,
    sites: Vec<Option<JavaSite>>,
    compiler: JavaMutantCompiler,
    /// The mutant whose classes are in the compiler's output folder.
    compiled_mutant: Option<usize>,
    /// The idle JVMs. The most recently used is last.
    jvms: Vec<ModuleJvm>,
}

/// A running JVM for one module's tests.
struct ModuleJvm {
    module: usize,
    jvm: GuestJvm,
    /// How many fresh class loaders it has made.
    loaders: usize,
}

impl TrialRunner for JUnitTrialRunner {
    fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        self.try_to_run(env, trial).unwrap_or_else(|error| {
            self.jvms.clear();
            TrialOutcome::Inconclusive(FallbackReason::from_error(&error))
        })
    }

    fn reset(&mut self) {
        self.jvms.clear();
    }
}

impl JUnitTrialRunner {
    fn try_to_run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> Result<TrialOutcome> {
        let Some(mutant) = trial.code.active_mutant() else { return self.run_batches(env, trial, None) };
        let site = self.sites[mutant].as_ref().context("its file has not been instrumented")?;
        if site.may_not_compile() && self.compiled_mutant != Some(mutant) {
            self.compiled_mutant = None;
            if let Some(message) = self.compiler.compile(env, &self.code.mutants[mutant], site.constant.as_deref())? {
                return Ok(TrialOutcome::CompileError(message));
            }
            self.compiled_mutant = Some(mutant);
        }
        let mutant_classes = site.is_recompiled().then(|| self.compiler.output.display().to_string());
        self.run_batches(env, trial, mutant_classes.as_deref())
    }

    /// Runs a trial's tests. `mutant_classes` is a folder whose classes take precedence over the instrumented ones.
    fn run_batches(
        &mut self,
        env: &mut WorkerEnv,
        trial: &Trial,
        mutant_classes: Option<&str>,
    ) -> Result<TrialOutcome> {
        let (suite, mutant) = (self.suite.clone(), trial.code.active_mutant());
        let tick_limit = trial.tick_limit.saturating_add(tick_limit(suite.load_cost.ticks));
        let mut time_limit = trial.time_limit + suite.load_cost.time;
        // The modules whose JVMs have the class loader for this trial.
        let mut prepared = HashSet::new();
        let (mut outcome, mut failures) = (TrialOutcome::Passed, Vec::new());
        env.sandbox.clear_temp_dir()?;
        for batch in batches(&suite, trial.tests) {
            let module = suite.tests[batch[0]].module;
            let mut running = self.take_jvm(env, module, &mut prepared)?;
            if prepared.insert(module) {
                let is_fresh = trial.start_state == StartState::Fresh;
                running.jvm.send(if is_fresh { "fresh" } else { "warm" }, mutant_classes)?;
                running.loaders += usize::from(is_fresh);
                child_jvms::set_mutant(env, mutant)?;
            }
            let (selectors, began) = (&Vec::from_iter(batch.iter().map(|&test| suite.selector(test))), Instant::now());
            let (run, ending) = JUnitRequest { mutant, tick_limit, time_limit, selectors }.run(&mut running.jvm);
            time_limit = time_limit.saturating_sub(began.elapsed());
            let is_complete = ending.is_ok();
            if is_complete && !run.left_threads {
                self.jvms.push(running);
            }
            let report = JUnitBatchReport { suite: &suite, module, run: &run, ignored: trial.ignored };
            match report.outcome(ending, batch.len()) {
                TrialOutcome::Passed => {}
                TrialOutcome::LeftState => outcome = TrialOutcome::LeftState,
                TrialOutcome::Failed(_) if trial.runs_all && is_complete && report.failed().next().is_some() => {
                    failures.extend(report.failed().filter_map(|index| report.test_id(index)));
                }
                // With no test named, the engine would count every test of the trial as failed.
                TrialOutcome::Failed(None) if trial.runs_all => return Ok(TrialOutcome::Failed(Some(batch[0]))),
                other => return Ok(other),
            }
        }
        Ok(if failures.is_empty() { outcome } else { TrialOutcome::Failures(failures) })
    }

    /// Takes a module's JVM out of the idle ones, or starts one. A new JVM is removed from `prepared`.
    fn take_jvm(&mut self, env: &WorkerEnv, module: usize, prepared: &mut HashSet<usize>) -> Result<ModuleJvm> {
        let idle = self.jvms.extract_if(.., |jvm| jvm.module == module).next();
        if let Some(jvm) = idle.filter(|jvm| jvm.loaders < MAX_LOADERS || prepared.contains(&module)) {
            return Ok(jvm);
        }
        self.jvms.drain(..self.jvms.len().saturating_sub(MAX_JVMS - 1));
        prepared.remove(&module);
        Ok(ModuleJvm { module, jvm: self.suite.launchers[module].start(env)?, loaders: 0 })
    }
}

/// Splits tests into batches of one module each, in the given order: the first test alone, and then ever more at a
/// time. Of the tests that run only with their whole class, one stands for that class.
fn batches(suite: &JUnitSuite, tests: &[TestId]) -> Vec<Vec<TestId>> {
    let module_of = |test: TestId| suite.tests[test].module;
    let mut batches: Vec<Vec<TestId>> = Vec::new();
    let (mut planned, mut room) = (Duration::ZERO, Duration::ZERO);
    let mut selected = HashSet::new();
    for &test in tests.iter().filter(|&&test| selected.insert((module_of(test), suite.selector(test)))) {
        let cost = suite.tests[test].duration.max(LEAST_TEST_TIME);
        match batches.last_mut().filter(|batch| module_of(batch[0]) == module_of(test) && cost <= room) {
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

/// The guest's report on one batch, with what is needed to put it in the engine's terms.
struct JUnitBatchReport<'a> {
    suite: &'a JUnitSuite,
    module: usize,
    run: &'a JUnitRun,
    /// The tests whose failures do not count.
    ignored: &'a [TestId],
}

impl JUnitBatchReport<'_> {
    /// Returns the outcome of a batch in which `selected` tests or classes were to run.
    fn outcome(&self, ending: Result<(), ChannelError>, selected: usize) -> TrialOutcome {
        let run = self.run;
        let first_failed = run.first_failure.as_ref().map(|failure| failure.test);
        let killer = first_failed.flatten().filter(|&index| self.counts_as_failed(index)).or(self.failed().next());
        match ending {
            Err(ChannelError::Garbled(cause)) => TrialOutcome::Inconclusive(cause.into()),
            _ if run.exceeded_tick_limit => TrialOutcome::LoopLimitReached,
            _ if run.read_standard_input => {
                TrialOutcome::Inconclusive("it reads standard input, which Surefire uses for itself".into())
            }
            _ if killer.is_some() || first_failed == Some(None) => {
                TrialOutcome::Failed(killer.and_then(|index| self.test_id(index)))
            }
            Err(ChannelError::TimedOut) => TrialOutcome::TimedOut,
            // After a hard crash the last messages may be lost, so the test that seems to be running is not blamed.
            Err(ChannelError::Closed) => TrialOutcome::Failed(
                run.running_test().filter(|_| run.has_exited).and_then(|index| self.test_id(index)),
            ),
            Ok(()) if run.tests.len() < selected => {
                TrialOutcome::Inconclusive("JUnit did not find its tests again".into())
            }
            Ok(()) if run.left_state => TrialOutcome::LeftState,
            Ok(()) => TrialOutcome::Passed,
        }
    }

    /// Returns the indexes of the run's tests that have failed and are not ignored.
    fn failed(&self) -> impl Iterator<Item = usize> {
        (0..self.run.tests.len()).filter(|&index| self.counts_as_failed(index))
    }

    fn counts_as_failed(&self, index: usize) -> bool {
        self.run.tests[index].has_failed && self.test_id(index).is_none_or(|test| !self.ignored.contains(&test))
    }

    fn test_id(&self, index: usize) -> Option<TestId> {
        self.suite.find(self.module, &self.run.tests[index].id)
    }
}
