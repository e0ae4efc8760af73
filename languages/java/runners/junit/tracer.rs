//! Traces the baseline. Each process of the build tool is one group, whose test classes run one after another in one class loader.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::baseline_runs::ClassResults;
use super::child_jvms;
use super::class_runs::TestClassRuns;
use super::findings::JvmFindings;
use super::inspecting_tests::{InspectingTests, ProcessUnderTrace};
use super::launcher::{JvmTuning, TestJvmLauncher};
use super::suite::{ClassLoadingCost, JUnitSuite, JUnitTest};
use super::trials::JUnitRunnerFactory;
use crate::adapter::{
    BaselineTracer, GroupRun, ProbeId, RunMode, RunRequest, RunnerFactory, SuiteCosts, SuiteFindings, SuiteTrace,
    TestCost, TestGroup, WorkerEnv,
};
use crate::java::instrument::{GuestJvm, InstrumentedClasses, NO_FIELDS};
use crate::model::{FallbackReason, Test};
use crate::system::{ChannelError, Limits};

/// Roughly what a new class loader costs before its first test starts.
const LOADER_START_TIME: Duration = Duration::from_millis(15);
/// The test time that a warm trial is worth. Tests take several times as long in a new class loader, and a kill there
/// needs two more such runs for its control.
const WARM_BUDGET: Duration = Duration::from_millis(40);
/// What a class may take in a second class loader, beyond three times its first run, before it counts as hanging.
const SECOND_LOADER_GRACE: Duration = Duration::from_secs(10);
const JVM_ENDED: &str = "its tests end the JVM when they run outside the build tool";

/// The [`BaselineTracer`] of a project whose tests use JUnit or TestNG.
pub struct JUnitTracer {
    code: Arc<InstrumentedClasses>,
    /// The launcher of each process. A group has its launcher's index.
    launchers: Vec<TestJvmLauncher>,
    /// The JVM of the last usual run, unless it has crashed or its findings have been collected.
    current: Option<TracedJvm>,
    /// For each process, what the JVM of its last usual run has shown, once its findings have been collected.
    processes: Vec<Option<TracedJavaProcess>>,
    findings: JvmFindings,
    /// The tests of each process that read the project's code.
    inspecting: Vec<InspectingTests>,
    /// The probes of the tests that have overflowed a stack of the usual size.
    deep_probes: HashSet<ProbeId>,
    /// The name of each process, for messages.
    names: Vec<String>,
    /// The process that ran last.
    last_process: usize,
    /// The processes that have been tried in a single-use JVM, each with the time of its last run there if that passed.
    single_use_times: HashMap<usize, Option<Duration>>,
}

/// A JVM in which one process's tests have run, and can be repeated.
struct TracedJvm {
    process: usize,
    jvm: GuestJvm,
    classes: Vec<TestClassRuns>,
}

/// What trials need to know of one process's baseline.
struct TracedJavaProcess {
    /// The tests by their keys.
    tests: HashMap<String, JUnitTest>,
    /// The number of cases that passed or failed in the usual run.
    cases: usize,
    load_cost: ClassLoadingCost,
}

impl JUnitTracer {
    /// Compiles the guest for each module. It fails if a module uses another test framework.
    pub fn new(env: &WorkerEnv, code: Arc<InstrumentedClasses>) -> Result<Self> {
        let launchers = TestJvmLauncher::for_all_processes(env, &code)?;
        let name = |launcher: &TestJvmLauncher| {
            let folder = &launcher.spec.working_folder;
            if launcher.spec.is_for_one_class {
                return launcher.spec.test_classes.concat();
            }
            format!("the tests in {}", env.relative(folder).unwrap_or_else(|| folder.display().to_string()))
        };
        let (names, processes) = (launchers.iter().map(name).collect(), launchers.iter().map(|_| None).collect());
        Ok(Self {
            findings: JvmFindings::new(&code),
            inspecting: vec![InspectingTests::default(); launchers.len()],
            code,
            launchers,
            current: None,
            processes,
            deep_probes: HashSet::new(),
            names,
            last_process: 0,
            single_use_times: HashMap::new(),
        })
    }

