//! The test runner for mocha. `guest/preload.cjs` reports the results of a whole run, and `guest/worker.mjs` runs trials.

use std::path::Path;

use anyhow::Result;

use crate::adapter::{WorkerEnv, embedded};
use crate::model::{Project, ProjectError, RunnerName};
use crate::system::Command;
use crate::typescript::project::installed::find_package;
use crate::typescript::runners::arguments;
use crate::typescript::runners::direct::{DirectRunner, DirectTool, WholeSuiteRun};
use crate::typescript::runners::fast::driver::{DriverFiles, NodeDriver};
use crate::typescript::runners::fast::own_worker::OwnWorkerDriver;
use crate::typescript::runners::node::NodeSuite;
use crate::typescript::runners::results::NodeTestResults;
use crate::typescript::runners::test_names::NamedTests;
use crate::typescript::shared_guest;

const GUEST_FILES: &[(&str, &str)] = embedded!["guest": "modules.mjs", "preload.cjs", "tests.cjs", "worker.mjs"];
/// The script's flags that watch, or that polymut sets itself.
const DROPPED_FLAGS: &[&str] = &["--bail", "--watch", "-b", "-w"];

/// Runs one package's mocha suite.
pub type MochaRunner = DirectRunner<Mocha>;

/// The [`DirectTool`] for mocha.
#[derive(Clone)]
pub struct Mocha {
    suite: NodeSuite,
}

impl Mocha {
    fn package(&self) -> &str {
        self.suite.invocation.wrapper.as_deref().unwrap_or("mocha")
    }

    /// Returns a command in which the guest plays this role: `reporter` or `worker`.
    fn mocha(&self, env: &WorkerEnv, role: &str) -> Result<Command> {
        let mut command = self.suite.program(env, self.package())?;
        shared_guest::preload(
            env,
            &mut command,
            &shared_guest::install(env, "mocha", GUEST_FILES)?.runner.join("preload.cjs"),
        );
        command.env("POLYMUT_MOCHA", role).args(arguments::expanded(env, &self.suite)?);
        Ok(command)
    }
}

impl DirectTool for Mocha {
    const NAME: RunnerName = RunnerName("mocha");

    fn new(suite: NodeSuite) -> Self {
        Self { suite: suite.without_flags(DROPPED_FLAGS) }
    }

    fn suite(&self) -> &NodeSuite {
        &self.suite
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        self.suite.check(root, project, self.package())
    }

    fn command(&self, env: &WorkerEnv, run: WholeSuiteRun) -> Result<Command> {
        let mut command = self.mocha(env, "reporter")?;
        command.args(run.stops_at_failure.then_some("--bail"));
        Ok(command)
    }

    fn start_driver(&self, env: &WorkerEnv, files: &DriverFiles) -> Result<Box<dyn NodeDriver>> {
        let installed = find_package(env.sandbox.tree(), &self.suite.folder, "mocha");
        if let Some(version) = installed.as_ref().map(|mocha| mocha.version()).ok().filter(|it| is_too_old(it)) {
            return Ok(Box::new(OwnWorkerDriver::unsupported(format!(
                "the fast engine needs mocha 9 or later, and this is {version}"
            ))));
        }
        let mut command = self.mocha(env, "worker")?;
        files.instrument(env, &mut command)?;
        NodeTestResults::request(env, &mut command)?;
        Ok(Box::new(OwnWorkerDriver::start(env, Self::NAME, command)?))
    }

    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>> {
        let tests = NamedTests::new(tests);
        let files = tests.files.iter().map(|file| format!("--ignore=**/{}", file.trim_start_matches("../")));
        Some(files.chain(tests.title_pattern().map(|titles| format!("--grep=^(?!{titles}$)"))).collect())
    }
}

fn is_too_old(version: &str) -> bool {
    version.split('.').next().and_then(|major| major.parse::<u32>().ok()).is_some_and(|major| major < 9)
}
