//! A host's suite as one of a Rust project's own.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};

use super::libraries;
use super::tracer::HostTracer;
use crate::adapter::{
    BaselineTracer, EmptySuite, HostEnding, HostLaunch, HostSuite, InstrumentedCode, Stage, SuiteResult, TestRunner,
    WorkerEnv, downcast,
};
use crate::model::{FallbackReason, Mutant, Omission, Project, ProjectError, RunnerName};
use crate::rust::instrument::{RustCode, SharedMemory};
use crate::rust::project::plan::HostPlan;
use crate::rust::runners::other_projects;
use crate::system::{self, Command, Limits, ProcessOutput};

/// The suite of a project in another language that loads this project's code.
pub struct HostTestRunner {
    host: Arc<HostPlan>,
    /// Whether a baseline has passed without loading any of the libraries.
    never_loads: Arc<AtomicBool>,
    /// Whether the plain engine's baseline has found no tests.
    is_empty: AtomicBool,
    /// The tests that failed in the plain engine's last baseline run.
    failing: Mutex<Vec<String>>,
}

impl HostTestRunner {
    /// Makes the runner for a host's tests.
    pub fn new(host: Arc<HostPlan>) -> Self {
        Self { host, never_loads: Arc::default(), is_empty: false.into(), failing: Mutex::default() }
    }

    fn has_tests(&self) -> bool {
        self.host.is_active() && !self.is_empty.load(Ordering::Relaxed)
    }

    /// Returns the launch for this sandbox's own builds. After a `build` of the user's it has no libraries.
    fn launch(&self, env: &WorkerEnv, memory: Option<&SharedMemory>) -> HostLaunch {
        libraries::launch(&self.host, libraries::target_folders(env, &self.host), memory)
    }

    /// Leaves the suite out if its tests need a package that is not installed, and the project has others.
    fn check_installation(&self, env: &mut WorkerEnv, memory: Option<&SharedMemory>) -> Result<()> {
        if self.host.left_out.is_none() || !self.host.is_active() {
            return Ok(());
        }
        let (suite, launch) = (&self.host.suite, self.launch(env, memory));
        let failure = if suite.has_sessions(env)? {
            suite.start(env, &launch, Limits::SETUP.time)?.err()
        } else {
            let output = system::run(suite.command(env, Stage::Baseline, &launch, &[])?, Limits::SETUP)?;
            (!output.succeeded()).then_some(HostEnding::Failed(output))
        };
        if let Some(HostEnding::Failed(output)) = failure
            && let Some(reason) = suite.within(env, &[], |env| Ok(suite.runner.missing_dependency(env, &output)))?
        {
            self.host.jobs[0].leave_out(reason);
        }
        env.sandbox.reset()?;
        env.sandbox.clear_temp_dir()
    }
}

impl TestRunner for HostTestRunner {
    fn name(&self) -> RunnerName {
        self.host.suite.runner.name()
    }

    fn check(&self, root: &Path, _project: &Project) -> Result<String, ProjectError> {
        let suite = &self.host.suite;
        match suite.check(root) {
            Err(_) if self.host.left_out.is_some() => Ok(format!("not the tests of `{}`", suite.project.path)),
            checked => checked,
        }
    }

    fn caveat(&self) -> Option<String> {
        let is_useless = self.host.left_out.is_some() && self.never_loads.load(Ordering::Relaxed);
        other_projects::caveat(&self.host.suite.project.path, self.host.left_out.as_ref())
            .or_else(|| is_useless.then(|| format!("the {}", libraries::never_loaded(&self.host))))
    }

    fn uncompiled_mutants(&self, env: &mut WorkerEnv, mutants: &[Mutant]) -> Result<Vec<Option<Omission>>> {
        self.check_installation(env, None)?;
        Ok(other_projects::no_more_code(mutants))
    }

    fn build_commands(&self, env: &WorkerEnv, _stage: Stage) -> Result<Vec<Command>> {
        let judges_nothing = self.host.left_out.is_none() && self.never_loads.load(Ordering::Relaxed);
        ensure!(!judges_nothing, libraries::never_loaded_error(&self.host));
        let jobs = self.host.jobs.iter().filter(|job| job.is_active());
        Ok(jobs.map(|job| job.build(env, &[], &job.target_folder(env))).collect())
    }

    fn test_command(&self, env: &mut WorkerEnv, stage: Stage) -> Result<Command> {
        if !self.has_tests() {
            return Ok(env.shell("exit 0", &[]));
        }
        HostSuite::take_receipt(env);
        let launch = self.launch(env, None);
        self.host.suite.command(env, stage, &launch, &[])
    }

    fn read_result(&self, env: &WorkerEnv, stage: Stage, output: &ProcessOutput) -> SuiteResult {
        if !self.has_tests() {
            return SuiteResult::NoTests;
        }
        let result = self.host.suite.runner.read_result(env, stage, output);
        match &result {
            _ if stage != Stage::Baseline => {}
            SuiteResult::Passed if !self.launch(env, None).libraries.is_empty() => {
                self.never_loads.store(!HostSuite::take_receipt(env), Ordering::Relaxed);
            }
            // Such a run may exit with an error, which would fail the project's other suites.
            SuiteResult::NoTests if !self.is_empty.swap(true, Ordering::Relaxed) && !output.succeeded() => {
                return SuiteResult::Passed;
            }
            SuiteResult::Failed(tests) => self.failing.lock().unwrap().clone_from(tests),
            _ => {}
        }
        result
    }

    /// Gives the advice for failing tests too, since their `args` belong in the table of their own project.
    fn missing_dependency(&self, _env: &WorkerEnv, _output: &ProcessOutput) -> Option<String> {
        let (Project { path, language, settings, .. }, failing) =
            (&*self.host.suite.project, self.failing.lock().unwrap());
        let advice = format!("These are the {language} tests of `{path}`, which load this project's code. Fix them");
        Some(match self.host.suite.runner.args_to_leave_out(&failing).filter(|_| !failing.is_empty()) {
            Some(more) => format!(
                "{advice}, or leave them out in polymut.toml:\n  [[project]]\n  path = {}\n  language = \"{language}\"\n  args = {}",
                toml::Value::from(path.as_str()),
                toml::Value::from(settings.args_with(more))
            ),
            None => format!("{advice}, and install what they need."),
        })
    }

    fn fallback_reason(&self) -> Option<FallbackReason> {
        None
    }

    fn start_baseline(&self, env: &mut WorkerEnv, code: &Arc<dyn InstrumentedCode>) -> Result<Box<dyn BaselineTracer>> {
        let code = downcast::<RustCode>(code)?;
        self.check_installation(env, Some(&code.memory))?;
        if !self.host.is_active() {
            return Ok(Box::new(EmptySuite { mutants: code.mutants.len() }));
        }
        let launch = self.launch(env, Some(&code.memory));
        ensure!(!launch.libraries.is_empty(), "cargo has built no shared library for its extension");
        Ok(Box::new(HostTracer::new(env, code, self.host.clone(), launch, self.never_loads.clone())?))
    }
}
