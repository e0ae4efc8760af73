//! Traces the baseline by starting test programs with probes on and no mutant.
//!
//! Each test's reach comes from a process of its own. So code that runs once in a process, such as the initialiser
//! of a `LazyLock`, counts for every test that needs it.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use anyhow::Result;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::groups::{self, CargoGroup, NamedRustTest};
use super::programs::ProgramSelection;
use super::stack::{self, DeepTests};
use super::suite::CargoSuite;
use super::trials::CargoRunnerFactory;
use super::{libtest, moved_code};
use crate::adapter::{
    BaselineTracer, GroupRun, Hits, Observation, ProbeId, RunMode, RunRequest, RunnerFactory, SuiteCosts,
    SuiteFindings, SuiteTrace, TestGroup, WorkerEnv, infection_probe,
};
use crate::rust::instrument::{BuiltJob, RustCode};
use crate::rust::runners::shared_state;
use crate::system::{self, Limits, ProcessOutput};

/// How many lines of a failing program's output the user sees.
const SHOWN_LINES: usize = 20;
/// The variable with the path that the guest runtime looks up at its start, so that the file accesses which follow
/// count for one test. That path is [`TEST_MARKER`] followed by the test's key.
const TEST_MARKER_VARIABLE: &str = "POLYMUT_RUST_TEST_MARKER";
const TEST_MARKER: &str = "/dev/null/polymut/test/";

/// The baseline of one workspace.
pub struct CargoTracer {
    code: Arc<RustCode>,
    built: Arc<BuiltJob>,
    groups: Vec<CargoGroup>,
    deep_tests: DeepTests,
    /// The tests that depend on line or column numbers, as [`moved_code::failing_tests`] names them.
    positional_tests: HashSet<(usize, Option<String>)>,
    /// The probes that those tests hit.
    positional_hits: HashSet<ProbeId>,
    /// For each group, the probes that its tests hit when they share a process.
    joint_hits: Vec<Hits>,
    /// The index of the group that ran last.
    last_group: usize,
    /// Whether a test has started a process without the variable that names the shared memory.
    used_default_memory: bool,
}

impl CargoTracer {
    /// Lists the tests of the instrumented programs.
    pub fn new(env: &mut WorkerEnv, code: Arc<RustCode>, built: Arc<BuiltJob>) -> Result<Self> {
        let groups = groups::list(env, &code, &built)?;
        let positional_tests = match &code.moved {
            Some(moved) if !groups.is_empty() => moved_code::failing_tests(env, (&code, moved), &built, &groups)?,
            _ => HashSet::new(),
        };
        Ok(Self {
            joint_hits: vec![Hits::new(); groups.len()],
            code,
            built,
            groups,
            deep_tests: DeepTests::default(),
            positional_tests,
            positional_hits: HashSet::new(),
            last_group: 0,
            used_default_memory: false,
        })
    }

