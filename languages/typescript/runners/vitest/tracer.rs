//! Traces a vitest suite for the baseline. Each test file is one group, and always runs whole.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::protocol::{VitestFile, VitestRequest, VitestResponse, VitestSite, VitestTest, VitestTrace};
use super::session::VitestSession;
use super::trials::{VitestBaseline, VitestRunnerFactory};
use crate::adapter::{
    BaselineTracer, GroupRun, Observation, RunMode, RunRequest, RunnerFactory, SiteFindings, SuiteCosts, SuiteFindings,
    SuiteTrace, TestCost, TestGroup, WorkerEnv,
};
use crate::model::{Infection, Operands, ProcessReuse, Test};
use crate::system::{ChannelError, Limits};
use crate::typescript::instrument::TypeScriptCode;
use crate::typescript::runners::node::NodeSuite;
use crate::typescript::runners::test_names::{SEPARATOR, project_prefix};

/// An estimate of the time that vitest takes to start a worker, which the measured runs leave out.
const WORKER_START: Duration = Duration::from_millis(300);

/// The [`BaselineTracer`] for vitest.
pub(super) struct VitestTracer {
    code: Arc<TypeScriptCode>,
    session: VitestSession,
    test_code: Vec<String>,
    /// The test files, sorted so that those which can share a worker are adjacent.
    files: Vec<VitestFile>,
    /// The runs of each file.
    runs: Vec<Vec<TracedFileRun>>,
    /// The index of the file that ran last.
    current: usize,
    /// The most that a file's first run cost more than a later one. It is due to work that a worker does only once,
    /// such as loading packages, and in a trial it may fall to any file.
    warm_up: TestCost,
}

/// One run of one test file.
struct TracedFileRun {
    mode: RunMode,
    passed: bool,
    elapsed: Duration,
    trace: VitestTrace,
}

impl VitestTracer {
    /// Starts vitest and lists its test files. Fails if the fast engine cannot run them.
    pub fn start(env: &WorkerEnv, suite: &NodeSuite, code: Arc<TypeScriptCode>) -> Result<Self> {
        let mut session = VitestSession::with_probe_log(env, suite)?;
        let listing = session.listing(env)?;
        if let Some(reason) = &listing.unsupported {
            bail!("{reason}");
        }
        let (test_code, mut files) = (listing.test_code(env), listing.files.clone());
        for file in &mut files {
            if let Some(relative) = env.relative(file.path.as_ref()) {
                file.path = relative;
            }
        }
        files.sort_by(|one, other| (&one.worker_key, &one.path).cmp(&(&other.worker_key, &other.path)));
        let runs = files.iter().map(|_| Vec::new()).collect();
        let warm_up = TestCost { duration: Duration::ZERO, ticks: 0 };
        Ok(Self { code, session, test_code, files, runs, current: 0, warm_up })
    }

    /// Returns every record of a reached mutant, each with the index of the test file.
    fn sites(&self) -> impl Iterator<Item = (usize, &VitestSite)> {
        let runs = self.runs.iter().enumerate().flat_map(|(file, runs)| runs.iter().map(move |run| (file, run)));
        let sites = runs.flat_map(|(file, run)| run.trace.sites.iter().map(move |site| (file, site)));
        sites.filter(|(_, site)| site.mutant < self.code.mutant_count())
    }

    fn site_findings(&self) -> Vec<SiteFindings> {
        let unreached = SiteFindings { infection: Infection::Never(None), ..SiteFindings::default() };
        let mut findings = vec![unreached; self.code.mutant_count()];
        for (_, site) in self.sites() {
            let finding = &mut findings[site.mutant];
            finding.touches_shared_state |= site.precedes_external_effect;
            finding.infection = match finding.infection {
                Infection::Never(seen) if !site.is_infected => {
                    Infection::Never(seen.into_iter().chain(site.operands.map(Operands::from)).reduce(Operands::joined))
                }
                _ => Infection::Possible,
            };
        }
        findings
    }
}

impl BaselineTracer for VitestTracer {
    fn test_files(&self) -> Vec<String> {
        self.test_code.clone()
    }

    fn groups(&self) -> Vec<TestGroup> {
        let group = |file: &VitestFile| TestGroup {
            name: test_name(file, ""),
            file: Some(file.path.clone()),
            traced_process: 0,
            shared_process: None,
            modes: &[RunMode::Repeated],
        };
        self.files.iter().map(group).collect()
    }

    fn run(&mut self, env: &mut WorkerEnv, request: &RunRequest) -> Result<GroupRun> {
        self.current = request.group;
        let file = &self.files[request.group];
        let is_new_worker = self.session.prepare(env, file, request.needs_clean_state)?;
        let (traced, began) = (VitestRequest { trace: true, ..VitestRequest::default() }, Instant::now());
        let mut response = match self.session.run(env, file, traced, Limits::SETUP.time) {
            Err(ChannelError::Closed) => {
                let message = "its vitest worker crashed".to_owned();
                VitestResponse { has_suite_error: true, message, ..VitestResponse::default() }
            }
            response => response?,
        };
        let (elapsed, trace) = (began.elapsed(), response.trace.take().unwrap_or_default());
        let run = TracedFileRun { mode: request.mode, passed: response.passed(), elapsed, trace };
        // State that fails a file's second run could also fail the next file.
        if run.mode == RunMode::Repeated && !run.passed {
            self.session.retire_worker();
        }
        let tests = observations(file, &run, &response.failed);
        self.runs[request.group].push(run);
        let is_broken = response.is_broken();
        Ok(GroupRun { tests, is_broken, message: response.message, reused_process: !is_new_worker })
    }

