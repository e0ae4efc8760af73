//! The [`BaselineTracer`] for every Python test framework. The whole suite is one group, and each run of it is a session in a new fork.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::activation::activations;
use super::findings::{PythonHits, PythonSession};
use super::invocation::{NO_TESTS_COLLECTED, PythonInvocation};
use super::protocol::{PythonItem, PythonPass, PythonSessionEvent, PythonSessionOptions, test_function};
use super::suite::PythonSuite;
use super::trace_server::{GRACE, TraceServer, with_output};
use super::trials::WARM_BUDGET;
use crate::adapter::{
    BaselineTracer, GroupRun, Observation, RunMode, RunRequest, RunnerFactory, SuiteCosts, SuiteFindings, SuiteTrace,
    TestGroup, WorkerEnv,
};
use crate::model::ProjectError;
use crate::python::instrument::InstrumentedPython;
use crate::python::project::bytecode;
use crate::sandbox::Level;
use crate::system::Limits;

/// A test may hang when it is repeated or reordered, so such a pass gets this multiple of the first pass's time.
const LATER_PASS_FACTOR: u32 = 5;

/// Traces one suite.
pub struct PythonTracer {
    invocation: Arc<PythonInvocation>,
    code: Arc<InstrumentedPython>,
    /// It is `None` between sessions if Python has no `os.fork`.
    server: Option<TraceServer>,
    has_fork: bool,
    /// Whether sessions skip the framework's protocol where they can, set databases up early, and trace child processes.
    is_optimised: bool,
    /// The time limit for anything but the first pass in the usual order.
    later_limit: Duration,
    /// The latest session in the usual order. Its second pass answers the request for a repeat.
    usual: PythonSession,
    /// All passes in reverse order.
    reversed: Vec<PythonPass>,
    /// Whether a session can pass although a test fails, so that each trial must finish its own.
    forgives_failures: bool,
}

impl PythonTracer {
    /// Starts the trace server, which instruments the code.
    pub fn start(invocation: PythonInvocation, code: Arc<InstrumentedPython>, env: &WorkerEnv) -> Result<Self> {
        let server = TraceServer::start(&invocation, &code, env)?;
        Ok(Self {
            invocation: Arc::new(invocation),
            code,
            has_fork: server.has_fork,
            server: Some(server),
            is_optimised: true,
            later_limit: Limits::SETUP.time,
            usual: PythonSession::default(),
            reversed: Vec::new(),
            forgives_failures: false,
        })
    }

    fn run_usual(&mut self, env: &mut WorkerEnv) -> Result<GroupRun> {
        let failure_code = |session: &PythonSession| {
            session.exit.as_ref().map(|exit| exit.exit_code).filter(|code| ![0, NO_TESTS_COLLECTED].contains(code))
        };
        self.usual = self.run_session(env, false, 2)?;
        if failure_code(&self.usual).is_some() && !self.usual.passes.is_empty() {
            // A check of the whole session, such as a limit on warnings, may fail only because the tests ran twice.
            env.sandbox.reset()?;
            env.sandbox.clear_temp_dir()?;
            self.usual.exit = self.run_session(env, false, 1)?.exit;
        }
        Ok(match failure_code(&self.usual) {
            Some(code) => broken_run(format!("{} exited with code {code}", self.invocation.framework.name)),
            None => group_run(self.usual.passes.first(), env),
        })
    }

    fn run_reversed(&mut self, env: &WorkerEnv) -> Result<GroupRun> {
        let session = self.run_session(env, true, 1)?;
        self.forgives_failures |= session.exit.is_some_and(|exit| exit.forgives_failures);
        let pass = session.passes.into_iter().next();
        if let Some(pass) = &pass {
            let has_same_tests = test_functions(pass).eq(test_functions(self.first_pass()?));
            ensure!(has_same_tests, "different tests are collected in each run");
        }
        let run = group_run(pass.as_ref(), env);
        self.reversed.extend(pass);
        Ok(run)
    }

