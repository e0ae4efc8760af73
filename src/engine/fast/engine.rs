//! The fast engine's state for one project, and what it can tell from the baseline alone.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, RwLock};
use std::time::Duration;

use anyhow::Result;

use super::evidence_state::EvidenceCollector;
use super::runners::{MAX_LIVE_RUNNERS, RunnableSuite, WorkerRunners};
use crate::adapter::{InstrumentedCode, WorkerEnv};
use crate::engine::baseline::{Baseline, BaselineInput, UsualLeftFiles};
use crate::engine::plan::{self, KillerHistory};
use crate::engine::reliability::Reliability;
use crate::engine::timeouts::Timeouts;
use crate::model::{
    Coverage, FallbackReason, FileReach, Mutant, ObservedInputs, Reach, Route, Test, TestId, TestName, TestTime, Trace,
    TracedSuite, Verdict,
};
use crate::reuse::{FootprintRecorder, FunctionHits, Rerun};
use crate::sandbox::{Interference, Secrets};

/// How many tests `--timings` names as the slowest.
const SLOWEST_TESTS: usize = 5;

/// The fast engine's answer about one mutant.
#[derive(Debug)]
pub enum FastOutcome {
    Decided(Verdict),
    /// The plain engine must judge the mutant.
    NeedsPlain(FallbackReason),
    /// The mutant has passed its own tests, and waits for [`FastEngine::judge_waiting`].
    Waiting,
}

impl FastOutcome {
    /// Returns whether the mutant has passed every trial that it has had.
    pub(super) fn has_passed_so_far(&self) -> bool {
        matches!(self, Self::Waiting) || matches!(self, Self::Decided(verdict) if verdict.status.is_survivor())
    }
}

/// The fast engine for one project whose baseline has passed. All workers on that project share it.
pub struct FastEngine {
    pub(super) mutants: Arc<[Mutant]>,
    pub(super) routes: Vec<Route>,
    /// The trace without its routes. It is written only to mark a test as flaky or as needing order.
    pub(super) trace: RwLock<Trace>,
    /// The tests that are marked as flaky in the trace.
    pub(super) flaky: RwLock<Vec<TestId>>,
    pub(super) names: Vec<Arc<TestName>>,
    pub(super) timeouts: Timeouts,
    pub(super) reliability: Arc<Reliability>,
    pub(super) secrets: Arc<Secrets>,
    pub(super) killers: Mutex<KillerHistory>,
    /// The mutants that wait for an unfiltered run, each with the time that it has taken so far.
    pub(super) waiting: Mutex<BTreeMap<usize, Duration>>,
    pub(super) left_files: UsualLeftFiles,
    pub(super) code: Arc<dyn InstrumentedCode>,
    suites: Arc<[RunnableSuite]>,
    build_time: Duration,
    pub(super) inputs: ObservedInputs,
    pub(super) function_hits: FunctionHits,
    /// It is set by [`Self::enable_evidence`].
    pub(super) collector: Option<EvidenceCollector>,
    /// It is set, like the next two fields, by [`Self::compare_with`].
    pub(super) recorder: Option<FootprintRecorder>,
    /// The verdicts of earlier runs that are still true, by mutant.
    pub(super) reused: HashMap<usize, Verdict>,
    /// What is known about the other mutants that have had a verdict.
    pub(super) reruns: HashMap<usize, Rerun>,
}

