//! Drives a project's instrumenter and tracers through the baseline, and assembles the trace.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::group::{GroupFailure, GroupRuns, GroupTracer, MAX_RUNS};
use super::left_files::UsualLeftFiles;
use super::once_only;
use super::routing::{self, SuiteRouter};
use crate::adapter::{
    InstrumentedCode, Instrumenter, Placement, ProjectTools, RunnerFactory, SuiteTrace, TestRunner, WorkerEnv,
};
use crate::engine::failures::FailureHistory;
use crate::engine::inputs::ReaderNames;
use crate::model::{Coverage, Mutant, ObservedInputs, Omission, Route, Source, Trace, TracedSuite};
use crate::sandbox::BUILD_STAGE;

/// How many files may turn out to break tests when instrumented. The search for each costs several runs.
const MAX_EXCLUDED_FILES: usize = 8;

/// What a baseline is made from.
#[derive(Clone, Copy)]
pub struct BaselineInput<'a> {
    pub tools: &'a ProjectTools,
    pub instrumenter: &'a dyn Instrumenter,
    pub mutants: &'a Arc<[Mutant]>,
    /// The files whose line coverage is wanted. They need not have mutants.
    pub measured: &'a [Arc<Source>],
}

/// A baseline that has passed.
pub struct Baseline {
    pub trace: Trace,
    pub code: Arc<dyn InstrumentedCode>,
    /// The factory of each suite's trial runners.
    pub factories: Vec<Box<dyn RunnerFactory>>,
    pub left_files: UsualLeftFiles,
    pub inputs: ObservedInputs,
    /// The part of the baseline's time that went into instrumenting and building.
    pub build_time: Duration,
}

impl Baseline {
    /// Instruments the project and traces every suite. The first `kept_suites` may keep their processes for trials,
    /// unless those are observed. It ends the sandbox's observation.
    pub fn trace(input: BaselineInput, env: &mut WorkerEnv, kept_suites: usize) -> Result<Self> {
        let began = Instant::now();
        env.sandbox.set_stage(BUILD_STAGE);
        input.tools.build_tool.iter().for_each(|tool| tool.restore_cache(env));
        let flaky_names = inspect_build(input.instrumenter, env)?;
        let code = input.instrumenter.instrument(env, input.mutants, input.measured)?;
        let mut build_time = began.elapsed();

        let mut tracer = ProjectTracer {
            code: code.clone(),
            mutants: input.mutants,
            flaky_names,
            excluded: BTreeMap::new(),
            routers: Vec::new(),
            factories: Vec::new(),
            trace: Trace::default(),
            readers: ReaderNames::default(),
        };
        let kept_suites = if env.sandbox.is_observing() { 0 } else { kept_suites };
        let mut left_files = UsualLeftFiles::default();
        for (index, suite) in input.tools.suites.iter().enumerate() {
            tracer.trace_suite(suite.as_ref(), env, &mut left_files, index < kept_suites)?;
        }
        let inputs = tracer.readers.take_inputs(&mut env.sandbox);
        let (coverage, began) = (tracer.coverage(), Instant::now());
        code.finish_baseline(env)?;
        let routes = tracer.routes(env)?;
        build_time += began.elapsed();
        Ok(Self {
            trace: Trace { routes, coverage, ..tracer.trace },
            code,
            factories: tracer.factories,
            left_files,
            inputs,
            build_time,
        })
    }
}

/// Has the instrumenter run the project's own tests until each has passed, and returns the names of the flaky ones.
fn inspect_build(instrumenter: &dyn Instrumenter, env: &mut WorkerEnv) -> Result<BTreeSet<String>> {
    let mut history = FailureHistory::new();
    for tries in 1.. {
        history.record(instrumenter.inspect_build(env)?);
        if history.always_failing().is_empty() {
            break;
        }
        ensure!(!history.should_give_up(tries, MAX_RUNS), "its tests fail");
    }
    Ok(history.flaky())
}

/// The state of a baseline while its suites are traced.
struct ProjectTracer<'a> {
    code: Arc<dyn InstrumentedCode>,
    mutants: &'a [Mutant],
    flaky_names: BTreeSet<String>,
    /// The files that run without instrumentation, each with the route of its mutants.
    excluded: BTreeMap<String, Route>,
    routers: Vec<SuiteRouter>,
    factories: Vec<Box<dyn RunnerFactory>>,
    trace: Trace,
    readers: ReaderNames,
}