    fn run_session(&mut self, env: &WorkerEnv, reversed: bool, passes: usize) -> Result<PythonSession> {
        let mut server = match self.server.take() {
            Some(server) => server,
            None => TraceServer::start(&self.invocation, &self.code, env)?,
        };
        let options = PythonSessionOptions {
            reversed,
            passes,
            shortcuts: self.is_optimised,
            sets_up_early: self.is_optimised
                && (!reversed || self.first_pass().is_ok_and(|first| first.findings.profile["sets_up_early"] == true)),
            traces_children: self.is_optimised,
            excluded: self.code.excluded_files().iter().map(|file| env.path(file)).collect(),
        };
        let session = match self.read_session(&mut server, options) {
            Ok(session) => session,
            Err(error) => return Err(with_output(error, &server.end())),
        };
        self.server = self.has_fork.then_some(server);
        // Child processes may have compiled the instrumented files.
        bytecode::remove(env, self.code.files.iter());
        Ok(session)
    }

    fn read_session(&mut self, server: &mut TraceServer, options: PythonSessionOptions) -> Result<PythonSession> {
        let (began, is_reversed) = (Instant::now(), options.reversed);
        let mut event =
            server.next_event(Some(options), if is_reversed { self.later_limit } else { Limits::SETUP.time })?;
        if !is_reversed {
            self.later_limit = began.elapsed() * LATER_PASS_FACTOR + GRACE;
        }
        let mut passes = Vec::new();
        loop {
            match event {
                PythonSessionEvent::Pass(pass) => passes.push(*pass),
                PythonSessionEvent::Exit(exit) => return Ok(PythonSession { passes, exit: Some(exit) }),
                PythonSessionEvent::Stopped => return Ok(PythonSession { passes, exit: None }),
            }
            event = server.next_event(None, self.later_limit)?;
        }
    }

    fn first_pass(&self) -> Result<&PythonPass> {
        self.usual.passes.first().context("the tests have not run")
    }

    fn can_fork(&self) -> Result<bool> {
        let first = self.first_pass()?;
        // A server could not find files whose names differ from session to session.
        let files = |pass: &PythonPass| pass.findings.profile["files_to_restore"].clone();
        let has_same_files = self.reversed.iter().all(|pass| files(pass) == files(first));
        Ok(first.collection.can_fork && has_same_files && !self.forgives_failures)
    }

    fn hits(&self) -> Result<PythonHits> {
        Ok(PythonHits::new(&self.code, &self.usual, self.first_pass()?, &self.reversed))
    }

    /// Fails if the tests import the user's own files, since no mutant is ever put into those.
    fn check_imports(&self, env: &WorkerEnv) -> Result<()> {
        let Some(original) = self.first_pass()?.findings.imported_originals.first() else { return Ok(()) };
        // An overlay also covers the repository's own path, so the plain engine's mutants are found there.
        ensure!(env.sandbox.level() != Level::Overlay, "its tests import its code by an absolute path");
        let problem = format!("Its tests import {} itself, and not its copy in the sandbox.", original.display());
        let remedy = "Remove the code that puts that folder first on `sys.path`, or install the project with `pip install -e .`.";
        Err(ProjectError::new(problem, remedy).into())
    }
}

impl BaselineTracer for PythonTracer {
    fn groups(&self) -> Vec<TestGroup> {
        vec![TestGroup {
            name: self.invocation.framework.name.to_string(),
            file: None,
            traced_process: 0,
            shared_process: Some(0),
            modes: &[RunMode::Repeated, RunMode::Reversed],
        }]
    }

    fn run(&mut self, env: &mut WorkerEnv, request: &RunRequest) -> Result<GroupRun> {
        match request.mode {
            RunMode::Usual => self.run_usual(env),
            // A further repeat is asked for only where hit counts fall, and the guest does not count.
            RunMode::Repeated => Ok(group_run(self.usual.passes.get(1), env)),
            RunMode::Reversed => self.run_reversed(env),
            RunMode::Isolated => bail!("Python's tracer cannot run each test in a process of its own"),
        }
    }

    fn disable_optimisations(&mut self) -> bool {
        std::mem::replace(&mut self.is_optimised, false)
    }

