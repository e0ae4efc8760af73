//! Runs the tests of a trial in JVMs, and again in other JVMs where the first result cannot be trusted.
//!
//! Instrumented code is slower than the original and has larger stack frames. So a trial that loops for long or
//! overflows its stack is run again in a JVM that makes up for both, and only that run counts.
//!
//! A used JVM may hold state that no new class loader is free of, and not all such state is known. So a mutant
//! survives only in a JVM that is new, or in which tests have used no part of the JDK that could hold unknown state.
//! A failure in a used JVM counts only if it needs the mutant.

use std::time::Duration;

use anyhow::Result;

use super::batch_report::JUnitBatchReport;
use super::batches::{self, JUnitBatch};
use super::child_jvms;
use super::jvm_pool::{JvmNeed, JvmPool, PooledJvm};
use super::launcher::JvmTuning;
use super::protocol::{JUnitRequest, JUnitRun};
use super::suite::JUnitSuite;
use crate::adapter::{StartState, Trial, TrialOutcome, WorkerEnv};
use crate::java::instrument::NO_FIELDS;
use crate::model::TestId;

/// The CPU time that a new JVM may need to load JUnit. After a failure, a batch with more than this left is cut short.
const JUNIT_START_TIME: Duration = Duration::from_secs(1);
/// The time that lets a guest end a loop itself, which saves its JVM.
const LOOP_MARGIN: Duration = Duration::from_millis(500);

/// One try at a trial.
#[derive(Clone, Copy)]
pub struct JUnitAttempt<'a> {
    pub suite: &'a JUnitSuite,
    pub trial: &'a Trial<'a>,
    /// The mutants to turn on.
    pub mutants: &'a [usize],
    /// The folders whose classes take precedence over the instrumented ones.
    pub mutant_classes: &'a [String],
    pub tuning: JvmTuning,
    /// The least that it needs of each JVM. With [`JvmNeed::NewJvm`], each serves no other attempt.
    pub need: JvmNeed,
}

/// What an attempt has shown besides its outcome.
#[derive(Default)]
struct AttemptRecord {
    /// The tests that have failed in a trial that runs all.
    failures: Vec<TestId>,
    left_state: bool,
    has_overflowed: bool,
    /// Whether a JVM may have held state from earlier trials.
    may_have_met_state: bool,
    /// Whether its failure may be due to what earlier trials have left in a JVM.
    is_doubtful: bool,
}

