//! Runs trials in JVMs that stay alive. A fresh trial gets a new class loader, or a new JVM where that is not enough.
//!
//! Instrumented code is slower than the original and has larger stack frames. So a trial that loops for long or
//! overflows its stack is run again in a JVM that makes up for both, and only that run counts.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::batch_report::JUnitBatchReport;
use super::jvm_pool::{JvmNeed, JvmPool};
use super::launcher::JvmTuning;
use super::protocol::{JUnitRequest, JUnitRun};
use super::suite::JUnitSuite;
use super::{batches, child_jvms};
use crate::adapter::{RunnerFactory, StartState, Trial, TrialOutcome, TrialRunner, WorkerEnv};
use crate::java::instrument::{InstrumentedClasses, JavaMutantCompiler, JavaSite};
use crate::model::{FallbackReason, TestId};

/// The CPU time that a new JVM may need to load JUnit. After a failure, a batch with more than this left is cut short.
const JUNIT_START_TIME: Duration = Duration::from_secs(1);
/// The time that lets a guest end a loop itself, which saves its JVM.
const LOOP_MARGIN: Duration = Duration::from_millis(500);

/// Makes the trial runners of one traced suite.
pub struct JUnitRunnerFactory {
    code: Arc<InstrumentedClasses>,
    suite: Arc<JUnitSuite>,
    sites: Arc<[Option<JavaSite>]>,
}

impl JUnitRunnerFactory {
    /// Makes the factory for a suite that was traced on this code.
    pub fn new(code: Arc<InstrumentedClasses>, suite: JUnitSuite) -> Self {
        Self { sites: code.sites().into(), code, suite: Arc::new(suite) }
    }
}