impl FastEngine {
    /// Instruments the project in this sandbox and traces its baseline.
    /// After an error that is no [`crate::model::ProjectError`], the plain engine may still be able to judge it.
    pub fn prepare(
        input: BaselineInput,
        env: &mut WorkerEnv,
        timeouts: Timeouts,
        reliability: &Arc<Reliability>,
        secrets: Arc<Secrets>,
    ) -> Result<Self> {
        let is_observed = env.sandbox.is_observing();
        let mut baseline = Baseline::trace(input, env, MAX_LIVE_RUNNERS);
        let is_steady = baseline
            .as_ref()
            .is_ok_and(|it| it.trace.untraced.is_none() && it.trace.tests.iter().all(|test| !test.flaky));
        // The first write to a path that the sandbox redirects can fail a test, and later ones do not.
        if !is_steady && let Some(Interference::Redirected(_)) = env.sandbox.take_interference() {
            let first_inputs = baseline.map(|first| first.inputs).unwrap_or_default();
            env.sandbox.reset()?;
            if is_observed {
                env.sandbox.start_observing();
            }
            // A second build reads less, since it finds the results of the first.
            baseline = Baseline::trace(input, env, MAX_LIVE_RUNNERS);
            if let Ok(second) = &mut baseline {
                second.inputs.merge(first_inputs);
            }
        }
        let Baseline { mut trace, code, factories, left_files, inputs, function_hits, build_time } = baseline?;
        env.sandbox.reset()?;
        input.tools.build_tool.iter().for_each(|tool| tool.fill_cache(env));

        let flaky: Vec<TestId> = (0..trace.tests.len()).filter(|&test| trace.tests[test].flaky).collect();
        let is_set_aside = |test: &&TestId| trace.untraced.as_ref().is_some_and(|it| it.set_aside.contains(test));
        let truly_flaky = flaky.iter().filter(|test| !is_set_aside(test));
        reliability.found_flaky(truly_flaky.map(|&test| trace.tests[test].name.clone()));
        let name = |test: &Test| Arc::new(TestName { file: test.file.clone(), name: test.name.clone() });
        let runnable = |(suite, factory): (&TracedSuite, _)| {
            let groups = trace.tests[suite.tests.clone()].last().map_or(0, |test| test.group + 1);
            RunnableSuite { tests: suite.tests.clone(), groups, factory }
        };
        let suites = trace.suites.iter().zip(factories).map(runnable).collect();
        input.mutants.iter().zip(&trace.routes).for_each(|(mutant, route)| log_route(mutant, route));
        Ok(Self {
            mutants: input.mutants.clone(),
            killers: Mutex::new(KillerHistory::new(&trace.routes)),
            routes: std::mem::take(&mut trace.routes),
            names: trace.tests.iter().map(name).collect(),
            trace: RwLock::new(trace),
            flaky: RwLock::new(flaky),
            timeouts,
            reliability: reliability.clone(),
            secrets,
            waiting: Mutex::default(),
            left_files,
            code,
            suites,
            build_time,
            inputs,
            function_hits,
            collector: None,
            recorder: None,
            reused: HashMap::new(),
            reruns: HashMap::new(),
        })
    }

    /// Sets a worker's sandbox up for trials, and starts its runners.
    pub fn start_runners(&self, env: &mut WorkerEnv) -> Result<WorkerRunners> {
        self.code.install(env)?;
        WorkerRunners::start(&self.suites, env)
    }

    /// Returns the part of [`Self::prepare`] that went into instrumenting and building.
    pub fn build_time(&self) -> Duration {
        self.build_time
    }

    /// Hands over what the build and the baseline have read.
    pub fn take_inputs(&mut self) -> ObservedInputs {
        std::mem::take(&mut self.inputs)
    }

    /// Returns the number of tests in all suites.
    pub fn test_count(&self) -> usize {
        self.names.len()
    }

    /// Returns why the plain engine must judge the survivors, if only it can run some of the tests.
    pub fn untraced_reason(&self) -> Option<FallbackReason> {
        self.trace.read().unwrap().untraced.as_ref().map(|untraced| untraced.reason.clone())
    }

    /// Returns the time to run all tests once from clean state.
    pub fn suite_time(&self) -> Duration {
        self.trace.read().unwrap().suite_time
    }

    /// Returns the line coverage of the baseline.
    pub fn coverage(&self) -> Coverage {
        self.trace.read().unwrap().coverage.clone()
    }

    /// Returns the slowest tests of the baseline, the slowest first.
    pub fn slowest_tests(&self) -> Vec<TestTime> {
        let trace = self.trace.read().unwrap();
        let mut tests: Vec<_> = trace.tests.iter().collect();
        tests.sort_by_key(|test| std::cmp::Reverse(test.duration));
        // Tests that only run together each have the time of their whole file.
        let timed = |together: &[&Test]| {
            let file = together[0].file.as_ref().filter(|_| together.len() > 1);
            TestTime { name: file.unwrap_or(&together[0].name).clone(), seconds: together[0].duration.as_secs_f64() }
        };
        let groups = tests.chunk_by(|one, next| (&one.file, one.duration) == (&next.file, next.duration));
        groups.take(SLOWEST_TESTS).map(timed).collect()
    }