    /// Runs a group in one process, as cargo does.
    fn run_together(&mut self, env: &mut WorkerEnv, group: usize) -> Result<GroupRun> {
        let (process, whole) = self.trace_process(env, group, None)?;
        self.joint_hits[group].extend(&whole.hits);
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
        // The process's hits and time cannot be divided among its tests, so the first test gets them all.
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
            let (process, observation) = self.trace_process(env, group, Some(&name))?;
            if run.message.is_empty() {
                run.message = failure_message(&observation, &process);
            }
            let is_ignored = libtest::summaries(&process.output).last().is_some_and(|summary| summary.ignored > 0);
            if !(is_ignored && observation.passed) {
                run.tests.push(named(&self.groups[group].named_tests[test], observation));
            }
        }
        if only.is_none() {
            // Some code runs only on what an earlier test has left behind, and any test may be the one that runs it.
            let mut only_jointly = self.joint_hits[group].clone();
            only_jointly.retain(|probe, _| !run.tests.iter().any(|test| test.hits.contains_key(probe)));
            run.tests.iter_mut().for_each(|test| test.hits.extend(&only_jointly));
        }
        Ok(run)
    }

    /// Runs the test with this name, or else the whole group, in one process. If that overflows its stack, it runs again
    /// as a deep test. Returns the output, and an observation without a name.
    fn trace_process(
        &mut self,
        env: &mut WorkerEnv,
        index: usize,
        name: Option<&str>,
    ) -> Result<(ProcessOutput, Observation)> {
        let (group, memory, names) = (&self.groups[index], &self.code.memory, name.as_slice());
        let selection = if names.is_empty() { group.selection } else { ProgramSelection::Named(names) };
        let key = name.unwrap_or(if group.named_tests.is_empty() { &group.name } else { "" });
        let is_deep = self.deep_tests.hits_of(index, name).is_some();
        let mut command = group.program.command(env, memory, None, selection);
        command.env(TEST_MARKER_VARIABLE, format!("{TEST_MARKER}{}", utf8_percent_encode(key, NON_ALPHANUMERIC)));
        if is_deep {
            stack::enlarge(&mut command);
        }
        memory.start_trace()?;
        let process = system::run(command, env.limits(Limits::SETUP.time))?;
        self.built.job.clear_target_temp_dir(env);
        self.used_default_memory |= memory.flags()?.used_default_path;
        let (hits, must_repeat) = (memory.hits()?, !is_deep && stack::has_overflowed(&process, memory)?);
        if [None, name].iter().any(|name| self.positional_tests.contains(&(index, name.map(str::to_owned)))) {
            self.positional_hits.extend(&hits);
        }
        if is_deep || must_repeat {
            self.deep_tests.add(index, name, hits.iter().copied());
        }
        if must_repeat {
            env.sandbox.reset()?;
            env.sandbox.clear_temp_dir()?;
            return self.trace_process(env, index, name);
        }
        let infections = memory.take_new_infections()?.into_iter().map(infection_probe);
        let observation = Observation {
            passed: group.has_passed(&process),
            duration: process.elapsed,
            hits: hits.into_iter().chain(infections).map(|probe| (probe, 1)).collect(),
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
            // Rustdoc starts a process for each doctest, even where it has merged them into one program.
            shared_process: group.shares_a_process().then_some(process),
            modes: if group.shares_a_process() { &[RunMode::Isolated] } else { &[] },
        };
        self.groups.iter().enumerate().map(describe).collect()
    }

    fn run(&mut self, env: &mut WorkerEnv, request: &RunRequest) -> Result<GroupRun> {
        self.last_group = request.group;
        // A program's only test is run by its name, as in trials, which saves a second run.
        let group = &self.groups[request.group];
        if request.mode == RunMode::Isolated || !group.named_tests.is_empty() && !group.shares_a_process() {
            self.run_apart(env, request.group, request.only)
        } else {
            self.run_together(env, request.group)
        }
    }

    /// Stops running the last program's only test by its name. It may need the arguments that cargo gives it.
    fn disable_optimisations(&mut self) -> bool {
        let CargoGroup { named_tests, program, .. } = &mut self.groups[self.last_group];
        named_tests.len() == 1 && !program.is_isolated && named_tests.pop().is_some()
    }

    fn findings(&mut self, _env: &mut WorkerEnv) -> Result<SuiteFindings> {
        let mut findings = shared_state::findings(&self.code)?;
        for (mutant, site) in findings.sites.iter_mut().enumerate() {
            site.infection_probes.extend(self.code.has_infection_probe[mutant].then(|| infection_probe(mutant)));
        }
        for moved in self.code.moved.iter().filter(|_| !self.positional_tests.is_empty()) {
            moved.mark_unswitchable(&mut findings, &self.positional_hits);
        }
        Ok(findings)
    }

    fn finish(
        self: Box<Self>,
        _env: &mut WorkerEnv,
        trace: SuiteTrace,
    ) -> Result<(SuiteCosts, Box<dyn RunnerFactory>)> {
        let Self { code, built, groups, deep_tests, used_default_memory, .. } = *self;
        let costs =
            SuiteCosts { suite_time: trace.tests.iter().map(|test| test.duration).sum(), ..SuiteCosts::default() };
        let suite = Arc::new(CargoSuite::new(groups, trace.tests.to_vec(), deep_tests, code.is_optimised(&built)));
        let needs_own_builds = used_default_memory || code.embeds_sandbox_path();
        Ok((costs, Box::new(CargoRunnerFactory { code, built, suite, needs_own_builds })))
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
