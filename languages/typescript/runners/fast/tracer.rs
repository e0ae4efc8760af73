//! Traces a suite for the baseline. Each listed file is one group.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::baseline::{NodeBaseline, TracedNodeFile};
use super::driver::NodeTool;
use super::protocol::{NodeListing, NodeRequest, NodeResponse, NodeSite, NodeTest, NodeTestFile, NodeTrace};
use super::session::NodeSession;
use super::trials::NodeRunnerFactory;
use super::whole_run::{WholeNodeResult, WholeNodeRun};
use crate::adapter::{
    BaselineTracer, GroupRun, Observation, RunMode, RunRequest, RunnerFactory, SiteFindings, SuiteCosts, SuiteFindings,
    SuiteTrace, TestCost, TestGroup, WorkerEnv, infection_probe,
};
use crate::model::{Infection, Operands, ProcessReuse, Test};
use crate::system::{ChannelError, Limits};
use crate::typescript::instrument::{TypeScriptCode, effects_of_test_file};
use crate::typescript::runners::test_names::{SEPARATOR, project_prefix};

/// An estimate of the time that a driver takes to start a worker, which the measured runs leave out.
const WORKER_START: Duration = Duration::from_millis(300);

/// The [`BaselineTracer`] for every [`NodeTool`].
pub struct NodeTracer {
    code: Arc<TypeScriptCode>,
    session: NodeSession,
    test_code: Vec<String>,
    /// The test files, sorted so that those which can share a worker are adjacent.
    files: Vec<NodeTestFile>,
    /// The runs of each file.
    runs: Vec<Vec<TracedFileRun>>,
    /// The usual runs that were done before the engine asked for them, as part of a sequence.
    ahead: HashMap<usize, TracedFileRun>,
    /// The driver's description of the suite, whose files have moved to `files`.
    listing: NodeListing,
    /// The time that the driver took to start.
    driver_start: Duration,
    /// The index of the file that ran last.
    current: usize,
    /// The most that a file's first run cost more than a later one. It is due to work that a worker does only once,
    /// such as loading packages, and in a trial it may fall to any file.
    warm_up: TestCost,
}

/// One run of one test file.
struct TracedFileRun {
    mode: RunMode,
    response: NodeResponse,
    elapsed: Duration,
    trace: NodeTrace,
    /// The probes of the mutants and functions whose code the file has read as text.
    read_as_text: Vec<usize>,
    left_files: BTreeSet<PathBuf>,
    is_in_new_worker: bool,
}

impl NodeTracer {
    /// Starts the tool and lists its test files. Fails if the fast engine cannot run them.
    pub fn start(env: &WorkerEnv, tool: Arc<dyn NodeTool>, code: Arc<TypeScriptCode>) -> Result<Self> {
        let (mut session, began) = (NodeSession::for_baseline(env, tool)?, Instant::now());
        let mut listing = session.listing(env)?.clone();
        if let Some(reason) = &listing.unsupported {
            bail!("{reason}");
        }
        let (test_code, mut files) = (listing.test_code(env), std::mem::take(&mut listing.files));
        let driver_start = began.elapsed();
        for file in &mut files {
            if let Some(relative) = env.relative(file.path.as_ref()) {
                file.path = relative;
            }
            if listing.keeps_packages {
                file.effects = effects_of_test_file(env, &file.path);
            }
        }
        // Files that share a process keep the tool's order.
        files.sort_by_cached_key(|file| (file.worker_key.clone(), file.shares.is_none().then(|| file.path.clone())));
        let runs = files.iter().map(|_| Vec::new()).collect();
        let warm_up = TestCost { duration: Duration::ZERO, ticks: 0 };
        let ahead = HashMap::new();
        Ok(Self { code, session, test_code, files, runs, ahead, listing, driver_start, current: 0, warm_up })
    }

    /// Returns whether more than this file's own worker can notice what a mutant does in it.
    fn is_checked_in_whole_run(&self, file: &NodeTestFile) -> bool {
        self.listing.needs_whole_run || self.shares_a_process(file)
    }

    fn shares_a_process(&self, file: &NodeTestFile) -> bool {
        file.shares.is_some() && self.files.len() > 1
    }

    /// Runs a file by itself, in a worker whose packages no other file has changed.
    fn run_alone(&mut self, env: &mut WorkerEnv, request: &RunRequest) -> Result<TracedFileRun> {
        let mut must_be_new = request.needs_clean_state;
        loop {
            let is_new = self.session.prepare(env, &self.files[request.group], must_be_new, None)?;
            let inherited = self.session.effects_in_worker();
            let run = self.run_file(env, request.group, request.mode, is_new, false)?;
            // Only the run shows which changes the file makes itself.
            if inherited.is_subset(&self.files[request.group].effects) {
                return Ok(run);
            }
            must_be_new = true;
        }
    }

