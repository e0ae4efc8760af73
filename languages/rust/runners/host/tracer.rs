//! Traces a host's tests, which form one group. The probes are read and cleared after each test.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::libraries;
use super::trials::HostRunnerFactory;
use crate::adapter::{
    BaselineTracer, GroupRun, HostEnding, HostLaunch, HostRun, HostSession, HostSuite, HostTestResult, Observation,
    ProbeId, RunMode, RunRequest, RunnerFactory, Stage, SuiteCosts, SuiteFindings, SuiteTrace, TestGroup, WorkerEnv,
};
use crate::model::ProcessReuse;
use crate::rust::instrument::{MovedCode, RustCode};
use crate::rust::project::plan::HostPlan;
use crate::rust::runners::shared_state;
use crate::system::{self, Limits};

/// How many lines of a failing run's output the user sees.
const SHOWN_LINES: usize = 20;

/// The baseline of one host.
pub struct HostTracer {
    code: Arc<RustCode>,
    host: Arc<HostPlan>,
    launch: HostLaunch,
    never_loads: Arc<AtomicBool>,
    /// The probes that were hit before the first test of a session, or after the last.
    load_hits: HashSet<ProbeId>,
    /// The probes that any test has hit.
    test_hits: HashSet<ProbeId>,
    costs: SuiteCosts,
    /// Whether the tests are told apart within one process. Otherwise each has a process of its own.
    has_sessions: bool,
    can_keep_sessions: bool,
    /// Whether a test has started a process without the variable that names the shared memory.
    used_default_memory: bool,
}

impl HostTracer {
    /// Starts with no runs. `never_loads` is set if the tests pass without loading any library of the `launch`.
    pub fn new(
        env: &mut WorkerEnv,
        code: Arc<RustCode>,
        host: Arc<HostPlan>,
        launch: HostLaunch,
        never_loads: Arc<AtomicBool>,
    ) -> Result<Self> {
        Ok(Self {
            has_sessions: host.suite.has_sessions(env)?,
            code,
            host,
            launch,
            never_loads,
            load_hits: HashSet::new(),
            test_hits: HashSet::new(),
            costs: SuiteCosts { start_time: Duration::MAX, ..SuiteCosts::default() },
            can_keep_sessions: true,
            used_default_memory: false,
        })
    }

    /// Returns whether the tests fail when the code has moved, as they do if they depend on line or column numbers.
    fn fails_on(&self, env: &mut WorkerEnv, moved: &MovedCode) -> Result<bool> {
        let builds =
            self.host.jobs.iter().map(|job| Ok(self.code.build_unswitched(env, job, &moved.files)?.target_folder));
        let launch = libraries::launch(&self.host, builds.collect::<Result<Vec<_>>>()?.into_iter(), None);
        let output = system::run(self.host.suite.command(env, Stage::Baseline, &launch, &[])?, Limits::SETUP)?;
        env.sandbox.reset()?;
        env.sandbox.clear_temp_dir()?;
        Ok(!output.succeeded())
    }

    /// Returns the observations in the tests' usual order, and how the run ended.
    fn run_session(
        &self,
        env: &mut WorkerEnv,
        session: &mut dyn HostSession,
        mode: RunMode,
    ) -> Result<(Vec<Observation>, HostEnding)> {
        let (memory, tests) = (&self.code.memory, session.tests().to_vec());
        let mut order = Vec::from_iter(0..tests.len());
        if mode == RunMode::Reversed {
            order.reverse();
        }
        let is_unfiltered = mode == RunMode::Usual && self.has_sessions;
        let run = HostRun {
            tests: &order,
            is_unfiltered,
            keeps_session: false,
            is_baseline: true,
            time_limit: Limits::SETUP.time,
        };
        let mut results = Vec::new();
        memory.clear_hits()?;
        let ending = session.run(env, &run, &mut |result| {
            results.push((result, memory.hits().and_then(|hits| memory.clear_hits().map(|()| hits))));
            ControlFlow::Continue(())
        })?;
        results.sort_by_key(|(result, _)| result.test);
        let mut observations = Vec::new();
        for (HostTestResult { test, passed, duration }, hits) in results {
            let (test, hits) = (tests[test].clone(), hits?.into_iter().map(|probe| (probe, 1)).collect());
            let (key, name, file) = (test.key, test.name, test.file);
            observations.push(Observation { key, name, file, passed, duration, hits, ..Observation::default() });
        }
        Ok((observations, ending))
    }
}

