//! Traces the baseline. Each module is one group, whose test classes run one after another in one class loader.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::child_jvms;
use super::class_runs::TestClassRuns;
use super::findings::JvmFindings;
use super::launcher::TestJvmLauncher;
use super::protocol::{JUnitRequest, JUnitRun, JUnitSelector};
use super::suite::{ClassLoadingCost, JUnitSuite, JUnitTest};
use super::trials::JUnitRunnerFactory;
use crate::adapter::{
    BaselineTracer, GroupRun, RunMode, RunRequest, RunnerFactory, SuiteCosts, SuiteFindings, SuiteTrace, TestCost,
    TestGroup, WorkerEnv,
};
use crate::java::instrument::{GuestJvm, InstrumentedClasses, NO_FIELDS};
use crate::model::Test;
use crate::system::{ChannelError, Limits};

/// Roughly what a new class loader costs before its first test starts.
const LOADER_START_TIME: Duration = Duration::from_millis(15);
/// The test time that a warm trial is worth. Tests take several times as long in a new class loader, and a kill there
/// needs two more such runs for its control.
const WARM_BUDGET: Duration = Duration::from_millis(40);
const JVM_ENDED: &str = "its tests end the JVM when they run outside the build tool";

/// The [`BaselineTracer`] of a project whose tests use JUnit.
pub struct JUnitTracer {
    code: Arc<InstrumentedClasses>,
    /// The launcher of each module that has tests. A group has its module's index.
    launchers: Vec<TestJvmLauncher>,
    /// The JVM of the last usual run, unless it has crashed or its findings have been collected.
    current: Option<TracedJvm>,
    /// For each module, what the JVM of its last usual run has shown, once its findings have been collected.
    modules: Vec<Option<TracedJavaModule>>,
    findings: JvmFindings,
    /// The name of each module, for messages.
    names: Vec<String>,
}

/// A JVM in which one module's tests have run, and can be repeated.
struct TracedJvm {
    module: usize,
    jvm: GuestJvm,
    classes: Vec<TestClassRuns>,
}

/// What trials need to know of one module's baseline.
struct TracedJavaModule {
    /// The tests by their keys.
    tests: HashMap<String, JUnitTest>,
    /// The number of cases that passed or failed in the usual run.
    cases: usize,
    load_cost: ClassLoadingCost,
}

impl JUnitTracer {
    /// Compiles the guest for each module. It fails if a module uses another test framework.
    pub fn new(env: &WorkerEnv, code: Arc<InstrumentedClasses>) -> Result<Self> {
        let launchers = TestJvmLauncher::for_all_modules(env, &code)?;
        let name = |launcher: &TestJvmLauncher| {
            let folder = &launcher.spec.working_folder;
            format!("the tests in {}", env.relative(folder).unwrap_or_else(|| folder.display().to_string()))
        };
        let (names, modules) = (launchers.iter().map(name).collect(), launchers.iter().map(|_| None).collect());
        Ok(Self { code, launchers, current: None, modules, findings: JvmFindings::default(), names })
    }

    /// Runs all of a module's classes in a new JVM.
    fn run_usual(&mut self, env: &WorkerEnv, module: usize) -> Result<GroupRun> {
        self.end_current_jvm(env)?;
        self.modules[module] = None;
        child_jvms::clear_hits(env)?;
        let mut jvm = self.launchers[module].start(env)?;
        jvm.send("trace", [self.code.mutants.len(), self.code.probe_count].map(|count| count.to_string()))?;
        jvm.send("warm", NO_FIELDS)?;

        let (mut result, mut classes) = (GroupRun::default(), Vec::new());
        for class in &self.launchers[module].spec.test_classes {
            let Some(run) = run_class(&mut jvm, class)? else { return Ok(crashed_in(class)) };
            if let Some(failure) = run.first_failure.as_ref().filter(|_| result.message.is_empty()) {
                let method = failure.test.map_or(String::new(), |test| format!("#{}", run.tests[test].method));
                result.message = format!("{class}{method} fails with {}", failure.exception);
            }
            if run.tests.is_empty() {
                // There is no test that could carry this class's failure or hits.
                result.is_broken |= run.first_failure.is_some();
                self.findings.load_hits.extend(run.unscoped_hits.keys());
            }
            let source = self.code.context.sources.of_class(class);
            let (file, text) = source.map_or((None, &[][..]), |source| (env.relative(&source.path), &source.text));
            let runs = TestClassRuns::new(class.clone(), file, text, run);
            result.tests.extend(runs.latest_observations());
            classes.push(runs);
        }
        self.current = Some(TracedJvm { module, jvm, classes });
        Ok(result)
    }