impl RunnerFactory for JUnitRunnerFactory {
    fn start(&self, env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>> {
        Ok(Box::new(JUnitTrialRunner {
            code: self.code.clone(),
            suite: self.suite.clone(),
            sites: self.sites.clone(),
            compiler: self.code.mutant_compiler(env),
            compiled_mutant: None,
            jvms: JvmPool::default(),
        }))
    }

    fn can_combine(&self, mutant: usize) -> bool {
        self.sites[mutant].as_ref().is_some_and(|site| !site.is_recompiled())
            && !self.suite.deep_probes.contains(&mutant)
    }
}

/// One worker's JVMs and compiler.
struct JUnitTrialRunner {
    code: Arc<InstrumentedClasses>,
    suite: Arc<JUnitSuite>,
    sites: Arc<[Option<JavaSite>]>,
    compiler: JavaMutantCompiler,
    /// The mutant whose classes are in the compiler's output folder.
    compiled_mutant: Option<usize>,
    jvms: JvmPool,
}

/// One try at a trial, and what it has shown so far.
struct JUnitAttempt<'a> {
    trial: &'a Trial<'a>,
    tuning: JvmTuning,
    /// The mutants to turn on.
    mutants: Vec<usize>,
    /// A folder whose classes take precedence over the instrumented ones.
    mutant_classes: Option<String>,
    /// The tests that have failed in a trial that runs all.
    failures: Vec<TestId>,
    left_state: bool,
    has_overflowed: bool,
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
        let (mutant, mut mutant_classes) = (trial.code.active_mutant(), None);
        if let Some(mutant) = mutant {
            let site = self.sites[mutant].as_ref().context("its file has not been instrumented")?;
            if site.may_not_compile() && self.compiled_mutant != Some(mutant) {
                self.compiled_mutant = None;
                if let Some(message) =
                    self.compiler.compile(env, &self.code.mutants[mutant], site.constant.as_deref())?
                {
                    return Ok(TrialOutcome::CompileError(message));
                }
                self.compiled_mutant = Some(mutant);
            }
            mutant_classes = site.is_recompiled().then(|| self.compiler.output.display().to_string());
        }
        let attempt = |tuning| JUnitAttempt {
            trial,
            tuning,
            mutants: mutant.iter().chain(trial.combined).copied().collect(),
            mutant_classes: mutant_classes.clone(),
            failures: Vec::new(),
            left_state: false,
            has_overflowed: false,
        };
        let mut first = attempt(JvmTuning::Quick);
        let mut outcome = self.run_processes(env, &mut first)?;
        let has_overflowed = first.has_overflowed && !outcome.has_passed() && outcome != TrialOutcome::LoopLimitReached;
        if has_overflowed || outcome == TrialOutcome::LoopLimitReached {
            env.sandbox.reset()?;
            outcome = self.run_processes(env, &mut attempt(JvmTuning::Generous))?;
        }
        // With frames and a stack of the usual size, such a mutant may or may not overflow.
        let needs_large_stack =
            |mutant| has_overflowed || trial.is_unfiltered && self.suite.deep_probes.contains(&mutant);
        if outcome.has_passed() && mutant.is_some_and(needs_large_stack) {
            return Ok(TrialOutcome::Inconclusive("its tests come close to the end of the stack".into()));
        }
        Ok(outcome)
    }

    fn run_processes(&mut self, env: &mut WorkerEnv, attempt: &mut JUnitAttempt) -> Result<TrialOutcome> {
        env.sandbox.clear_temp_dir()?;
        for process in batches::processes(&self.suite, attempt.trial) {
            if let Some(outcome) = self.run_process(env, attempt, process)? {
                return Ok(outcome);
            }
        }
        Ok(match std::mem::take(&mut attempt.failures) {
            failures if !failures.is_empty() => TrialOutcome::Failures(failures),
            _ if attempt.left_state => TrialOutcome::LeftState,
            _ => TrialOutcome::Passed,
        })
    }

    /// Runs a trial's tests of one process in one class loader. Returns the outcome if that ends the trial.
    fn run_process(
        &mut self,
        env: &WorkerEnv,
        attempt: &mut JUnitAttempt,
        process: usize,
    ) -> Result<Option<TrialOutcome>> {
        let (suite, trial) = (&*self.suite, attempt.trial);
        // Only in a loader that serves one mutant can the JIT compiler remove the switches.
        let is_warm = trial.start_state == StartState::Warm && attempt.tuning == JvmTuning::Quick;
        let mut tests = trial.tests.iter().map(|&test| &suite.tests[test]);
        let passes_once = tests.any(|test| test.process == process && test.needs_new_jvm);
        let need = match (is_warm, passes_once) {
            (true, _) => JvmNeed::WarmLoader,
            (false, false) => JvmNeed::FreshLoader,
            (false, true) => JvmNeed::NewJvm,
        };
        let mut running = self.jvms.take(env, (process, &suite.launchers[process]), attempt.tuning, need)?;
        running.keeps_state |= passes_once;
        running.jvm.send(if is_warm { "warm" } else { "fresh" }, &attempt.mutant_classes)?;
        child_jvms::set_mutants(env, &attempt.mutants)?;

        let loading =
            suite.load_cost.time + LOOP_MARGIN + if running.is_new { JUNIT_START_TIME } else { Duration::ZERO };
        let (mut outcome, mut is_reusable, mut keeps_its_loader) = (None, true, is_warm);
        for batch in batches::of_process(suite, trial, process, attempt.tuning) {
            let is_worth_stopping = |run: &JUnitRun| {
                let Some(killer) = (JUnitBatchReport { suite, process, run, trial }).failed_tests().next() else {
                    return false;
                };
                let rest = batch.tests.iter().skip_while(|&&test| test != killer).skip(1);
                (trial.is_unfiltered || !is_warm && suite.launchers[process].runs_classes_together())
                    && !trial.runs_all
                    && rest.map(|&test| suite.tests[test].duration).sum::<Duration>() > JUNIT_START_TIME
            };
            let request = JUnitRequest {
                mutants: &attempt.mutants,
                loop_limit: batch.loop_limit,
                time_limit: batch.time_limit + loading,
                selectors: &batch.selectors,
            };
            let (run, ending) = request.run_until(&mut running.jvm, is_worth_stopping);
            let (is_complete, report) = (ending.is_ok(), JUnitBatchReport { suite, process, run: &run, trial });
            is_reusable &= is_complete && !run.left_threads;
            keeps_its_loader &= !run.left_state;
            running.keeps_state |= run.changed_registries;
            attempt.has_overflowed |= run.has_overflowed;
            outcome = match report.outcome(ending, batch.tests.len()) {
                TrialOutcome::Passed => continue,
                TrialOutcome::LeftState => {
                    attempt.left_state = true;
                    continue;
                }
                TrialOutcome::Failed(_) if trial.runs_all && is_complete && report.failed_tests().next().is_some() => {
                    attempt.failures.extend(report.failed_tests());
                    continue;
                }
                // With no test named, the engine would count every test of the trial as failed.
                TrialOutcome::Failed(None) if trial.runs_all => Some(TrialOutcome::Failed(Some(batch.tests[0]))),
                other => Some(other),
            };
            break;
        }
        if is_reusable {
            self.jvms.put_back(running, keeps_its_loader);
        }
        Ok(outcome)
    }
}
