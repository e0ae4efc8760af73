//! Chooses the classes on which a trial's tests run: the instrumented ones, or those that the build would make.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::attempts::JUnitAttempt;
use super::child_jvms;
use super::jvm_pool::{JvmNeed, JvmPool};
use super::launcher::{JvmTuning, TestJvmLauncher};
use super::suite::JUnitSuite;
use crate::adapter::{
    EntryLog, InstrumentedCode, ProbeId, RunnerFactory, StartState, Trial, TrialOutcome, TrialRunner, WorkerEnv,
};
use crate::java::instrument::{FileChanges, InstrumentedClasses, JavaSite, MutantBuilder};
use crate::model::{FallbackReason, TestId};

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
            builder: MutantBuilder::new(self.code.clone()),
            jvms: JvmPool::default(),
            passed_inspections: HashSet::new(),
            has_lost_classes: false,
            entry_log: child_jvms::create_entry_log(env, self.code.probe_counts.0)?,
            unrecorded: None,
        }))
    }

    fn can_combine(&self, mutant: usize) -> bool {
        self.sites[mutant].as_ref().is_some_and(|site| !site.is_recompiled())
            && !self.suite.deep_probes.contains(&mutant)
            && !self.code.is_run_by_javac(mutant)
    }

    fn can_record_calls(&self, mutant: usize) -> bool {
        // The classes that record calls must come first in a class loader of the guest.
        let has_own_loader = |it: &TestJvmLauncher| !it.is_single_use && it.spec.module_path.is_empty();
        self.can_combine(mutant)
            && !self.suite.needing_files.contains(&mutant)
            && self.suite.launchers.iter().all(has_own_loader)
    }
}

/// One worker's JVMs and compiler.
struct JUnitTrialRunner {
    code: Arc<InstrumentedClasses>,
    suite: Arc<JUnitSuite>,
    sites: Arc<[Option<JavaSite>]>,
    builder: MutantBuilder,
    jvms: JvmPool,
    /// The inspecting tests that have passed on the classes of the latest mutant, each with that mutant.
    passed_inspections: HashSet<(usize, TestId)>,
    /// Whether the instrumented classes could not be put back into the sandbox.
    has_lost_classes: bool,
    entry_log: EntryLog,
    /// The probes of the methods that the last trial has run in classes without probes, or `None` if it may be any.
    unrecorded: Option<Vec<ProbeId>>,
}

impl TrialRunner for JUnitTrialRunner {
    fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        self.try_to_run(env, trial).unwrap_or_else(|error| {
            self.jvms.clear();
            TrialOutcome::Inconclusive(FallbackReason::from_error(&error))
        })
    }

    fn entered_functions(&self) -> Option<Vec<ProbeId>> {
        Some([self.unrecorded.clone()?, self.entry_log.entries()?].concat())
    }

    fn reset(&mut self) {
        self.jvms.clear();
    }
}

impl JUnitTrialRunner {
    fn try_to_run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> Result<TrialOutcome> {
        ensure!(!self.has_lost_classes, "a test has damaged the folder of its classes");
        if let Some(request) = trial.calls {
            return self.record_calls(env, trial, &request.file);
        }
        let site = |mutant: usize| self.sites[mutant].clone().context("its file has not been instrumented");
        let site = trial.code.active_mutant().map(site).transpose()?;
        let (site, mut is_run_by_tests) = (site.as_ref(), true);
        if let Some((mutant, site)) = trial.code.active_mutant().zip(site) {
            self.entry_log.clear()?;
            self.unrecorded = self.methods_without_probes(mutant, site);
        }
        if let Some(mutant) = trial.code.mutant() {
            if let Some(site) = site.filter(|_| self.code.is_run_by_javac(mutant)) {
                if let Err(message) = self.builder.build(env, site)? {
                    return Ok(TrialOutcome::CompileError(message));
                }
                is_run_by_tests = !site.has_probe() || self.suite.run_by_tests.contains(&mutant);
            }
            let changes_generated_files = self.builder.last_build(mutant).is_some_and(|it| it.changes_generated_files);
            if changes_generated_files || self.suite.needing_files.contains(&mutant) {
                return self.run_uninstrumented(env, trial, site);
            }
        }
        let outcome = if is_run_by_tests { self.run_instrumented(env, trial, site)? } else { TrialOutcome::Passed };
        if !inspects(trial) || !outcome.has_passed() && !matches!(outcome, TrialOutcome::Failures(_)) {
            return Ok(outcome);
        }
        Ok(match (outcome, self.run_inspecting_tests(env, trial, site)?) {
            (TrialOutcome::Failures(one), TrialOutcome::Failures(other)) => {
                TrialOutcome::Failures([one, other].concat())
            }
            (outcome, inspected) if inspected.has_passed() => outcome,
            (_, inspected) => inspected,
        })
    }

    /// Runs a trial in a new class loader, in which the classes that are compiled with this file record calls.
    fn record_calls(&mut self, env: &mut WorkerEnv, trial: &Trial, file: &str) -> Result<TrialOutcome> {
        let folder = match self.builder.recording_classes(env, file) {
            Ok(folder) => folder,
            Err(reason) => return Ok(TrialOutcome::Inconclusive(reason.into())),
        };
        let attempt = JUnitAttempt {
            suite: &self.suite,
            trial: &Trial { start_state: StartState::Fresh, ..*trial },
            mutants: &Vec::from_iter(trial.code.active_mutant()),
            mutant_classes: &[folder],
            tuning: JvmTuning::Quick,
            need: JvmNeed::FreshLoader,
        };
        attempt.run_once(env, &mut self.jvms)
    }