    /// Runs a file after those that come before it in its process. The later ones run ahead of their requests.
    fn run_in_order(&mut self, env: &mut WorkerEnv, request: &RunRequest) -> Result<TracedFileRun> {
        if let Some(run) = self.ahead.remove(&request.group).filter(|_| !request.needs_clean_state) {
            return Ok(run);
        }
        let is_wanted = |file: &usize| {
            self.files[*file].shares_process_with(&self.files[request.group])
                && (*file <= request.group || !request.needs_clean_state)
        };
        let sequence = Vec::from_iter((0..self.files.len()).filter(is_wanted));
        self.session.prepare(env, &self.files[request.group], true, None)?;
        for &file in &sequence {
            let run = self.run_file(env, file, RunMode::Usual, true, Some(&file) != sequence.last())?;
            if file >= request.group {
                self.ahead.insert(file, run);
            }
        }
        Ok(self.ahead.remove(&request.group).expect("the file is part of its own sequence"))
    }

    fn run_file(
        &mut self,
        env: &mut WorkerEnv,
        file: usize,
        mode: RunMode,
        is_in_new_worker: bool,
        is_followed: bool,
    ) -> Result<TracedFileRun> {
        let (file, began) = (&mut self.files[file], Instant::now());
        let (keeps, is_reversed) = (file.shares.filter(|_| is_followed), mode == RunMode::Reversed);
        let request = NodeRequest { trace: true, keeps, is_reversed, ..Default::default() };
        let mut response = match self.session.run(env, file, request, Limits::SETUP.time) {
            Err(ChannelError::Closed) => {
                let message = format!("its {} worker crashed", self.session.tool.name());
                NodeResponse { has_suite_error: true, message, ..NodeResponse::default() }
            }
            response => response?,
        };
        let (elapsed, trace) = (began.elapsed(), response.trace.take().unwrap_or_default());
        file.effects.extend(&response.effects);
        let paths = trace.files_read_as_text.iter().filter_map(|path| env.relative(path)).collect();
        let read_as_text = [self.code.probes_in(&paths), trace.mutants_read_as_text.clone()].concat();
        let left_files = env.sandbox.left_files();
        Ok(TracedFileRun { mode, response, elapsed, trace, read_as_text, left_files, is_in_new_worker })
    }

    /// Checks that the suite's own command passes on the instrumented code, and returns its time.
    fn run_own_command(&mut self, env: &mut WorkerEnv, tests: &[Test]) -> Result<Duration> {
        self.session.make_room_for_own_command(env)?;
        let ignored = &Vec::from_iter(tests.iter().filter(|test| test.flaky).filter_map(|test| test.key.as_deref()));
        let flag = self.session.baseline_flag();
        let run =
            WholeNodeRun { mutants: &[], ignored, time_limit: Limits::SETUP.time, baseline_flag: flag.as_deref() };
        let (result, output) = run.run(env, &*self.session.tool)?;
        self.session.make_room_for_own_command(env)?;
        match result {
            WholeNodeResult::Passed => Ok(output.elapsed),
            _ => bail!("a whole run of its tests fails with no mutant\n{}", output.last_lines(30)),
        }
    }

    /// Joins the runs of one file. `tests` are those of the whole suite.
    fn traced_file(&self, group: usize, tests: &[Test]) -> TracedNodeFile {
        let (file, runs) = (&self.files[group], &self.runs[group]);
        let first_test = |group: usize| tests.partition_point(|test| test.group < group);
        let range = first_test(group)..first_test(group + 1);
        let mutants_where = |holds: fn(&NodeSite) -> bool| -> HashSet<usize> {
            runs.iter().flat_map(|run| &run.trace.sites).filter(|site| holds(site)).map(|site| site.mutant).collect()
        };
        let hit_in = |run: &TracedFileRun| HashSet::from_iter(run.trace.sites.iter().map(|site| site.mutant));
        TracedNodeFile {
            file: file.clone(),
            ticks: tests[range.clone()].iter().map(|test| test.ticks).max().unwrap_or_default(),
            needs_new_worker: match self.listing.selects_tests {
                true => fails_when_repeated(runs),
                false => tests[range.clone()].iter().any(|test| test.needs_order),
            },
            time_in_tests: tests[range.clone()].iter().map(|test| test.duration).sum(),
            tests: range,
            durations: duration_range(runs),
            is_checked_in_whole_run: self.is_checked_in_whole_run(file),
            passes_alone: runs.iter().any(|run| run.mode == RunMode::Repeated && run.response.passed()),
            before_effects: mutants_where(|site| site.precedes_external_effect),
            at_load: mutants_where(|site| site.tests.is_none()),
            always_hit: runs.iter().map(hit_in).reduce(|one, other| &one & &other).unwrap_or_default(),
            read_as_text: runs.iter().flat_map(|run| &run.read_as_text).copied().collect(),
            uses_packages: runs.iter().any(|run| run.trace.uses_packages),
            has_late_error: runs.iter().any(|run| run.response.has_late_error),
            leaves_handles: runs.iter().any(|run| run.response.leaves_handles),
            logs: runs.iter().flat_map(|run| &run.response.logs).cloned().collect(),
            left_files: runs.iter().map(|run| run.left_files.clone()).collect(),
        }
    }

