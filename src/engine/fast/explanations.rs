//! Gives an unnoticed survivor its evidence, from a few more trials that record calls. They change no verdict.

use std::fs;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::engine::FastEngine;
use super::evidence_state::{CallsByTest, EvidenceCollector, OriginalCalls};
use super::runners::WorkerRunners;
use super::trials::TrialContext;
use crate::adapter::{CallRequest, Language, StartState, Trial, TrialCode, WorkerEnv, parse_calls};
use crate::engine::evidence::{self, TestFiles};
use crate::model::{Diagnosis, Engine, Evidence, RequiredStartState, TestId, Verdict};
use crate::reuse::stable_name;

/// Evidence may take the time of the baseline and the trials so far, divided by this.
const WORK_PER_EVIDENCE: u32 = 10;
/// With at most this many mutants to judge, as for a pull request, evidence may take at least [`SMALL_RUN_ALLOWANCE`].
const SMALL_RUN: usize = 100;
const SMALL_RUN_ALLOWANCE: Duration = Duration::from_secs(5);
/// How many groups of tests are tried for one survivor, and how many tests of each: while there is time to spare, and
/// otherwise.
const GENEROUS_EFFORT: (usize, usize) = (2, 8);
const LEAST_EFFORT: (usize, usize) = (1, 2);
/// When time is short, code is loaded anew only if the allowance would pay for this many loads.
const LOADS_PER_ALLOWANCE: u32 = 100;
/// A test is tried only if it takes at most this much longer than the quickest one.
const MAX_EXTRA_TEST_TIME: Duration = Duration::from_millis(50);
/// How many more pairs of runs must agree where some values vary, since a random one may have repeated by chance.
const FURTHER_PAIRS: usize = 3;
/// The multiple of the usual time limit that recording gets.
const RECORDING_SLOWDOWN: u32 = 2;

impl FastEngine {
    /// Makes [`Self::explain`] collect evidence. It must be called before [`Self::compare_with`].
    pub fn enable_evidence(&mut self, language: &'static dyn Language, env: &WorkerEnv) {
        let tests = &self.trace.get_mut().unwrap().tests;
        let private_tests = evidence::private_tests(&self.secrets, language, tests, &self.function_hits, &self.inputs);
        self.collector = Some(EvidenceCollector {
            test_files: TestFiles::new(language, env.root.clone()),
            private_tests,
            spent: Mutex::default(),
        });
    }

    /// Adds evidence to the verdict on an unnoticed survivor, if there is time for that. Returns the time taken.
    pub fn explain(
        &self,
        mutant: usize,
        verdict: &mut Verdict,
        runners: &mut WorkerRunners,
        env: &mut WorkerEnv,
    ) -> Option<Duration> {
        let is_unnoticed = verdict.diagnosis == Some(Diagnosis::Unnoticed) && verdict.engine == Engine::Fast;
        let collector = self.collector.as_ref().filter(|_| is_unnoticed)?;
        let spent = *collector.spent.lock().unwrap();
        let allowance = (self.build_time() + self.suite_time() + self.reliability.time_in_trials()) / WORK_PER_EVIDENCE;
        let is_small_run = self.mutants.len() - self.reused.len() <= SMALL_RUN;
        let allowance = if is_small_run { allowance.max(SMALL_RUN_ALLOWANCE) } else { allowance };
        let (began, mut trials, mut best) = (Instant::now(), TrialContext { engine: self, runners, env }, None);
        // Code that runs only once must be loaded anew for each recording.
        let needs_loading =
            self.mutants[mutant].function.is_none() || self.reach_of(mutant).start_state == RequiredStartState::Fresh;
        let effort = match spent < allowance / 5 {
            true => GENEROUS_EFFORT,
            false if needs_loading && self.usual_time(&[]) > allowance / LOADS_PER_ALLOWANCE => return None,
            false => LEAST_EFFORT,
        };
        for tests in self.tests_to_record(mutant, effort) {
            let is_found = best.as_ref().is_some_and(|best: &Evidence| best.lost_in.is_none());
            let start_up = if needs_loading { Duration::ZERO } else { self.usual_time(&[]) };
            if is_found || spent + began.elapsed() + 2 * (self.usual_time(&tests[..1]) - start_up) > allowance {
                break;
            }
            best =
                trials.follow_fault(collector, mutant, tests).into_iter().chain(best).max_by_key(evidence::usefulness);
        }
        self.add_evidence(mutant, verdict, best.map(Arc::new));
        *collector.spent.lock().unwrap() += began.elapsed();
        Some(began.elapsed())
    }

