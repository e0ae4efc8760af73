//! A scripted project for testing the engine and the scheduler without any real toolchain.
//!
//! Its one source file has a line for each mutant, and mutant `n` has probe `n`. A script says what each test does
//! whenever it runs, and both engines follow that same script.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;

use crate::adapter::{
    BaselineTracer, BuildTool, GroupRun, InstrumentedCode, Instrumenter, LineProbes, Observation, Placement,
    ProjectTools, RunMode, RunRequest, RunnerFactory, SiteFindings, SiteProbes, Stage, StartState, SuiteCosts,
    SuiteFindings, SuiteResult, SuiteTrace, TestGroup, TestRunner, Toolchain, Trial, TrialOutcome, TrialRunner,
    WorkerEnv, downcast, infection_probe,
};
use crate::model::{
    FallbackReason, Function, LanguageName, Mutant, Operator, ProcessReuse, Project, ProjectError, ProjectSettings,
    RunnerName, Shape, Source, Span, Test,
};
use crate::sandbox::{
    ChosenLevel, Conventions, FileRole, InstalledEnvironment, Level, Sandbox, SandboxPool, SandboxRequest, Snapshot,
    ToolFolder, WriteIsolation,
};
use crate::system::{Command, ProcessOutput};

/// The project's one source file.
pub const SOURCE: &str = "code.fake";
const ORIGINAL_LINE: &str = "0\n";

/// One run of one test, as the script sees it.
pub struct TestCall<'a> {
    pub test: &'static str,
    pub mutant: Option<usize>,
    /// The other mutants that are turned on.
    pub combined: &'a [usize],
    /// Whether the runner has left no test out.
    pub is_unfiltered: bool,
    /// The tests that have run in this process before.
    pub earlier: &'a [&'static str],
    /// How often this test has run before, in any process.
    pub count: usize,
    /// Whether this is a trial or a control, and not part of a baseline.
    pub is_trial: bool,
    /// Whether the source file is instrumented.
    pub is_instrumented: bool,
}

impl TestCall<'_> {
    /// Returns whether this mutant is turned on.
    pub fn has(&self, mutant: usize) -> bool {
        self.mutant == Some(mutant) || self.combined.contains(&mutant)
    }
}

/// What a scripted test does.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// It passes, and hits these probes. A probe that is listed twice is hit twice.
    Pass(Vec<usize>),
    Fail,
    /// Its process ends before the test does.
    Crash,
    Hang,
    /// The runner reports this, whatever else happens.
    Report(TrialOutcome),
}

/// A suite that follows a script.
#[derive(Clone)]
pub struct FakeSuite {
    pub tests: &'static [&'static str],
    pub modes: &'static [RunMode],
    pub process_reuse: ProcessReuse,
    pub shared_process: Option<usize>,
    pub fallback_reason: Option<FallbackReason>,
    /// The test that reads the compiled code of every mutant.
    pub inspecting_test: Option<&'static str>,
    /// Whether a test shows that it is infected by a hit of [`infection_probe`].
    pub reports_infections: bool,
    /// The time that the baseline reports for each test. No test really takes it.
    pub test_duration: Duration,
    script: Arc<dyn Fn(&TestCall) -> Effect + Send + Sync>,
    counts: Arc<Mutex<HashMap<&'static str, usize>>>,
}