impl ProjectTracer<'_> {
    fn trace_suite(
        &mut self,
        suite: &dyn TestRunner,
        env: &mut WorkerEnv,
        left_files: &mut UsualLeftFiles,
        may_keep_processes: bool,
    ) -> Result<()> {
        let suite_index = self.routers.len();
        self.readers.enter_runner(&env.sandbox);
        let mut tracer = suite.start_baseline(env, &self.code)?;
        let test_files = tracer.test_files();
        if !test_files.is_empty() {
            self.excluded.extend(test_files.into_iter().map(|file| (file, Route::Ignored(Omission::TestCode))));
            self.exclude_with(env, &[])?;
        }

        let (groups, mut runs) = (tracer.groups(), Vec::new());
        for (index, group) in groups.iter().enumerate() {
            self.readers.enter_group(&env.sandbox, suite_index, index, group);
            runs.push(self.trace_group(&mut GroupTracer { tracer: tracer.as_mut(), env, index, group, left_files })?);
        }
        self.readers.enter_runner(&env.sandbox);
        let findings = tracer.findings(env)?;
        ensure!(findings.sites.len() == self.mutants.len(), "the baseline does not cover every mutant");
        let once_only = once_only::probes(&runs, &findings);
        let records =
            runs.iter().zip(&groups).enumerate().flat_map(|(index, (runs, group))| runs.records(index, group));
        let records = records.collect();
        let router = SuiteRouter::new(groups, records, findings, once_only);

        let first = self.trace.tests.len();
        for record in &router.records {
            let (mut test, cost) = (record.test.clone(), tracer.cost_of(&record.test));
            (test.duration, test.ticks) = (cost.duration, cost.ticks);
            test.flaky |= self.flaky_names.contains(&test.name);
            self.readers.add_test(suite_index, &test);
            self.trace.tests.push(test);
        }
        let (tests, once_only) = (&self.trace.tests[first..], &router.once_only);
        let (costs, factory) = tracer.finish(env, SuiteTrace { tests, once_only, may_keep_processes })?;
        let trace = &mut self.trace;
        trace
            .suites
            .push(TracedSuite { tests: first..trace.tests.len(), process_reuse: router.findings.process_reuse });
        trace.suite_time += costs.suite_time;
        trace.start_time += costs.start_time;
        trace.warm_budget = trace.warm_budget.max(costs.warm_budget);
        self.routers.push(router);
        self.factories.push(factory);
        Ok(())
    }

    /// Traces a group. If it keeps failing, the runner's optimisations and then the instrumentation are suspected.
    fn trace_group(&mut self, group: &mut GroupTracer) -> Result<GroupRuns> {
        loop {
            let failure = match group.trace()? {
                Ok(runs) => return Ok(runs),
                Err(failure) => failure,
            };
            if group.tracer.disable_optimisations() && group.passes_despite(&failure)? {
                tracing::debug!(group = group.group.name, "its tests pass only without the runner's optimisations");
                continue;
            }
            let (name, message) = (&group.group.name, failure.message.lines().next().unwrap_or_default());
            let Some(file) = self.find_breaking_file(group, &failure)? else {
                bail!("its tests fail on the fast engine with no mutant\n{name}: {}", failure.message)
            };
            let reason = format!("{name} fails when {file} is instrumented: {message}");
            self.excluded.insert(file, Route::Plain(reason.trim_end_matches([':', ' ']).to_owned().into()));
            self.exclude_with(group.env, &[])?;
            group.tracer.restart();
        }
    }

    /// Finds by bisection a file whose instrumentation causes the failure. Returns `None` if there is no such file.
    fn find_breaking_file(&self, group: &mut GroupTracer, failure: &GroupFailure) -> Result<Option<String>> {
        let mut files = self.code.excludable_files();
        files.retain(|file| !self.excluded.contains_key(file));
        let found_so_far = self.excluded.values().filter(|route| matches!(route, Route::Plain(_))).count();
        let mut passes_with_the_first = |count: usize| {
            group.tracer.restart();
            self.exclude_with(group.env, &files[count..])?;
            group.passes_despite(failure)
        };
        if files.is_empty() || found_so_far == MAX_EXCLUDED_FILES || !passes_with_the_first(0)? {
            return Ok(None);
        }
        let (mut passing, mut failing) = (0, files.len());
        while failing - passing > 1 {
            let middle = passing.midpoint(failing);
            *(if passes_with_the_first(middle)? { &mut passing } else { &mut failing }) = middle;
        }
        Ok(Some(files.swap_remove(passing)))
    }

    /// Takes the instrumentation out of the files that are excluded for good, and out of `more`.
    fn exclude_with(&self, env: &mut WorkerEnv, more: &[String]) -> Result<()> {
        let for_good = self.code.excludable_files().into_iter().filter(|file| self.excluded.contains_key(file));
        self.code.exclude_files(env, &for_good.chain(more.iter().cloned()).collect())
    }

    fn coverage(&self) -> Coverage {
        let has_run = |(line, probe)| (line, self.routers.iter().any(|router| router.has_hit(probe)));
        let files = self.code.line_probes().into_iter().filter(|(file, _)| !self.excluded.contains_key(file));
        files.map(|(file, lines)| (file, lines.into_iter().map(has_run).collect())).collect()
    }

    fn routes(&self, env: &mut WorkerEnv) -> Result<Vec<Route>> {
        let placements = self.code.placements();
        ensure!(placements.len() == self.mutants.len(), "the instrumentation does not cover every mutant");
        placements.into_iter().enumerate().map(|(mutant, placement)| self.route(env, mutant, placement)).collect()
    }

    fn route(&self, env: &mut WorkerEnv, mutant: usize, placement: Placement) -> Result<Route> {
        if let Some(route) = self.excluded.get(&self.mutants[mutant].source.path) {
            return Ok(route.clone());
        }
        let site = match placement {
            Placement::Switched(site) => site,
            Placement::Unswitchable(reason) => return Ok(Route::Plain(reason)),
            Placement::CompileError(message) => return Ok(Route::CompileError(message)),
            Placement::NotCompiled(reason) => return Ok(Route::Ignored(reason)),
        };
        if let Some(reason) = self.routers.iter().find_map(|router| router.findings.sites[mutant].unswitchable.clone())
        {
            return Ok(Route::Plain(reason));
        }
        let suites = self.trace.suites.iter().zip(&self.routers);
        let reach = routing::join(suites.map(|(suite, router)| (suite.tests.start, router.reach(mutant, &site))));
        let compile_error = if reach.is_reached() { None } else { self.code.compile_error(env, mutant)? };
        Ok(compile_error.map_or(Route::Fast(reach), Route::CompileError))
    }
}