    /// Returns whether any test reached a mutant, which proves that the tests run the sandbox's code.
    pub fn reached_anything(&self) -> bool {
        self.routes.iter().any(|route| matches!(route, Route::Fast(reach) if reach.is_reached()))
    }

    /// Returns which test files can affect each mutant's verdict.
    pub fn file_reach(&self) -> FileReach {
        let file_of = |test: &Arc<TestName>| test.file.clone().unwrap_or_default();
        let files = Vec::from_iter(self.names.iter().map(file_of).collect::<BTreeSet<_>>());
        let places: Vec<usize> =
            self.names.iter().map(|test| files.partition_point(|it| *it < file_of(test))).collect();
        let mut groups: HashMap<Vec<usize>, usize> = HashMap::new();
        let mut group_of = |route: &Route| {
            let group: BTreeSet<usize> = match route {
                Route::Fast(reach) => {
                    let others = reach.required_tests.iter().flatten().chain(&reach.inspecting_tests);
                    reach.tests.iter().chain(others).map(|&test| places[test]).collect()
                }
                Route::Plain(_) => (0..files.len()).collect(),
                Route::CompileError(_) | Route::Ignored(_) => BTreeSet::new(),
            };
            let next = groups.len();
            *groups.entry(Vec::from_iter(group)).or_insert(next)
        };
        let mutants =
            self.mutants.iter().zip(&self.routes).map(|(it, route)| (it.id.clone(), group_of(route))).collect();
        let groups: BTreeMap<usize, Vec<usize>> = groups.into_iter().map(|(group, number)| (number, group)).collect();
        FileReach { files, groups: groups.into_values().collect(), mutants }
    }

    /// Estimates the time to judge a mutant: most are killed by an early test, and one in five must pass them all.
    pub fn expected_time(&self, mutant: usize) -> Duration {
        let Route::Fast(reach) = &self.routes[mutant] else { return Duration::ZERO };
        let tests = reach.required_tests.as_ref().unwrap_or(&reach.tests);
        let trace = self.trace.read().unwrap();
        let quickest = tests.iter().map(|&test| trace.tests[test].duration).min().unwrap_or_default();
        quickest + plan::duration(&trace, tests) / 4
    }

    /// Returns the reach of a mutant that has been routed to the fast engine.
    pub(super) fn reach_of(&self, mutant: usize) -> &Reach {
        let Route::Fast(reach) = &self.routes[mutant] else { unreachable!("only fast mutants are queued for trials") };
        reach
    }

    /// Returns whether every suite can turn a mutant on together with others.
    pub(super) fn can_combine(&self, mutant: usize) -> bool {
        self.suites.iter().all(|suite| suite.tests.is_empty() || suite.factory.can_combine(mutant))
    }

    /// Returns whether the suite of a test can record calls with a mutant on.
    pub(super) fn can_record_calls(&self, mutant: usize, test: TestId) -> bool {
        self.suites.iter().any(|suite| suite.tests.contains(&test) && suite.factory.can_record_calls(mutant))
    }

    /// Returns whether these are all tests but the flaky ones, in their own order.
    pub(super) fn is_whole_suite(&self, tests: &[TestId]) -> bool {
        tests.len() + self.flaky.read().unwrap().len() >= self.names.len() && tests.is_sorted()
    }

    /// Returns the time that these tests took in the baseline.
    pub(super) fn usual_time(&self, tests: &[TestId]) -> Duration {
        plan::duration(&self.trace.read().unwrap(), tests)
    }

    /// Keeps a test out of all later plans, and makes its failures count for nothing.
    pub(super) fn mark_flaky(&self, test: TestId) {
        if !std::mem::replace(&mut self.trace.write().unwrap().tests[test].flaky, true) {
            self.flaky.write().unwrap().push(test);
        }
    }
}

fn log_route(mutant: &Mutant, route: &Route) {
    let mutant = &mutant.id;
    match route {
        Route::Fast(reach) => {
            let (tests, required_tests) = (reach.tests.len(), reach.required_tests.as_ref().map(Vec::len));
            tracing::debug!(mutant, tests, required_tests, start_state = ?reach.start_state, "routed to the fast engine");
        }
        Route::Plain(reason) => tracing::debug!(mutant, %reason, "routed to the plain engine"),
        Route::CompileError(reason) => tracing::debug!(mutant, reason, "does not compile"),
        Route::Ignored(reason) => tracing::debug!(mutant, %reason, "ignored"),
    }
}