    fn restart(&mut self) {
        self.session.stop();
        // These runs were of other code, and the engine traces the file again.
        self.runs.get_mut(self.current).into_iter().for_each(Vec::clear);
    }

    fn findings(&mut self, env: &mut WorkerEnv) -> Result<SuiteFindings> {
        for runs in &self.runs {
            let ((quickest, slowest), (least, most)) = (duration_range(runs), tick_range(runs));
            self.warm_up.duration = self.warm_up.duration.max(slowest - quickest);
            self.warm_up.ticks = self.warm_up.ticks.max(most - least);
        }
        let traces = || self.runs.iter().flatten().map(|run| &run.trace);
        let loaded: BTreeSet<_> = traces().flat_map(|trace| &trace.loaded).collect();
        self.code.record_loaded(loaded.into_iter().filter_map(|path| env.relative(path)));

        let (mut sites, outside_workers) = (self.site_findings(), self.session.hits_outside_workers());
        for &mutant in outside_workers.iter().filter(|&&probe| probe < self.code.mutant_count()) {
            sites[mutant].unswitchable = Some("it runs outside vitest's worker".into());
        }
        let other_hits = traces().flat_map(|trace| &trace.line_probes).copied().chain(outside_workers).collect();
        Ok(SuiteFindings { process_reuse: ProcessReuse::ReloadsCode, sites, other_hits, ..SuiteFindings::default() })
    }

    fn cost_of(&self, test: &Test) -> TestCost {
        let runs = &self.runs[test.group];
        let (quickest, slowest) = duration_range(runs);
        // All tests of a file cost the same, so this goes by the file's runs too.
        let last_repeat = runs.iter().rfind(|run| run.mode == RunMode::Repeated);
        let starts_a_worker = test.needs_order || last_repeat.is_some_and(|run| !run.passed);
        TestCost {
            duration: if starts_a_worker { slowest + WORKER_START } else { quickest },
            ticks: tick_range(runs).1 + self.warm_up.ticks,
        }
    }

    fn finish(
        self: Box<Self>,
        _env: &mut WorkerEnv,
        trace: SuiteTrace,
    ) -> Result<(SuiteCosts, Box<dyn RunnerFactory>)> {
        let suite_time = self.runs.iter().map(|runs| duration_range(runs).1 + WORKER_START).sum();
        let costs = SuiteCosts { suite_time, start_time: self.warm_up.duration, warm_budget: None };
        let before_effects = self.sites().filter(|(_, site)| site.precedes_external_effect);
        let external_effects = before_effects.map(|(file, site)| (site.mutant, file)).collect();
        let baseline = VitestBaseline::new(self.files, trace, external_effects, costs.start_time);
        let suite = self.session.suite.clone();
        let warm_session = trace.may_keep_processes.then_some(self.session);
        Ok((costs, Box::new(VitestRunnerFactory::new(suite, baseline, warm_session))))
    }
}

/// Describes each test of a run. All have the time and ticks of the whole file, and the hits of its imports and hooks.
fn observations(file: &VitestFile, run: &TracedFileRun, failed: &[String]) -> Vec<Observation> {
    // A file whose tests are all skipped can still fail on import, so it counts as one test.
    let whole_file = [VitestTest::default()];
    let tests = if run.trace.tests.is_empty() { &whole_file[..] } else { &run.trace.tests };
    let observation = |test: &VitestTest| Observation {
        key: test.id.clone(),
        name: test_name(file, &test.name),
        file: Some(file.path.clone()),
        passed: !failed.contains(&test.id),
        duration: run.elapsed,
        ticks: run.trace.ticks,
        ..Observation::default()
    };
    let mut observations: Vec<Observation> = tests.iter().map(observation).collect();
    let all_tests = Vec::from_iter(0..tests.len());
    for site in &run.trace.sites {
        for &test in site.tests.as_ref().unwrap_or(&all_tests) {
            observations[test].hits.insert(site.mutant, 1);
        }
    }
    observations
}

/// Returns the full name of a test, or that of the file if `titles` is empty.
fn test_name(file: &VitestFile, titles: &str) -> String {
    let separator = if titles.is_empty() { "" } else { SEPARATOR };
    format!("{}{}{separator}{titles}", project_prefix(&file.project), file.path)
}

fn duration_range(runs: &[TracedFileRun]) -> (Duration, Duration) {
    least_and_greatest(runs.iter().map(|run| run.elapsed))
}

fn tick_range(runs: &[TracedFileRun]) -> (u64, u64) {
    least_and_greatest(runs.iter().map(|run| run.trace.ticks))
}

fn least_and_greatest<T: Ord + Default>(values: impl Iterator<Item = T> + Clone) -> (T, T) {
    (values.clone().min().unwrap_or_default(), values.max().unwrap_or_default())
}
