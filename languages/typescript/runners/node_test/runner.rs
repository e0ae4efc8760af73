//! The test runner for `node --test`. `guest/reporter.mjs` reports the results of a whole run.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::driver::{self, NodeTestDriver, TestFileStart};
use super::guest_files;
use crate::adapter::{WorkerEnv, version_of};
use crate::model::{Project, ProjectError, RunnerName};
use crate::system::{self, Command};
use crate::typescript::runners::arguments;
use crate::typescript::runners::direct::{DirectRunner, DirectTool, WholeSuiteRun};
use crate::typescript::runners::fast::driver::{DriverFiles, NodeDriver};
use crate::typescript::runners::fast::own_worker::OwnWorkerDriver;
use crate::typescript::runners::node::{self, NodeSuite};
use crate::typescript::runners::test_names::NamedTests;

/// The script's flags that watch, update snapshots or measure coverage.
const DROPPED_FLAGS: &[&str] = &["--experimental-test-coverage", "--test-update-snapshots", "--watch"];
/// The beginnings of the script's options that report, or that belong to those flags.
const DROPPED_OPTIONS: &[&str] = &["--test-coverage-", "--test-reporter", "--watch-path"];
/// The first version of Node that can skip tests by name.
const SKIP_PATTERN_VERSION: u32 = 22;

/// Runs one package's `node --test` suite.
pub type NodeTestRunner = DirectRunner<NodeTestTool>;

/// The [`DirectTool`] for the test runner that is built into Node.
#[derive(Clone)]
pub struct NodeTestTool {
    suite: NodeSuite,
    /// Node's major version, once it has been checked.
    major_version: Arc<OnceLock<u32>>,
    /// The test files. Listing them starts a process for each, so all sandboxes share the result.
    starts: Arc<OnceLock<Arc<[TestFileStart]>>>,
}

impl NodeTestTool {
    /// Returns the command of the script, with these `options` before its arguments.
    fn node_test(&self, env: &WorkerEnv, options: &[String]) -> Result<Command> {
        let mut arguments = arguments::expanded(env, &self.suite)?;
        // Node takes all that follows a file for a file, so the options from `polymut.toml` go first.
        let configured = self.suite.arguments(env).len() - self.suite.invocation.arguments.len();
        if arguments.iter().rev().take(configured).any(|word| word.starts_with('-')) {
            arguments.rotate_right(configured);
        }
        let mut command = self.suite.node(env);
        command.arg("--test").args(options).args(arguments);
        Ok(command)
    }

    /// Returns why a file cannot run apart from Node's runner, if it cannot.
    fn why_unsupported(&self, env: &WorkerEnv) -> Option<&'static str> {
        let line = [self.suite.invocation.node_flags.clone(), self.suite.arguments(env)].concat().join("=");
        let reasons = [
            ("test-isolation=none", "its test files share one process"),
            ("--test-global-setup", "it has a global set-up of node --test"),
        ];
        reasons.into_iter().find(|(option, _)| line.contains(option)).map(|(_, reason)| reason)
    }
}

impl DirectTool for NodeTestTool {
    const NAME: RunnerName = RunnerName("node --test");

    fn new(mut suite: NodeSuite) -> Self {
        for words in [&mut suite.invocation.arguments, &mut suite.invocation.node_flags] {
            words.retain(|word| !DROPPED_FLAGS.contains(&word.as_str()));
            arguments::remove_options(words, |option| DROPPED_OPTIONS.iter().any(|start| option.starts_with(start)));
        }
        Self { suite, major_version: Arc::default(), starts: Arc::default() }
    }

    fn suite(&self) -> &NodeSuite {
        &self.suite
    }

    fn check(&self, root: &Path, project: &Project) -> Result<String, ProjectError> {
        node::check_node(project)?;
        let printed = version_of("node", "--version", root, project);
        let version = printed.trim().trim_start_matches('v');
        self.major_version.get_or_init(|| version.split('.').next().and_then(|it| it.parse().ok()).unwrap_or_default());
        Ok(format!("{} {version}", Self::NAME))
    }

    fn command(&self, env: &WorkerEnv, _run: WholeSuiteRun) -> Result<Command> {
        let reporter = system::with_slashes(&guest_files::installed(env, "reporter.mjs")?);
        let url = format!(
            "file:///{}",
            reporter.trim_start_matches('/').replace('%', "%25").replace('#', "%23").replace('?', "%3F")
        );
        // The first reporter prints the failures for the user.
        let options = ["spec", &url]
            .map(|name| [format!("--test-reporter={name}"), "--test-reporter-destination=stdout".to_owned()]);
        self.node_test(env, options.as_flattened())
    }

    fn start_driver(&self, env: &WorkerEnv, files: &DriverFiles) -> Result<Box<dyn NodeDriver>> {
        if let Some(reason) = self.why_unsupported(env) {
            return Ok(Box::new(OwnWorkerDriver::unsupported(reason.to_owned())));
        }
        let starts = match self.starts.get() {
            Some(starts) => starts,
            None => {
                let mut command = self.node_test(env, &[])?;
                // A file of `--require` is loaded by the runner's own process too, and may use instrumented code.
                DriverFiles { probe_log: None, ..files.clone() }.instrument(env, &mut command)?;
                let starts = driver::list_files(env, command)?;
                self.starts.get_or_init(|| starts.into())
            }
        };
        Ok(Box::new(NodeTestDriver::new(env, &self.suite, starts.clone(), files)?))
    }

    fn args_to_leave_out(&self, tests: &[String]) -> Option<Vec<String>> {
        let tests = NamedTests::new(tests);
        let titles = tests.title_pattern().filter(|_| tests.files.is_empty())?;
        if self.major_version.get().is_some_and(|&major| major >= SKIP_PATTERN_VERSION) {
            return Some(vec![format!("--test-skip-pattern=^{titles}$")]);
        }
        // An older Node runs a test if its own name matches or that of any suite around it, up to the root.
        tests
            .titles
            .iter()
            .all(|titles| titles.len() == 1)
            .then(|| vec![format!("--test-name-pattern=^(?!({titles}|<root>|)$)")])
    }
}
