//! Traces the baseline by starting test programs with probes on and no mutant.
//!
//! Each test's reach comes from a process of its own. So code that runs once in a process, such as the initialiser
//! of a `LazyLock`, counts for every test that needs it.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use anyhow::Result;

use super::groups::{self, CargoGroup, NamedRustTest};
use super::programs::ProgramSelection;
use super::trials::{CargoRunnerFactory, CargoSuite};
use super::{libtest, shared_state};
use crate::adapter::{
    BaselineTracer, GroupRun, Observation, RunMode, RunRequest, RunnerFactory, SiteFindings, SuiteCosts, SuiteFindings,
    SuiteTrace, TestGroup, WorkerEnv,
};
use crate::model::ProcessReuse;
use crate::rust::instrument::RustCode;
use crate::rust::project::cargo;
use crate::system::{self, Limits, ProcessOutput};

/// How many lines of a failing program's output the user sees.
const SHOWN_LINES: usize = 20;

/// The baseline of one workspace.
pub struct CargoTracer {
    code: Arc<RustCode>,
    groups: Vec<CargoGroup>,
    /// For each mutant, whether its function uses state that outlives a test.
    touches_shared_state: Vec<bool>,
    /// The index of the group that ran last.
    last_group: usize,
    /// Whether a test has started a process without the variable that names the shared memory.
    used_default_memory: bool,
}

impl CargoTracer {
    /// Lists the tests of the instrumented programs.
    pub fn new(env: &WorkerEnv, code: Arc<RustCode>) -> Result<Self> {
        let (groups, touches_shared_state) = (groups::list(env, &code)?, shared_state::touched_by(&code.mutants));
        Ok(Self { code, groups, touches_shared_state, last_group: 0, used_default_memory: false })
    }

    /// Runs a group in one process, as cargo does.
    fn run_together(&mut self, env: &WorkerEnv, group: usize) -> Result<GroupRun> {
        let (process, whole) = self.trace_process(env, group, self.groups[group].selection)?;
        let (group, message) = (&self.groups[group], failure_message(&whole, &process));
        if group.named_tests.is_empty() {
            let test =
                Observation { key: group.name.clone(), name: group.name.clone(), file: group.file.clone(), ..whole };
            return Ok(GroupRun { tests: vec![test], message, ..GroupRun::default() });
        }
        let failed = libtest::failed_tests(&process.output);
        let lines = libtest::test_lines(&process.output);
        let ignored: HashSet<&str> =
            lines.filter(|line| line.result.starts_with("ignored")).map(|it| it.name).collect();
        let is_broken = !whole.passed && failed.is_empty();
        // The process's hits, time and ticks cannot be divided among its tests, so the first test gets them all.
        let mut whole = Some(whole);
        let observe = |test: &NamedRustTest| Observation {
            passed: !failed.contains(&test.name.as_str()),
            ..named(test, whole.take().unwrap_or_default())
        };
        let tests =
            group.named_tests.iter().filter(|test| !ignored.contains(test.name.as_str())).map(observe).collect();
        Ok(GroupRun { tests, is_broken, message, reused_process: false })
    }

    /// Runs the named tests of a group, each in a process of its own.
    fn run_apart(&mut self, env: &mut WorkerEnv, group: usize, only: Option<&BTreeSet<String>>) -> Result<GroupRun> {
        let (mut run, mut is_clean) = (GroupRun::default(), true);
        for test in 0..self.groups[group].named_tests.len() {
            let name = self.groups[group].named_tests[test].name.clone();
            if only.is_some_and(|only| !only.contains(&name)) {
                continue;
            }
            if !std::mem::take(&mut is_clean) {
                env.sandbox.reset()?;
                env.sandbox.clear_temp_dir()?;
            }
            let (process, observation) = self.trace_process(env, group, ProgramSelection::Named(&[&name]))?;
            if run.message.is_empty() {
                run.message = failure_message(&observation, &process);
            }
            let is_ignored = libtest::summaries(&process.output).last().is_some_and(|summary| summary.ignored > 0);
            if !(is_ignored && observation.passed) {
                run.tests.push(named(&self.groups[group].named_tests[test], observation));
            }
        }
        Ok(run)
    }