    fn findings(&mut self, env: &mut WorkerEnv) -> Result<SuiteFindings> {
        self.check_imports(env)?;
        let (hits, first) = (self.hits()?, self.first_pass()?);
        let mut observations = self.code.observations.lock().unwrap();
        observations.test_files.extend(first.collection.test_files.iter().filter_map(|file| env.relative(file)));
        observations.unprobed_files.extend(&first.findings.unprobed);
        observations.hits.extend(hits.at_load.iter().chain(&hits.in_tests));
        Ok(hits.suite_findings(&self.code, first, self.can_fork()?))
    }

    fn finish(
        self: Box<Self>,
        _env: &mut WorkerEnv,
        trace: SuiteTrace,
    ) -> Result<(SuiteCosts, Box<dyn RunnerFactory>)> {
        let first = self.first_pass()?;
        let collection_time = Duration::from_secs_f64(first.collection.seconds);
        let test_time = Duration::from_secs_f64(first.tests.iter().map(|test| test.seconds).sum());
        let exit_time = Duration::from_secs_f64(self.usual.exit.as_ref().map_or(0.0, |exit| exit.seconds));
        let one_time_cost = test_time.saturating_sub(trace.tests.iter().map(|test| test.duration).sum());
        let costs = SuiteCosts {
            suite_time: collection_time + Duration::from_secs_f64(first.seconds) + exit_time,
            // Any test may have the one-time costs of the first pass when it runs first in its fork.
            start_time: collection_time + one_time_cost + exit_time,
            // A warm trial of a mutant that needs an import saves collecting the whole suite.
            warm_budget: Some(WARM_BUDGET.max(collection_time / 4)),
        };
        let hits = self.hits()?;
        let suite = PythonSuite {
            invocation: self.invocation.clone(),
            code: self.code.clone(),
            activations: activations(&self.code, &hits, trace.once_only),
            starts_interpreter: hits.tests_that_start_an_interpreter(&self.code, first),
            tests: trace.tests.to_vec(),
            fingerprints: first.tests.iter().map(|test| test.fingerprint).collect(),
            profile: first.findings.profile.clone(),
            shares_fixtures: first.findings.profile["shares_fixtures"] == true,
            shortcuts: self.is_optimised,
            has_finish_hooks: first.collection.has_finish_hooks || self.forgives_failures,
            can_fork: self.can_fork()?,
            has_fork: self.has_fork,
            collection_time,
            one_time_cost,
        };
        Ok((costs, Box::new(Arc::new(suite))))
    }
}

impl Drop for PythonTracer {
    fn drop(&mut self) {
        self.server.take().map(TraceServer::end);
    }
}

fn test_functions(pass: &PythonPass) -> impl Iterator<Item = &str> {
    pass.tests.iter().map(|test| test_function(&test.name))
}

/// Converts a pass for the engine. `None` stands for a pass that the session did not complete.
fn group_run(pass: Option<&PythonPass>, env: &WorkerEnv) -> GroupRun {
    let Some(pass) = pass else {
        return broken_run("the test runner crashed, hung, or could not collect the tests".to_owned());
    };
    let first_failure = pass.tests.iter().find(|test| !test.passed);
    GroupRun {
        tests: pass.tests.iter().map(|test| observation(test, env)).collect(),
        message: first_failure.map(|test| format!("{} failed", test.name)).unwrap_or_default(),
        ..GroupRun::default()
    }
}

fn broken_run(message: String) -> GroupRun {
    GroupRun { is_broken: true, message, ..GroupRun::default() }
}

fn observation(test: &PythonItem, env: &WorkerEnv) -> Observation {
    let function = test_function(&test.name);
    Observation {
        key: test.key.clone(),
        name: test.name.clone(),
        file: env.relative(&test.path),
        passed: test.passed,
        duration: Duration::from_secs_f64(test.seconds),
        hits: test.hits.iter().map(|&probe| (probe, 1)).collect(),
        parametrised_from: (function != test.name).then(|| function.to_owned()),
        ..Observation::default()
    }
}