    fn site_findings(&self) -> Vec<SiteFindings> {
        let unreached = SiteFindings { infection: Infection::Never(None), ..SiteFindings::default() };
        let mut findings = vec![unreached; self.code.mutant_count()];
        let sites = self.runs.iter().flatten().flat_map(|run| run.trace.sites.iter().map(move |site| (run, site)));
        for (run, site) in sites.filter(|(_, site)| site.mutant < self.code.mutant_count()) {
            let finding = &mut findings[site.mutant];
            finding.infection_probes = vec![infection_probe(site.mutant)];
            finding.touches_shared_state |= site.precedes_external_effect || run.trace.uses_packages;
            finding.infection = match finding.infection {
                Infection::Never(seen) if !site.is_infected => {
                    Infection::Never(seen.into_iter().chain(site.operands.map(Operands::from)).reduce(Operands::joined))
                }
                _ => Infection::Possible,
            };
        }
        for &mutant in self.runs.iter().flatten().flat_map(|run| &run.read_as_text) {
            if let Some(finding) = findings.get_mut(mutant) {
                (finding.infection, finding.infection_probes) = (Infection::Possible, Vec::new());
            }
        }
        findings
    }
}

impl BaselineTracer for NodeTracer {
    fn test_files(&self) -> Vec<String> {
        self.test_code.clone()
    }

    fn groups(&self) -> Vec<TestGroup> {
        let group = |file: &NodeTestFile| TestGroup {
            name: test_name(file, &file.path, ""),
            file: Some(file.path.clone()).filter(|_| !self.listing.selects_tests),
            traced_process: 0,
            shared_process: self.is_checked_in_whole_run(file).then_some(0),
            modes: if self.listing.selects_tests {
                &[RunMode::Repeated, RunMode::Reversed]
            } else {
                &[RunMode::Repeated]
            },
        };
        self.files.iter().map(group).collect()
    }

    fn run(&mut self, env: &mut WorkerEnv, request: &RunRequest) -> Result<GroupRun> {
        self.current = request.group;
        let run = match request.mode == RunMode::Usual && self.shares_a_process(&self.files[request.group]) {
            true => self.run_in_order(env, request)?,
            false => self.run_alone(env, request)?,
        };
        // State that fails a file's second run could also fail the next file.
        if run.mode == RunMode::Repeated && !run.response.passed() {
            self.session.retire_worker();
        }
        let result = GroupRun {
            tests: observations(env, &self.files[request.group], &run),
            is_broken: run.response.is_broken(),
            message: run.response.message.clone(),
            reused_process: !run.is_in_new_worker,
        };
        self.runs[request.group].push(run);
        Ok(result)
    }

    fn restart(&mut self) {
        self.session.stop();
        self.ahead.clear();
        // These runs were of other code, and the engine traces the file again.
        self.runs.get_mut(self.current).into_iter().for_each(Vec::clear);
    }

    fn findings(&mut self, env: &mut WorkerEnv) -> Result<SuiteFindings> {
        for runs in &self.runs {
            let ((quickest, slowest), (least, most)) = (duration_range(runs), tick_range(runs));
            self.warm_up.duration = self.warm_up.duration.max(slowest - quickest);
            self.warm_up.ticks = self.warm_up.ticks.max(most - least);
        }
        if self.listing.has_global_setup {
            // Its teardown may run the project's code too.
            self.session.make_room_for_own_command(env)?;
        }
        let outside = self.session.outside_workers();
        self.code.record_type_checks(env, &outside.type_checks)?;
        let traces = || self.runs.iter().flatten().map(|run| &run.trace);
        let loaded: BTreeSet<_> = traces().flat_map(|trace| &trace.loaded).chain(&outside.scripts).collect();
        self.code.record_loaded(loaded.into_iter().filter_map(|path| env.relative(path)));

        let (mut sites, outside_workers) = (self.site_findings(), outside.probes);
        for &mutant in outside_workers.iter().filter(|&&probe| probe < self.code.mutant_count()) {
            sites[mutant].unswitchable =
                Some(format!("it runs outside the worker of {}", self.session.tool.name()).into());
        }
        // What runs outside the workers, no trial records.
        let load_hits = outside_workers.iter().copied().filter(|&probe| probe >= self.code.mutant_count()).collect();
        let other_hits = traces().flat_map(|trace| &trace.line_probes).copied().chain(outside_workers).collect();
        Ok(SuiteFindings {
            process_reuse: ProcessReuse::ReloadsCode,
            sites,
            load_hits,
            other_hits,
            ..SuiteFindings::default()
        })
    }