impl FakeSuite {
    /// Makes a suite that is traced in the usual, repeated and reversed modes, and keeps its process warm.
    pub fn new(tests: &'static [&'static str], script: impl Fn(&TestCall) -> Effect + Send + Sync + 'static) -> Self {
        let (modes, process_reuse) = (&[RunMode::Repeated, RunMode::Reversed], ProcessReuse::KeepsState);
        let test_duration = Duration::from_millis(1);
        Self {
            tests,
            modes,
            process_reuse,
            shared_process: Some(0),
            fallback_reason: None,
            inspecting_test: None,
            reports_infections: false,
            test_duration,
            script: Arc::new(script),
            counts: Arc::default(),
        }
    }

    /// Returns how often a test has run so far.
    pub fn count(&self, test: &str) -> usize {
        self.counts.lock().unwrap().get(test).copied().unwrap_or(0)
    }

    fn run_test(&self, test: &'static str, process: &mut FakeProcess) -> Effect {
        let count = *self.counts.lock().unwrap().entry(test).and_modify(|count| *count += 1).or_insert(1) - 1;
        let FakeProcess { mutant, is_trial, is_instrumented, is_unfiltered, ref combined, ref earlier } = *process;
        let effect = (self.script)(&TestCall {
            test,
            mutant,
            combined,
            is_unfiltered,
            earlier,
            count,
            is_trial,
            is_instrumented,
        });
        process.earlier.push(test);
        effect
    }

    /// Runs all tests on the sandbox's source file, up to the first that does not pass.
    fn first_failure(&self, env: &WorkerEnv, stage: Stage) -> Result<Option<(&'static str, Effect)>> {
        let text = std::fs::read_to_string(env.folder().join(SOURCE))?;
        if text.lines().any(|line| line.len() > 1) {
            return Ok(Some(("", Effect::Crash)));
        }
        let mutant = text.lines().position(|line| line == "1");
        let mut process = FakeProcess { mutant, is_trial: stage != Stage::Baseline, ..FakeProcess::default() };
        let mut effects = self.tests.iter().map(|&test| (test, self.run_test(test, &mut process)));
        Ok(effects.find(|(_, effect)| !matches!(effect, Effect::Pass(_) | Effect::Report(_))))
    }
}

#[derive(Default)]
struct FakeProcess {
    earlier: Vec<&'static str>,
    mutant: Option<usize>,
    combined: Vec<usize>,
    is_unfiltered: bool,
    is_trial: bool,
    is_instrumented: bool,
}

impl TestRunner for FakeSuite {
    fn name(&self) -> RunnerName {
        RunnerName("fake")
    }

    fn check(&self, _root: &Path, _project: &Project) -> Result<String, ProjectError> {
        Ok(String::new())
    }

    fn test_command(&self, env: &mut WorkerEnv, stage: Stage) -> Result<Command> {
        let line = match self.first_failure(env, stage)? {
            None => "exit 0".to_owned(),
            Some((_, Effect::Hang)) => "sleep 600".to_owned(),
            Some((_, Effect::Crash)) => "exit 1".to_owned(),
            Some((test, _)) => format!("echo {test}&& exit 1"),
        };
        Ok(env.shell(&line, &[]))
    }

    fn read_result(&self, _env: &WorkerEnv, _stage: Stage, output: &ProcessOutput) -> SuiteResult {
        let failed = output.output.lines().map(str::to_owned).collect();
        if output.succeeded() { SuiteResult::Passed } else { SuiteResult::Failed(failed) }
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        self.fallback_reason.clone()
    }

    fn start_baseline(
        &self,
        _env: &mut WorkerEnv,
        code: &Arc<dyn InstrumentedCode>,
    ) -> Result<Box<dyn BaselineTracer>> {
        Ok(Box::new(FakeTracer { suite: self.clone(), code: downcast(code)?, process: FakeProcess::default() }))
    }
}

struct FakeTracer {
    suite: FakeSuite,
    code: Arc<FakeCode>,
    process: FakeProcess,
}

impl BaselineTracer for FakeTracer {
    fn groups(&self) -> Vec<TestGroup> {
        vec![TestGroup {
            name: "all tests".to_owned(),
            file: None,
            traced_process: 0,
            shared_process: self.suite.shared_process,
            modes: self.suite.modes,
        }]
    }

    fn run(&mut self, _env: &mut WorkerEnv, request: &RunRequest) -> Result<GroupRun> {
        let mut order = self.suite.tests.to_vec();
        order.retain(|test| request.only.is_none_or(|only| only.contains(*test)));
        if request.mode == RunMode::Reversed {
            order.reverse();
        }
        let mut run = GroupRun::default();
        for (place, test) in order.into_iter().enumerate() {
            if request.mode == RunMode::Isolated || place == 0 && request.mode != RunMode::Repeated {
                self.process =
                    FakeProcess { is_instrumented: self.code.excluded.load(SeqCst) == 0, ..FakeProcess::default() };
            }
            let (key, duration) = (test.to_owned(), self.suite.test_duration);
            let mut observation = Observation { name: key.clone(), key, duration, ..Observation::default() };
            match self.suite.run_test(test, &mut self.process) {
                Effect::Pass(probes) => {
                    observation.passed = true;
                    probes.into_iter().for_each(|probe| *observation.hits.entry(probe).or_default() += 1);
                }
                Effect::Fail => run.message = format!("{test} failed"),
                _ => return Ok(GroupRun { is_broken: true, ..GroupRun::default() }),
            }
            run.tests.push(observation);
        }
        run.tests.sort_by_key(|observation| self.suite.tests.iter().position(|test| *test == observation.key));
        Ok(run)
    }