    /// Puts evidence and its advice into a survivor's verdict, if its test still reaches the mutant.
    pub(super) fn add_evidence(&self, mutant: usize, verdict: &mut Verdict, evidence: Option<Arc<Evidence>>) {
        let Some((collector, evidence)) = self.collector.as_ref().zip(evidence) else { return };
        let is_its_test =
            |test: &TestId| stable_name(&self.secrets.mask(&self.names[*test].name)) == stable_name(&evidence.test);
        let Some(test) =
            self.reach_of(mutant).tests.iter().chain(&self.reach_of(mutant).guesses).copied().find(is_its_test)
        else {
            return;
        };
        if verdict.diagnosis == Some(Diagnosis::Unnoticed) {
            let evidence = Evidence { test: self.names[test].name.clone(), ..Evidence::clone(&evidence) };
            let place = collector.test_files.place_of(&evidence, self.names[test].file.as_ref());
            let evidence = Evidence { call_line: place.call_line, ..evidence };
            let evidence =
                evidence::shown(evidence, collector.private_tests.contains(&test), |it| self.secrets.mask(it));
            verdict.advice = Some(evidence::advice(&self.mutants[mutant], &evidence, &place));
            verdict.evidence = Some(Arc::new(evidence));
        }
    }

    /// Returns the quick tests that are likeliest to get another value, in lists that each lie in one group.
    fn tests_to_record(&self, mutant: usize, (max_groups, max_tests): (usize, usize)) -> Vec<Vec<TestId>> {
        let (trace, reach) = (self.trace.read().unwrap(), self.reach_of(mutant));
        let mut tests = self.killers.lock().unwrap().rank(&trace, &self.mutants[mutant], reach);
        tests.retain(|&test| {
            let is_known = reach.tests.contains(&test) || reach.guesses.contains(&test);
            is_known && reach.may_infect(test) && !trace.tests[test].needs_order && self.can_record_calls(mutant, test)
        });
        // After an edit, the tests that it has affected are the ones that the reader is working on.
        let is_affected =
            |test: &TestId| self.reruns.get(&mutant).is_none_or(|it| !it.unaffected_tests.contains(*test));
        if tests.iter().any(is_affected) {
            tests.retain(is_affected);
        }
        let quickest = tests.iter().map(|&test| trace.tests[test].duration).min().unwrap_or_default();
        let mut groups: Vec<Vec<TestId>> = Vec::new();
        for test in tests.into_iter().filter(|&test| trace.tests[test].duration <= quickest + MAX_EXTRA_TEST_TIME) {
            match groups.iter_mut().find(|group| trace.group_of(group[0]) == trace.group_of(test)) {
                Some(group) => group.extend((group.len() < max_tests).then_some(test)),
                None => groups.push(vec![test]),
            }
        }
        groups.truncate(max_groups);
        groups.iter_mut().for_each(|group| group.sort_unstable());
        groups
    }
}