    /// Returns the probes of the methods that are compiled anew for a mutant, unless those may be in any file.
    fn methods_without_probes(&self, mutant: usize, site: &JavaSite) -> Option<Vec<ProbeId>> {
        if site.constant.is_some() || self.code.is_run_by_javac(mutant) {
            return None;
        }
        let mut probes = if site.is_recompiled() { self.code.function_probes() } else { Vec::new() };
        probes.retain(|it| it.file == self.code.mutants[mutant].source.path);
        Some(probes.into_iter().map(|it| it.probe).collect())
    }

    fn run_instrumented(
        &mut self,
        env: &mut WorkerEnv,
        trial: &Trial,
        site: Option<&JavaSite>,
    ) -> Result<TrialOutcome> {
        let mut mutant_classes = Vec::new();
        if let Some(site) = site.filter(|site| site.may_not_compile()) {
            match self.builder.with_counters(env, site)? {
                Ok(folders) => mutant_classes.extend(folders.into_iter().filter(|_| site.is_recompiled())),
                Err(message) => return Ok(TrialOutcome::CompileError(message)),
            }
        }
        let suite = &*self.suite;
        let is_left_out = |test: TestId| suite.is_excused(test) || inspects(trial) && suite.inspects_code(test);
        let tests = Vec::from_iter(trial.tests.iter().copied().filter(|&it| trial.is_unfiltered || !is_left_out(it)));
        let has_excused_tests = suite.inspecting.iter().any(|process| !process.classes.is_empty());
        let excused = (0..suite.tests.len()).take_while(|_| has_excused_tests).filter(|&test| suite.is_excused(test));
        let ignored = Vec::from_iter(excused.chain(trial.ignored.iter().copied()));
        let attempt = JUnitAttempt {
            suite,
            trial: &Trial { tests: &tests, ignored: &ignored, ..*trial },
            mutants: &Vec::from_iter(trial.code.active_mutant().iter().chain(trial.combined).copied()),
            mutant_classes: &mutant_classes,
            tuning: JvmTuning::Quick,
            need: JvmNeed::FreshLoader,
        };
        attempt.run(env, &mut self.jvms)
    }

    /// Runs those of a trial's tests that read the project's code.
    fn run_inspecting_tests(
        &mut self,
        env: &mut WorkerEnv,
        trial: &Trial,
        site: Option<&JavaSite>,
    ) -> Result<TrialOutcome> {
        let (suite, mutant) = (self.suite.clone(), trial.code.active_mutant());
        self.passed_inspections.retain(|(passed, _)| mutant.is_none_or(|mutant| mutant == *passed));
        let has_passed = |test: TestId| mutant.is_some_and(|it| self.passed_inspections.contains(&(it, test)));
        let own = Vec::from_iter(trial.tests.iter().copied().filter(|&it| suite.inspects_code(it) && !has_passed(it)));
        if own.is_empty() {
            return Ok(TrialOutcome::Passed);
        }
        let processes = HashSet::<usize>::from_iter(own.iter().map(|&test| suite.tests[test].process));
        let is_unfiltered = processes.iter().any(|&process| suite.inspecting[process].needs_other_tests);
        let mut tests = own.clone();
        if is_unfiltered {
            tests = (0..suite.tests.len()).filter(|&test| processes.contains(&suite.tests[test].process)).collect();
        }
        let usual = tests.iter().map(|&test| suite.tests[test].duration).sum::<std::time::Duration>();
        let time_limit = usual.mul_f64(trial.time_factor) + trial.time_grace;
        // The tests that run only for the sake of the others have been judged on the instrumented classes.
        let ignored = Vec::from_iter(tests.iter().filter(|it| !own.contains(it)).chain(trial.ignored).copied());
        let inspection = Trial { tests: &tests, ignored: &ignored, is_unfiltered, time_limit, ..*trial };
        let outcome = self.run_uninstrumented(env, &inspection, site)?;
        if let Some(mutant) = mutant.filter(|_| outcome.has_passed()) {
            self.passed_inspections.extend(own.iter().map(|&test| (mutant, test)));
        }
        Ok(outcome)
    }

    /// Runs a trial on the source file, the classes and the archives that the build itself would have with the mutant.
    fn run_uninstrumented(
        &mut self,
        env: &mut WorkerEnv,
        trial: &Trial,
        site: Option<&JavaSite>,
    ) -> Result<TrialOutcome> {
        self.unrecorded = None;
        let mut changes = match site.map(|site| self.builder.build(env, site)).transpose()? {
            Some(Ok(build)) => build.changes,
            Some(Err(message)) => return Ok(TrialOutcome::CompileError(message)),
            None => FileChanges::new(),
        };
        let suite = &*self.suite;
        if trial.tests.iter().any(|&test| suite.inspecting[suite.tests[test].process].needs_archives) {
            changes.extend(self.builder.archives_with(env, &changes)?);
        }
        let attempt = JUnitAttempt {
            suite,
            trial,
            mutants: &[],
            mutant_classes: &[],
            tuning: JvmTuning::Quick,
            need: JvmNeed::NewJvm,
        };
        let mutant = trial.code.active_mutant().map(|mutant| &self.code.mutants[mutant]);
        mutant.iter().try_for_each(|it| env.sandbox.write(&it.source.path, it.mutated_file()))?;
        let outcome = self.code.without_instrumentation(env, &changes, |env| attempt.run(env, &mut self.jvms));
        self.has_lost_classes = outcome.is_err();
        mutant.iter().try_for_each(|it| env.sandbox.restore(&it.source.path))?;
        outcome?
    }
}

/// Returns whether a trial's inspecting tests run on the classes of its mutant. Others only look for a quick kill,
/// or have mutants that have passed those tests already.
fn inspects(trial: &Trial) -> bool {
    trial.start_state == StartState::Fresh && trial.combined.is_empty()
}