    /// Runs one process, and returns its output and an observation without a name.
    fn trace_process(
        &mut self,
        env: &WorkerEnv,
        group: usize,
        selection: ProgramSelection,
    ) -> Result<(ProcessOutput, Observation)> {
        let (group, memory) = (&self.groups[group], &self.code.memory);
        memory.start_trace()?;
        let process = system::run(group.program.command(env, memory, None, selection), env.limits(Limits::SETUP.time))?;
        cargo::clear_target_temp_dir(env);
        let counters = memory.counters()?;
        self.used_default_memory |= counters.used_default_path;
        let observation = Observation {
            passed: group.has_passed(&process),
            duration: process.elapsed,
            ticks: counters.ticks,
            hits: memory.hits()?.into_iter().map(|probe| (probe, 1)).collect(),
            ..Observation::default()
        };
        Ok((process, observation))
    }
}

impl BaselineTracer for CargoTracer {
    fn groups(&self) -> Vec<TestGroup> {
        let describe = |(process, group): (usize, &CargoGroup)| TestGroup {
            name: group.name.clone(),
            file: group.file.clone(),
            traced_process: process,
            shared_process: (group.named_tests.len() > 1).then_some(process),
            modes: if group.named_tests.len() > 1 { &[RunMode::Isolated] } else { &[] },
        };
        self.groups.iter().enumerate().map(describe).collect()
    }

    fn run(&mut self, env: &mut WorkerEnv, request: &RunRequest) -> Result<GroupRun> {
        self.last_group = request.group;
        // A program's only test is run by its name, as in trials, which saves a second run.
        if request.mode == RunMode::Isolated || self.groups[request.group].named_tests.len() == 1 {
            self.run_apart(env, request.group, request.only)
        } else {
            self.run_together(env, request.group)
        }
    }

    /// Stops running the last program's only test by its name. It may need the arguments that cargo gives it.
    fn disable_optimisations(&mut self) -> bool {
        let named_tests = &mut self.groups[self.last_group].named_tests;
        named_tests.len() == 1 && named_tests.pop().is_some()
    }

    fn findings(&mut self, _env: &mut WorkerEnv) -> Result<SuiteFindings> {
        let site = |(mutant, &touches_shared_state)| {
            Ok(SiteFindings {
                infection: self.code.infection(mutant)?,
                touches_shared_state,
                ..SiteFindings::default()
            })
        };
        Ok(SuiteFindings {
            process_reuse: ProcessReuse::None,
            sites: self.touches_shared_state.iter().enumerate().map(site).collect::<Result<_>>()?,
            other_hits: self.code.build_hits.iter().copied().collect(),
            ..SuiteFindings::default()
        })
    }

    fn finish(
        self: Box<Self>,
        _env: &mut WorkerEnv,
        trace: SuiteTrace,
    ) -> Result<(SuiteCosts, Box<dyn RunnerFactory>)> {
        let Self { code, groups, touches_shared_state, used_default_memory, .. } = *self;
        let costs =
            SuiteCosts { suite_time: trace.tests.iter().map(|test| test.duration).sum(), ..SuiteCosts::default() };
        let suite = Arc::new(CargoSuite { groups, tests: trace.tests.to_vec(), touches_shared_state });
        let needs_own_builds = used_default_memory || code.embeds_sandbox_path();
        Ok((costs, Box::new(CargoRunnerFactory { code, suite, needs_own_builds })))
    }
}

/// Gives an observation the key, name and file of a test.
fn named(test: &NamedRustTest, observation: Observation) -> Observation {
    Observation { key: test.name.clone(), name: test.name.clone(), file: Some(test.file.clone()), ..observation }
}

/// Returns the end of a failed process's output, or an empty text if it passed.
fn failure_message(observation: &Observation, process: &ProcessOutput) -> String {
    if observation.passed { String::new() } else { process.last_lines(SHOWN_LINES) }
}