    fn cost_of(&self, test: &Test) -> TestCost {
        let runs = &self.runs[test.group];
        if self.listing.selects_tests {
            return TestCost { duration: test.duration, ticks: test.ticks };
        }
        let (quickest, slowest) = duration_range(runs);
        // All tests of a file cost the same, so this goes by the file's runs too.
        let starts_a_worker = test.needs_order || fails_when_repeated(runs);
        TestCost {
            duration: if starts_a_worker { slowest + WORKER_START } else { quickest },
            ticks: tick_range(runs).1 + self.warm_up.ticks,
        }
    }

    fn finish(
        mut self: Box<Self>,
        env: &mut WorkerEnv,
        trace: SuiteTrace,
    ) -> Result<(SuiteCosts, Box<dyn RunnerFactory>)> {
        let files = Vec::from_iter((0..self.files.len()).map(|group| self.traced_file(group, trace.tests)));
        let in_new_workers: Duration = files.iter().map(|file| file.durations.1 + WORKER_START).sum();
        let has_whole_runs = files.iter().any(|file| file.is_checked_in_whole_run);
        let measured = has_whole_runs.then(|| self.run_own_command(env, trace.tests)).transpose()?;
        let baseline = NodeBaseline {
            files,
            test_ids: trace.tests.iter().map(|test| test.key.clone().unwrap_or_default()).collect(),
            selects_tests: self.listing.selects_tests,
            once_only: trace.once_only.clone(),
            warm_up: self.warm_up.duration,
            own_command_time: measured.unwrap_or(self.driver_start + in_new_workers),
        };
        let suite_time = measured.unwrap_or(in_new_workers);
        let costs = SuiteCosts { suite_time, start_time: self.warm_up.duration, warm_budget: None };
        self.session.end_baseline()?;
        let factory = NodeRunnerFactory {
            tool: self.session.tool.clone(),
            code: self.code,
            baseline: Arc::new(baseline),
            warm_session: Mutex::new(trace.may_keep_processes.then_some(self.session)),
        };
        Ok((costs, Box::new(factory)))
    }
}

/// Describes each test of a run. All have the ticks of the whole file and the hits of its imports and hooks, and
/// an even share of its time unless they can run apart.
fn observations(env: &WorkerEnv, file: &NodeTestFile, run: &TracedFileRun) -> Vec<Observation> {
    // A file whose tests are all skipped can still fail on import, so it counts as one test.
    let whole_file = [NodeTest::default()];
    let tests = if run.trace.tests.is_empty() { &whole_file[..] } else { &run.trace.tests };
    let observation = |test: &NodeTest| {
        let path = test.file.as_ref().and_then(|path| env.relative(path)).unwrap_or_else(|| file.path.clone());
        Observation {
            key: test.id.clone(),
            name: test_name(file, &path, &test.name),
            file: Some(path),
            passed: !run.response.failed.contains(&test.id),
            duration: test.seconds.map_or(run.elapsed / tests.len() as u32, Duration::from_secs_f64),
            ticks: run.trace.ticks,
            ..Observation::default()
        }
    };
    let mut observations: Vec<Observation> = tests.iter().map(observation).collect();
    let all_tests = Vec::from_iter(0..tests.len());
    for site in &run.trace.sites {
        for &test in site.tests.as_ref().unwrap_or(&all_tests) {
            let infection = site.is_infected.then(|| infection_probe(site.mutant));
            observations[test].hits.extend([site.mutant].into_iter().chain(infection).map(|probe| (probe, 1)));
        }
    }
    for observation in &mut observations {
        observation.hits.extend(run.read_as_text.iter().map(|&mutant| (mutant, 1)));
    }
    observations
}

/// Returns the full name of a test, or that of the file if `titles` is empty.
fn test_name(file: &NodeTestFile, path: &str, titles: &str) -> String {
    let separator = if titles.is_empty() { "" } else { SEPARATOR };
    format!("{}{path}{separator}{titles}", project_prefix(&file.project))
}

fn fails_when_repeated(runs: &[TracedFileRun]) -> bool {
    runs.iter().rfind(|run| run.mode == RunMode::Repeated).is_some_and(|run| !run.response.passed())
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