    /// Runs all of a process's classes in a new JVM, and again with a large stack if a test overflows the usual one.
    fn run_usual(&mut self, env: &mut WorkerEnv, process: usize) -> Result<GroupRun> {
        self.end_current_jvm(env, Some(process))?;
        let result = self.run_in_new_jvm(env, process)?;
        let tests = self.current.iter().flat_map(|it| &it.classes).flat_map(|class| &class.first.tests);
        let deep = Vec::from_iter(tests.filter(|test| test.has_overflowed).map(|test| test.id.clone()));
        if deep.is_empty() || std::mem::replace(&mut self.launchers[process].needs_large_stack, true) {
            return Ok(result);
        }
        self.end_current_jvm(env, Some(process))?;
        let result = self.run_in_new_jvm(env, process)?;
        let tests = self.current.iter().flat_map(|it| &it.classes).flat_map(|class| &class.first.tests);
        self.deep_probes.extend(tests.filter(|test| deep.contains(&test.id)).flat_map(|test| test.hits.keys()));
        Ok(result)
    }

    /// Runs a process in a single-use JVM. If the first such run fails too, that kind of JVM is given up.
    fn run_single_use(&mut self, env: &mut WorkerEnv, process: usize) -> Result<GroupRun> {
        let began = Instant::now();
        let run = self.run_usual(env, process)?;
        let time = self.single_use_times.entry(process).or_default();
        if time.is_none() && (run.is_broken || run.tests.iter().any(|test| !test.passed)) {
            self.launchers[process].is_single_use = false;
            return Ok(run);
        }
        *time = Some(began.elapsed());
        // No second run in one JVM shows which code runs only once, so any of it may affect any test.
        self.findings.load_hits.extend(run.tests.iter().flat_map(|test| test.hits.keys()));
        Ok(run)
    }

    fn run_in_new_jvm(&mut self, env: &mut WorkerEnv, process: usize) -> Result<GroupRun> {
        self.processes[process] = None;
        child_jvms::clear_hits(env)?;
        let mut jvm = self.launchers[process].start(env, JvmTuning::Quick)?;
        jvm.send("trace", <[usize; 2]>::from(self.code.probe_counts).map(|count| count.to_string()))?;
        jvm.send("warm", NO_FIELDS)?;

        let (mut result, mut classes) = (GroupRun::default(), Vec::new());
        let results = ClassResults::of_all(&mut jvm, &self.launchers[process]);
        if let Some(interruption) = results.interruption {
            return interrupted(interruption);
        }
        let traced = ProcessUnderTrace { code: &self.code, launcher: &self.launchers[process] };
        self.inspecting[process].examine(env, traced, &results)?;
        for (class, run) in self.inspecting[process].excuse(results).runs {
            self.findings
                .test_hits
                .extend(run.tests.iter().flat_map(|it| it.hits.keys()).chain(run.unscoped_hits.keys()));
            if let Some(failure) = run.first_failure.as_ref().filter(|_| result.message.is_empty()) {
                let method = failure.test.map_or(String::new(), |test| format!("#{}", run.tests[test].method));
                result.message = format!("{class}{method} fails with {}", failure.exception);
            }
            if run.tests.is_empty() {
                // There is no test that could carry this class's failure or hits.
                result.is_broken |= run.first_failure.is_some();
                self.findings.load_hits.extend(run.unscoped_hits.keys());
            }
            let source = self.code.context.sources.of_class(&class);
            let (file, text) = source.map_or((None, &[][..]), |source| (env.relative(&source.path), &source.text));
            let runs = TestClassRuns::new(class, file, text, run);
            result.tests.extend(runs.latest_observations());
            classes.push(runs);
        }
        self.current = Some(TracedJvm { process, jvm, classes });
        Ok(result)
    }