    fn findings(&mut self, _env: &mut WorkerEnv) -> Result<SuiteFindings> {
        let infection_probes = |mutant| Vec::from_iter(self.suite.reports_infections.then(|| infection_probe(mutant)));
        let site = |mutant| SiteFindings { infection_probes: infection_probes(mutant), ..SiteFindings::default() };
        let sites = (0..self.code.mutants).map(site).collect();
        Ok(SuiteFindings { process_reuse: self.suite.process_reuse, sites, ..SuiteFindings::default() })
    }

    fn inspected_mutants(&self, test: &Test) -> Vec<usize> {
        (0..self.code.mutants).filter(|_| self.suite.inspecting_test == Some(&*test.name)).collect()
    }

    fn finish(
        self: Box<Self>,
        _env: &mut WorkerEnv,
        trace: SuiteTrace,
    ) -> Result<(SuiteCosts, Box<dyn RunnerFactory>)> {
        let costs =
            SuiteCosts { suite_time: trace.tests.iter().map(|test| test.duration).sum(), ..SuiteCosts::default() };
        Ok((
            costs,
            Box::new(FakeRunner { suite: self.suite, tests: trace.tests.to_vec(), process: FakeProcess::default() }),
        ))
    }
}

struct FakeRunner {
    suite: FakeSuite,
    tests: Vec<Test>,
    process: FakeProcess,
}

impl RunnerFactory for FakeRunner {
    fn start(&self, _env: &mut WorkerEnv) -> Result<Box<dyn TrialRunner>> {
        Ok(Box::new(Self { suite: self.suite.clone(), tests: self.tests.clone(), process: FakeProcess::default() }))
    }

    fn can_combine(&self, _mutant: usize) -> bool {
        true
    }
}

impl TrialRunner for FakeRunner {
    fn run(&mut self, _env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        let earlier =
            if trial.start_state == StartState::Warm { std::mem::take(&mut self.process.earlier) } else { Vec::new() };
        self.process = FakeProcess {
            earlier,
            mutant: trial.code.active_mutant(),
            combined: trial.combined.to_vec(),
            is_unfiltered: trial.is_unfiltered,
            is_trial: true,
            is_instrumented: true,
        };
        let (mut outcome, mut failures) = (TrialOutcome::Passed, Vec::new());
        for &id in trial.tests {
            let is_meant = |test: &&&str| self.tests[id].key.as_deref().is_none_or(|key| key == **test);
            for test in self.suite.tests.iter().filter(is_meant) {
                match self.suite.run_test(test, &mut self.process) {
                    Effect::Pass(_) => {}
                    Effect::Fail if trial.runs_all => failures.push(id),
                    Effect::Fail => return TrialOutcome::Failed(Some(id)),
                    Effect::Crash => return TrialOutcome::Failed(None),
                    Effect::Hang => return TrialOutcome::TimedOut,
                    Effect::Report(TrialOutcome::LeftState) => outcome = TrialOutcome::LeftState,
                    Effect::Report(other) => return other,
                }
            }
        }
        if failures.is_empty() { outcome } else { TrialOutcome::Failures(failures) }
    }

    fn reset(&mut self) {
        self.process = FakeProcess::default();
    }
}

/// The build tool and the instrumenter of a fake project.
struct FakeTool;

impl BuildTool for FakeTool {
    fn toolchain(&self, _root: &Path, _project: &Project) -> Toolchain {
        Toolchain::default()
    }
}

impl Instrumenter for FakeTool {
    fn instrument(
        &self,
        _env: &mut WorkerEnv,
        mutants: &Arc<[Mutant]>,
        _measured: &[Arc<Source>],
    ) -> Result<Arc<dyn InstrumentedCode>> {
        Ok(Arc::new(FakeCode {
            mutants: mutants.len(),
            path: mutants[0].source.path.clone(),
            excluded: AtomicUsize::new(0),
        }))
    }
}

struct FakeCode {
    mutants: usize,
    path: String,
    excluded: AtomicUsize,
}