impl TrialContext<'_> {
    /// Returns the best evidence that these tests give. A difference counts only if a second pair of runs repeats it.
    fn follow_fault(&mut self, collector: &EvidenceCollector, mutant: usize, tests: Vec<TestId>) -> Option<Evidence> {
        let engine = self.engine;
        let needs_fresh = engine.reach_of(mutant).start_state == RequiredStartState::Fresh;
        let request = CallRequest::new(self.env.sandbox.scratch().join("calls"), &engine.mutants[mutant]);
        let of = (request, tests, if needs_fresh { StartState::Fresh } else { StartState::Warm });
        let best = |original: &CallsByTest, mutated: &CallsByTest| {
            let of_test = |test: &TestId| {
                let evidence = evidence::compare(&engine.names[*test].name, original.get(test)?, mutated.get(test)?)?;
                let is_private = collector.private_tests.contains(test);
                Some((evidence::usefulness(&evidence::shown(evidence.clone(), is_private, |it| it.into())), evidence))
            };
            of.1.iter().rev().filter_map(of_test).max_by_key(|(usefulness, _)| *usefulness).map(|(_, it)| it)
        };

        let original = match self.runners.original_calls.take().filter(|last| last.of == of) {
            Some(last) => last.calls,
            None => Arc::new(self.record(TrialCode::Control(mutant), &of).unwrap_or_default()),
        };
        self.runners.original_calls = Some(OriginalCalls { of: of.clone(), calls: original.clone() });
        let mutated =
            Some(mutant).filter(|_| !original.is_empty()).and_then(|it| self.record(TrialCode::Mutant(it), &of))?;
        let first = best(&original, &mutated);
        let is_settled = match &first {
            Some(it) => it.values.is_none() && it.lost_in.as_ref() == Some(&it.function),
            None => !original.iter().any(|(test, calls)| {
                mutated.get(test).is_some_and(|other| evidence::may_have_volatile_arguments(calls, other))
            }),
        };
        if is_settled {
            return first;
        }
        let has_secret = |text: &str| evidence::holds_secret(text, |it| engine.secrets.mask(it));
        let mut repeated = |code, earlier: &CallsByTest| {
            let common = |(test, calls): (TestId, Vec<_>)| {
                Some((test, evidence::repeated(earlier.get(&test)?, &calls, has_secret)))
            };
            Some(CallsByTest::from_iter(self.record(code, &of)?.into_iter().filter_map(common)))
        };
        let mut old = repeated(TrialCode::Control(mutant), &original)?;
        let mut new = repeated(TrialCode::Mutant(mutant), &mutated)?;
        let has_varied = old != *original || new != mutated;
        for _ in 0..if has_varied { FURTHER_PAIRS } else { 0 } {
            best(&old, &new)?;
            // The other order shows up a value that alternates from run to run.
            new = repeated(TrialCode::Mutant(mutant), &new)?;
            old = repeated(TrialCode::Control(mutant), &old)?;
        }
        best(&old, &new)
    }

    /// Runs some tests, and returns their calls if they pass.
    fn record(
        &mut self,
        code: TrialCode,
        (request, tests, start_state): &(CallRequest, Vec<TestId>, StartState),
    ) -> Option<CallsByTest> {
        let (engine, usual) = (self.engine, self.describe(code, tests, *start_state));
        let time_limit = usual.time_limit * RECORDING_SLOWDOWN;
        let trial = Trial { calls: Some(request), is_unfiltered: false, time_limit, ..usual };
        fs::write(&request.log, "").ok()?;
        let (began, outcome) = (Instant::now(), engine.reliability.in_turn(|| self.run_and_reset(&trial)));
        self.log_uncovered(&trial);
        let log = fs::read(&request.log).unwrap_or_default();
        let (mutant, micros) = (code.mutant().map(|it| &engine.mutants[it].id), began.elapsed().as_micros());
        tracing::debug!(mutant, ?code, tests = tests.len(), ?outcome, bytes = log.len(), micros, "recorded calls");
        let _ = fs::remove_file(&request.log);
        outcome.ok().filter(|outcome| outcome.has_passed())?;

        let (trace, mut calls) = (engine.trace.read().unwrap(), CallsByTest::new());
        for (marker, call) in parse_calls(&String::from_utf8_lossy(&log)) {
            // A key may start with the test's class or file.
            let is_key = |key: &String| key == marker || key.strip_suffix(marker).is_some_and(|it| it.ends_with(' '));
            let is_marked =
                |&&test: &&TestId| trace.tests[test].name == marker || trace.tests[test].key.iter().any(is_key);
            if let Some(&test) = tests.iter().find(is_marked) {
                calls.entry(test).or_default().push(call);
            }
        }
        Some(calls)
    }
}