    /// Runs the classes that hold these tests once more, in the class loader of the last usual run.
    fn run_repeated(&mut self, keys: Option<&BTreeSet<String>>) -> Result<GroupRun> {
        let mut current = self.current.take().context(JVM_ENDED)?;
        let is_requested = |runs: &&TestClassRuns| {
            keys.is_none_or(|keys| runs.first.tests.iter().any(|test| keys.contains(&runs.key_of(test))))
        };
        let classes = current.classes.iter().filter(is_requested).map(|runs| (&*runs.class, Limits::SETUP.time));
        let results = ClassResults::of(&mut current.jvm, &self.launchers[current.process], &Vec::from_iter(classes));
        if let Some(interruption) = results.interruption {
            return interrupted(interruption);
        }
        let mut repeats = HashMap::<_, _>::from_iter(self.inspecting[current.process].excuse(results).runs);
        let mut result = GroupRun::default();
        for runs in &mut current.classes {
            let Some(run) = repeats.remove(&runs.class) else { continue };
            runs.repeats.push(run);
            result.tests.extend(runs.latest_observations());
        }
        self.current = Some(current);
        Ok(result)
    }

    /// Collects the findings of the running JVM, if there is one, and ends it. `next` is the process that runs next.
    fn end_current_jvm(&mut self, env: &mut WorkerEnv, next: Option<usize>) -> Result<()> {
        let Some(TracedJvm { process, mut jvm, mut classes }) = self.current.take() else { return Ok(()) };
        let fields = self.findings.collect(env, &mut jvm)?;
        if next != Some(process) && !self.launchers[process].is_single_use {
            run_in_second_loader(&mut jvm, &self.launchers[process], &self.inspecting[process], &mut classes);
        }
        drop(jvm);
        env.sandbox.reset()?;
        env.sandbox.clear_temp_dir()?;
        if next != Some(process) {
            let traced = ProcessUnderTrace { code: &self.code, launcher: &self.launchers[process] };
            self.inspecting[process].check_alone(env, traced)?;
            env.sandbox.reset()?;
        }
        self.launchers[process].stable_fields = fields.stable;
        self.processes[process] = Some(TracedJavaProcess {
            tests: classes.iter().flat_map(|class| class.tests(process, &fields.changed)).collect(),
            cases: classes.iter().flat_map(|class| &class.first.tests).map(|test| test.cases).sum(),
            load_cost: classes.iter().map(TestClassRuns::load_cost).sum(),
        });
        Ok(())
    }

    fn traced_test(&self, test: &Test) -> Option<&JUnitTest> {
        self.processes[test.group].as_ref()?.tests.get(test.key.as_ref()?)
    }
}

impl BaselineTracer for JUnitTracer {
    fn groups(&self) -> Vec<TestGroup> {
        let group = |(process, name)| TestGroup {
            name,
            file: None,
            traced_process: process,
            shared_process: Some(process),
            modes: &[RunMode::Repeated],
        };
        self.names.iter().cloned().enumerate().map(group).collect()
    }

    fn run(&mut self, env: &mut WorkerEnv, request: &RunRequest) -> Result<GroupRun> {
        self.last_process = request.group;
        match request.mode {
            _ if self.launchers[request.group].is_single_use => self.run_single_use(env, request.group),
            RunMode::Usual => self.run_usual(env, request.group),
            RunMode::Repeated => self.run_repeated(request.only),
            RunMode::Reversed | RunMode::Isolated => bail!("Java's tracer has no mode {:?}", request.mode),
        }
    }

    fn disable_optimisations(&mut self) -> bool {
        let launcher = &mut self.launchers[self.last_process];
        let is_untried =
            launcher.spec.module_path.is_empty() && !self.single_use_times.contains_key(&self.last_process);
        launcher.is_single_use |= is_untried;
        is_untried
    }

    fn findings(&mut self, env: &mut WorkerEnv) -> Result<SuiteFindings> {
        self.end_current_jvm(env, None)?;
        // A JVM that crashed in a repeat has taken its findings with it.
        ensure!(self.processes.iter().all(Option::is_some), JVM_ENDED);
        let (build, cases) = (&self.code.context.build, self.processes.iter().flatten().map(|it| it.cases).sum());
        ensure!(
            [build.counted_cases, build.reported_cases].contains(&cases),
            "the fast engine finds other tests than the build ran\nIt ran {cases} cases, and the build ran {}",
            build.counted_cases
        );
        Ok(self.findings.for_engine(&self.code, &self.launchers))
    }