impl InstrumentedCode for FakeCode {
    fn placements(&self) -> Vec<Placement> {
        (0..self.mutants).map(|mutant| Placement::Switched(SiteProbes::single(mutant))).collect()
    }

    fn line_probes(&self) -> LineProbes {
        LineProbes::from([(self.path.clone(), (0..self.mutants).map(|mutant| (mutant + 1, mutant)).collect())])
    }

    fn excludable_files(&self) -> Vec<String> {
        vec![self.path.clone()]
    }

    fn exclude_files(&self, _env: &mut WorkerEnv, files: &BTreeSet<String>) -> Result<()> {
        self.excluded.store(files.len(), SeqCst);
        Ok(())
    }

    fn install(&self, _env: &mut WorkerEnv) -> Result<()> {
        Ok(())
    }
}

/// Returns the tools of a project with these suites.
pub fn tools(suites: &[FakeSuite]) -> ProjectTools {
    let suites = suites.iter().map(|suite| Arc::new(suite.clone()) as Arc<dyn TestRunner>).collect();
    ProjectTools::new(Arc::new(FakeTool), Some(Arc::new(FakeTool)), suites)
}

/// Returns this many mutants, one on each line of the source file at `path`. Each is in a class of its own.
pub fn mutants(path: &str, count: usize) -> Arc<[Mutant]> {
    let source = Arc::new(Source::new(path, ORIGINAL_LINE.repeat(count)));
    let span = |line: usize| Span::new(line * ORIGINAL_LINE.len(), line * ORIGINAL_LINE.len() + 1);
    let mutant = |line: usize| Mutant {
        id: format!("{line:06x}"),
        source: source.clone(),
        operator: Operator::Literal,
        span: span(line),
        replacement: "1".to_owned(),
        shape: Shape::Expression,
        function: Some(Arc::new(Function {
            name: String::new(),
            span: span(line),
            body: span(line),
            outer: None,
            container: Some(line),
        })),
        comparison: None,
        skip: None,
    };
    (0..count).map(mutant).collect()
}

/// A temporary repository with a snapshot at the copy level, which needs nothing from the kernel.
pub struct FakeRepository {
    pub snapshot: Snapshot,
    folder: tempfile::TempDir,
}

struct NoConventions;

impl Conventions for NoConventions {
    fn folder(&self, _path: &Path) -> Option<ToolFolder> {
        None
    }

    fn environment(&self, _folder: &Path) -> Option<InstalledEnvironment> {
        None
    }

    fn download_caches(&self) -> Vec<&'static str> {
        Vec::new()
    }
}

impl FakeRepository {
    /// Makes a repository that holds these files.
    pub fn new<'a>(sources: impl IntoIterator<Item = &'a Source>) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let root = dunce::canonicalize(folder.path())?.join("root");
        for source in sources {
            let file = root.join(&source.path);
            file.parent().map(std::fs::create_dir_all).transpose()?;
            std::fs::write(file, &source.text)?;
        }
        let pool = SandboxPool::claim_folder(root.with_file_name("pool"), &root)?;
        let level = ChosenLevel { level: Level::Copy, is_forced: true, unavailable: Vec::new() };
        let isolation = WriteIsolation::new(level, &root, pool, Box::new(NoConventions))?;
        Ok(Self { snapshot: Snapshot::take(isolation, Arc::new(|_| FileRole::Source), &|_| false)?, folder })
    }

    /// Returns the folder that stands for the user's own tree.
    pub fn root(&self) -> PathBuf {
        self.folder.path().join("root")
    }

    /// Opens a sandbox for a project at the root.
    pub fn open_env(&self) -> Result<WorkerEnv> {
        let request = SandboxRequest { folder: Path::new(""), runs_unknown_commands: false, tool_home: None };
        let (sources, settings) = (vec![SOURCE.to_owned()], ProjectSettings::default());
        Ok(WorkerEnv {
            root: self.root(),
            project: Arc::new(Project { path: ".".to_owned(), language: LanguageName("fake"), sources, settings }),
            sandbox: Sandbox::open(&self.snapshot, &request)?,
            cache: self.folder.path().join("cache"),
            worker: 1,
            memory: 1 << 30,
            environment: Vec::new(),
            module_files: Vec::new(),
            left_out_modules: Vec::new(),
        })
    }
}