impl JUnitAttempt<'_> {
    /// Returns the trial's outcome, after as many attempts as that takes.
    pub fn run(self, env: &mut WorkerEnv, jvms: &mut JvmPool) -> Result<TrialOutcome> {
        let (mut outcome, first) = self.run_until_trusted(env, jvms)?;
        let has_overflowed = first.has_overflowed && !outcome.has_passed() && outcome != TrialOutcome::LoopLimitReached;
        if self.need != JvmNeed::NewJvm && has_overflowed || outcome == TrialOutcome::LoopLimitReached {
            env.sandbox.reset()?;
            (outcome, _) = Self { tuning: JvmTuning::Generous, ..self }.run_until_trusted(env, jvms)?;
        }
        // With frames and a stack of the usual size, such a mutant may or may not overflow.
        let needs_large_stack =
            |mutant| has_overflowed || self.trial.is_unfiltered && self.suite.deep_probes.contains(mutant);
        if outcome.has_passed() && self.mutants.first().is_some_and(needs_large_stack) {
            return Ok(TrialOutcome::Inconclusive("its tests come close to the end of the stack".into()));
        }
        Ok(outcome)
    }

    /// Returns the outcome of a single attempt, which is enough for a trial that gives no verdict.
    pub fn run_once(self, env: &WorkerEnv, jvms: &mut JvmPool) -> Result<TrialOutcome> {
        Ok(self.run_processes(env, jvms)?.0)
    }

    fn run_until_trusted(self, env: &mut WorkerEnv, jvms: &mut JvmPool) -> Result<(TrialOutcome, AttemptRecord)> {
        let shows_survival = self.trial.is_unfiltered && !self.trial.runs_all && !self.mutants.is_empty();
        let needs: &[JvmNeed] = match self.need {
            JvmNeed::NewJvm => &[],
            need if !shows_survival => &[need],
            _ if self.should_try_any_jvm(jvms) => &[JvmNeed::FreshLoader, JvmNeed::CleanJvm],
            _ => &[JvmNeed::CleanJvm],
        };
        for &need in needs {
            let (outcome, record) = Self { need, ..self }.run_processes(env, jvms)?;
            let is_unproven = shows_survival && outcome.has_passed() && record.may_have_met_state;
            if !is_unproven && !record.is_doubtful {
                return Ok((outcome, record));
            }
            env.sandbox.reset()?;
        }
        Self { need: JvmNeed::NewJvm, ..self }.run_processes(env, jvms)
    }

    /// Returns whether to look for a killer in any JVM before one is started. That pays if the run is short and may
    /// well fail.
    fn should_try_any_jvm(self, jvms: &JvmPool) -> bool {
        let needs_start = |process| !jvms.has(process, self.tuning, JvmNeed::CleanJvm);
        self.trial.combined.is_empty()
            && self.duration_of(self.trial.tests) <= JUNIT_START_TIME
            && batches::processes(self.suite, self.trial).into_iter().any(needs_start)
    }

    fn run_processes(self, env: &WorkerEnv, jvms: &mut JvmPool) -> Result<(TrialOutcome, AttemptRecord)> {
        env.sandbox.clear_temp_dir()?;
        let mut record = AttemptRecord::default();
        for process in batches::processes(self.suite, self.trial) {
            if let Some(outcome) = self.run_process(env, jvms, process, &mut record)? {
                return Ok((outcome, record));
            }
        }
        let outcome = match std::mem::take(&mut record.failures) {
            failures if !failures.is_empty() => TrialOutcome::Failures(failures),
            // No test that has been left out shares a JVM with those of an unfiltered trial.
            _ if record.left_state && !self.trial.is_unfiltered => TrialOutcome::LeftState,
            _ => TrialOutcome::Passed,
        };
        Ok((outcome, record))
    }

    /// Runs a trial's tests of one process in one class loader. Returns the outcome if that ends the trial.
    fn run_process(
        self,
        env: &WorkerEnv,
        jvms: &mut JvmPool,
        process: usize,
        record: &mut AttemptRecord,
    ) -> Result<Option<TrialOutcome>> {
        let Self { suite, trial, .. } = self;
        let needs_new_jvm = self.need == JvmNeed::NewJvm || suite.launchers[process].is_single_use;
        // Only in a loader that serves one mutant can the JIT compiler remove the switches.
        let is_warm = trial.start_state == StartState::Warm && self.tuning == JvmTuning::Quick && !needs_new_jvm;
        let mut tests = trial.tests.iter().map(|&test| &suite.tests[test]);
        let passes_once = tests.any(|test| test.process == process && test.needs_new_jvm);
        let need = match (is_warm, passes_once || needs_new_jvm) {
            (true, _) => JvmNeed::WarmLoader,
            (false, false) => self.need,
            (false, true) => JvmNeed::NewJvm,
        };
        let mut running = jvms.take(env, (process, &suite.launchers[process]), self.tuning, need)?;
        running.keeps_state |= passes_once;
        record.may_have_met_state |= running.may_keep_state;
        running.jvm.send(if is_warm { "warm" } else { "fresh" }, self.mutant_classes)?;
        if let Some(request) = trial.calls {
            running.jvm.send("calls", [request.log.display().to_string(), request.key().to_string()])?;
        }
        child_jvms::set_mutants(env, self.mutants)?;

        let (mut outcome, mut is_reusable, mut keeps_its_loader) = (None, !needs_new_jvm, is_warm);
        for batch in batches::of_process(suite, trial, process, self.tuning) {
            let is_worth_stopping = |run: &JUnitRun| {
                let Some(killer) = (JUnitBatchReport { suite, process, run, trial }).failed_tests().next() else {
                    return false;
                };
                let rest = batch.tests.split(|&test| test == killer).nth(1).unwrap_or_default();
                (trial.is_unfiltered || !is_warm && suite.launchers[process].runs_classes_together())
                    && !trial.runs_all
                    && self.duration_of(rest) > JUNIT_START_TIME
            };
            let request = self.request(&batch, running.is_new);
            let (run, ending) = request.run_until(&mut running.jvm, is_worth_stopping);
            let (is_complete, report) = (ending.is_ok(), JUnitBatchReport { suite, process, run: &run, trial });
            is_reusable &= is_complete && !run.left_threads;
            keeps_its_loader &= !run.left_state;
            running.record(&run);
            record.has_overflowed |= run.has_overflowed;
            outcome = match report.outcome(ending, batch.tests.len()) {
                TrialOutcome::Passed => continue,
                TrialOutcome::LeftState => {
                    record.left_state = true;
                    continue;
                }
                TrialOutcome::Failed(_) if trial.runs_all && is_complete && report.failed_tests().next().is_some() => {
                    record.failures.extend(report.failed_tests());
                    continue;
                }
                // With no test named, the engine would count every test of the trial as failed.
                TrialOutcome::Failed(None) if trial.runs_all => Some(TrialOutcome::Failed(Some(batch.tests[0]))),
                other => Some(other),
            };
            let has_failed = matches!(outcome, Some(TrialOutcome::Failed(_) | TrialOutcome::GroupFailed(_)));
            // The engine follows each warm kill with a control in the same JVM.
            if has_failed && !is_warm && !running.is_new && !trial.runs_all {
                let killer = report.failed_tests().next();
                record.is_doubtful = !is_reusable || !self.passes_with_no_mutant(env, &mut running, process, killer)?;
                is_reusable &= !record.is_doubtful;
            }
            break;
        }
        // The pool has other JVMs for the trials that can do with less.
        if is_reusable && !(need == JvmNeed::CleanJvm && running.is_new && running.may_keep_state) {
            jvms.put_back(running, keeps_its_loader);
        }
        Ok(outcome)
    }

    /// Returns whether the test that has just failed passes in the same JVM with no mutant.
    fn passes_with_no_mutant(
        self,
        env: &WorkerEnv,
        running: &mut PooledJvm,
        process: usize,
        killer: Option<TestId>,
    ) -> Result<bool> {
        let Some(killer) = killer.filter(|_| !self.mutants.is_empty()) else { return Ok(false) };
        let trial = &Trial { tests: &[killer], is_unfiltered: false, ..*self.trial };
        let control = JUnitAttempt { trial, mutants: &[], ..self };
        running.jvm.send("fresh", NO_FIELDS)?;
        child_jvms::set_mutants(env, &[])?;
        Ok(batches::of_process(self.suite, trial, process, self.tuning).iter().all(|batch| {
            let (run, ending) = control.request(batch, false).run_until(&mut running.jvm, |_| false);
            running.record(&run);
            let report = JUnitBatchReport { suite: self.suite, process, run: &run, trial };
            report.outcome(ending, 1).has_passed() && !run.left_threads
        }))
    }

    fn request<'r>(&'r self, batch: &'r JUnitBatch, is_new_jvm: bool) -> JUnitRequest<'r> {
        let start = if is_new_jvm { JUNIT_START_TIME } else { Duration::ZERO };
        JUnitRequest {
            mutants: self.mutants,
            loop_limit: batch.loop_limit,
            time_limit: batch.time_limit + self.suite.load_cost.time + LOOP_MARGIN + start,
            selectors: &batch.selectors,
        }
    }

    fn duration_of(self, tests: &[TestId]) -> Duration {
        tests.iter().map(|&test| self.suite.tests[test].duration).sum()
    }
}