    fn cost_of(&self, test: &Test) -> TestCost {
        let with_its_class = self.traced_test(test).map_or(0, |traced| traced.ticks);
        TestCost { duration: test.duration, ticks: test.ticks.max(with_its_class) }
    }

    fn inspected_mutants(&self, test: &Test) -> Vec<usize> {
        let (inspecting, launcher) = (&self.inspecting[test.group], &self.launchers[test.group]);
        if !self.traced_test(test).is_some_and(|traced| inspecting.classes.contains(&traced.class)) {
            return Vec::new();
        }
        // An archive may hold any module.
        let sees = |&mutant: &usize| {
            inspecting.needs_archives || self.code.class_folders(mutant).any(|it| launcher.can_load(it))
        };
        (0..self.code.mutants.len()).filter(sees).collect()
    }

    fn untraced_reason(&self) -> Option<FallbackReason> {
        self.code.context.build.untraced_tests.clone().map(Into::into)
    }

    fn finish(
        self: Box<Self>,
        _env: &mut WorkerEnv,
        trace: SuiteTrace,
    ) -> Result<(SuiteCosts, Box<dyn RunnerFactory>)> {
        let for_trials = |test: &Test| {
            let traced = self.traced_test(test).with_context(|| format!("{} has not been traced", test.name))?;
            let needs_whole_class = traced.needs_whole_class || test.needs_order;
            Ok(JUnitTest { needs_whole_class, duration: test.duration, ticks: test.ticks, ..traced.clone() })
        };
        let tests = trace.tests.iter().map(for_trials).collect::<Result<Vec<_>>>()?;
        let test_time: Duration = tests.iter().map(|test| test.duration).sum();
        let single_use_time = self.single_use_times.values().flatten().max().copied().unwrap_or_default();
        let start_time = LOADER_START_TIME.max(single_use_time);
        let costs = SuiteCosts {
            suite_time: self.code.context.build.duration.min(test_time + start_time),
            start_time,
            warm_budget: Some(WARM_BUDGET),
        };
        let mut suite = JUnitSuite::new(self.launchers, tests);
        suite.load_cost = self.processes.iter().flatten().map(|process| process.load_cost).sum();
        suite.load_cost.time += 3 * single_use_time;
        suite.needing_files = self.findings.needing_files(&self.code, &suite.launchers);
        suite.run_by_tests = &self.findings.test_hits | &self.findings.load_hits;
        (suite.deep_probes, suite.inspecting) = (self.deep_probes, self.inspecting);
        Ok((costs, Box::new(JUnitRunnerFactory::new(self.code, suite))))
    }
}

/// Runs the classes in a new class loader of a used JVM, as a fresh trial would, and notes which tests pass there.
/// The others need something that can be done only once in a JVM, such as loading a driver or a native library.
fn run_in_second_loader(
    jvm: &mut GuestJvm,
    launcher: &TestJvmLauncher,
    inspecting: &InspectingTests,
    classes: &mut [TestClassRuns],
) {
    if jvm.send("fresh", NO_FIELDS).is_err() {
        return;
    }
    let limited = classes.iter().map(|runs| (&*runs.class, 3 * runs.duration() + SECOND_LOADER_GRACE));
    let mut results =
        HashMap::<_, _>::from_iter(inspecting.excuse(ClassResults::of(jvm, launcher, &Vec::from_iter(limited))).runs);
    for runs in classes {
        let Some(run) = results.remove(&runs.class) else { continue };
        let passed = run.tests.into_iter().filter(|test| !test.has_failed && !run.has_unscoped_failure);
        runs.passed_in_second_loader = passed.map(|test| test.id).collect();
    }
}

/// Returns the result of a run that did not get to its end.
fn interrupted((class, error): (String, ChannelError)) -> Result<GroupRun> {
    match error {
        ChannelError::Closed => {
            Ok(GroupRun { is_broken: true, message: format!("{class} ends the JVM"), ..GroupRun::default() })
        }
        error => bail!("its tests cannot be traced outside the build tool\n{class}: {error}"),
    }
}