impl BaselineTracer for HostTracer {
    fn groups(&self) -> Vec<TestGroup> {
        vec![TestGroup {
            name: format!("{} in {}", self.host.suite.runner.name(), self.host.suite.project.path),
            file: None,
            traced_process: 0,
            // A library stays loaded even where a runner loads the tests' own code anew for each file.
            shared_process: Some(0),
            modes: if self.has_sessions { &[RunMode::Reversed] } else { &[] },
        }]
    }

    fn run(&mut self, env: &mut WorkerEnv, request: &RunRequest) -> Result<GroupRun> {
        let (code, began) = (self.code.clone(), Instant::now());
        code.memory.start_continuous_trace()?;
        HostSuite::take_receipt(env);
        let (tests, ending) = match self.host.suite.start(env, &self.launch, Limits::SETUP.time)? {
            Ok(mut session) => {
                self.load_hits.extend(code.memory.hits()?);
                self.can_keep_sessions &= session.can_be_kept();
                self.run_session(env, session.as_mut(), request.mode)?
            }
            Err(ending) => (Vec::new(), ending),
        };
        self.load_hits.extend(code.memory.hits()?);
        self.test_hits.extend(tests.iter().flat_map(|test| test.hits.keys()));
        self.used_default_memory |= code.memory.flags()?.used_default_path;
        // The first start compiles the tests' own code, so the quickest one counts.
        let (took, in_tests) = (began.elapsed(), tests.iter().map(|test| test.duration).sum::<Duration>());
        self.costs.start_time = self.costs.start_time.min(took.saturating_sub(in_tests));
        if request.mode == RunMode::Usual {
            self.costs.suite_time = took;
        }
        let (is_broken, message) = match ending {
            HostEnding::Finished(output) => (false, output.map(|it| it.last_lines(SHOWN_LINES)).unwrap_or_default()),
            HostEnding::Failed(output) => (true, output.last_lines(SHOWN_LINES)),
            HostEnding::Crashed => (true, "its test runner crashed".to_owned()),
            HostEnding::TimedOut => (true, "its tests never end".to_owned()),
        };
        if request.mode == RunMode::Usual {
            let has_passed = !is_broken && !tests.is_empty() && tests.iter().all(|test| test.passed);
            self.never_loads.store(has_passed && !HostSuite::take_receipt(env), Ordering::Relaxed);
        }
        Ok(GroupRun { tests, is_broken, message, reused_process: false })
    }

    fn findings(&mut self, env: &mut WorkerEnv) -> Result<SuiteFindings> {
        let judges_nothing = self.host.left_out.is_none() && self.never_loads.load(Ordering::Relaxed);
        ensure!(!judges_nothing, libraries::never_loaded_error(&self.host));
        let mut findings = SuiteFindings {
            process_reuse: if self.can_keep_sessions { ProcessReuse::KeepsState } else { ProcessReuse::None },
            load_hits: std::mem::take(&mut self.load_hits),
            ..shared_state::findings(&self.code)?
        };
        if let Some(moved) = self.code.moved.as_ref().filter(|moved| moved.takes_positions())
            && self.fails_on(env, moved)?
        {
            let hits = &self.test_hits | &findings.load_hits;
            moved.mark_unswitchable(&mut findings, &hits);
        }
        Ok(findings)
    }

    fn finish(self: Box<Self>, env: &mut WorkerEnv, trace: SuiteTrace) -> Result<(SuiteCosts, Box<dyn RunnerFactory>)> {
        let factory = HostRunnerFactory {
            needs_own_builds: self.used_default_memory || self.code.embeds_sandbox_path(),
            target_folders: libraries::target_folders(env, &self.host).collect(),
            keys: Arc::new(trace.tests.iter().filter_map(|test| test.key.clone()).collect()),
            start_time: self.costs.start_time,
            code: self.code,
            host: self.host,
        };
        Ok((self.costs, Box::new(factory)))
    }
}