    /// Runs the classes that hold these tests once more, in the class loader of the last usual run.
    fn run_repeated(&mut self, keys: Option<&BTreeSet<String>>) -> Result<GroupRun> {
        let mut current = self.current.take().context(JVM_ENDED)?;
        let is_requested = |runs: &&mut TestClassRuns| {
            keys.is_none_or(|keys| runs.first.tests.iter().any(|test| keys.contains(&runs.key_of(test))))
        };
        let mut result = GroupRun::default();
        for runs in current.classes.iter_mut().filter(is_requested) {
            let Some(run) = run_class(&mut current.jvm, &runs.class)? else { return Ok(crashed_in(&runs.class)) };
            runs.repeats.push(run);
            result.tests.extend(runs.latest_observations());
        }
        self.current = Some(current);
        Ok(result)
    }

    /// Collects the findings of the running JVM, if there is one, and ends it.
    fn end_current_jvm(&mut self, env: &WorkerEnv) -> Result<()> {
        let Some(TracedJvm { module, jvm, classes }) = self.current.take() else { return Ok(()) };
        let fields = self.findings.collect(env, jvm)?;
        self.launchers[module].stable_fields = fields.stable;
        self.modules[module] = Some(TracedJavaModule {
            tests: classes.iter().flat_map(|class| class.tests(module, &fields.changed)).collect(),
            cases: classes.iter().map(|class| class.first.cases).sum(),
            load_cost: classes.iter().map(TestClassRuns::load_cost).sum(),
        });
        Ok(())
    }

    fn traced_test(&self, test: &Test) -> Option<&JUnitTest> {
        self.modules[test.group].as_ref()?.tests.get(test.key.as_ref()?)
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
        match request.mode {
            RunMode::Usual => self.run_usual(env, request.group),
            RunMode::Repeated => self.run_repeated(request.only),
            RunMode::Reversed | RunMode::Isolated => bail!("JUnit's tracer has no mode {:?}", request.mode),
        }
    }

    fn findings(&mut self, env: &mut WorkerEnv) -> Result<SuiteFindings> {
        self.end_current_jvm(env)?;
        env.sandbox.reset()?;
        // A JVM that crashed in a repeat has taken its findings with it.
        ensure!(self.modules.iter().all(Option::is_some), JVM_ENDED);
        let (build, cases) = (&self.code.context.build, self.modules.iter().flatten().map(|it| it.cases).sum());
        ensure!(
            [build.counted_cases, build.reported_cases].contains(&cases),
            "JUnit finds other tests than Maven ran\nJUnit ran {cases} cases, and Maven ran {}",
            build.counted_cases
        );
        Ok(self.findings.for_engine(&self.code, &self.launchers))
    }

    fn cost_of(&self, test: &Test) -> TestCost {
        let with_its_class = self.traced_test(test).map_or(0, |traced| traced.ticks);
        TestCost { duration: test.duration, ticks: test.ticks.max(with_its_class) }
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
        let costs = SuiteCosts {
            suite_time: self.code.context.build.duration.min(test_time + LOADER_START_TIME),
            start_time: LOADER_START_TIME,
            warm_budget: Some(WARM_BUDGET),
        };
        let load_cost = self.modules.iter().flatten().map(|module| module.load_cost).sum();
        let suite = Arc::new(JUnitSuite::new(self.launchers, tests, load_cost));
        Ok((costs, Box::new(JUnitRunnerFactory { code: self.code, suite })))
    }
}

/// Runs all tests of one class with no mutant and no tick limit. Returns `None` if they end the JVM.
fn run_class(jvm: &mut GuestJvm, class: &str) -> Result<Option<JUnitRun>> {
    let selectors = &[JUnitSelector { class, id: None, tick_limit: u64::MAX }];
    match (JUnitRequest { mutant: None, tick_limit: u64::MAX, time_limit: Limits::SETUP.time, selectors }).run(jvm) {
        (run, Ok(())) => Ok(Some(run)),
        (_, Err(ChannelError::Closed)) => Ok(None),
        (_, Err(error)) => bail!("its tests cannot be traced outside the build tool\n{class}: {error}"),
    }
}

fn crashed_in(class: &str) -> GroupRun {
    GroupRun { is_broken: true, message: format!("{class} ends the JVM"), ..GroupRun::default() }
}
