//! Lists the files of `node --test`, and runs each in a new process with `guest/worker.cjs`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use super::guest_files;
use crate::adapter::WorkerEnv;
use crate::system::{self, ChannelError, Command, ExitReason, Limits};
use crate::typescript::instrument::EffectId;
use crate::typescript::runners::fast::driver::{DriverFiles, NodeDriver, unanswered};
use crate::typescript::runners::fast::protocol::{NodeListing, NodeRequest, NodeResponse, NodeTestFile};
use crate::typescript::runners::node::NodeSuite;
use crate::typescript::shared_guest;

/// How Node's runner starts the process of one test file. It is a line of the log of `guest/list.cjs`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TestFileStart {
    /// The path is relative to the root, unless it lies outside.
    path: String,
    node_flags: Vec<String>,
    /// The value of `NODE_TEST_CONTEXT`.
    context: String,
}

/// Asks a command of `node --test` which files it would run, and how.
pub(super) fn list_files(env: &WorkerEnv, mut command: Command) -> Result<Vec<TestFileStart>> {
    let log = tempfile::NamedTempFile::new_in(env.sandbox.scratch())?;
    shared_guest::preload(env, &mut command, &guest_files::installed(env, "list.cjs")?);
    command.env("POLYMUT_LISTING", log.path());
    let output = system::run(command, Limits::SETUP)?;
    ensure!(output.succeeded(), "node --test did not list its files\n{}", output.last_lines(30));
    let parse = |line| -> Result<TestFileStart> {
        let start: TestFileStart = serde_json::from_str(line)?;
        Ok(TestFileStart { path: env.relative(start.path.as_ref()).unwrap_or(start.path), ..start })
    };
    fs::read_to_string(log.path())?.lines().map(parse).collect()
}

/// Starts a process for each run of a file. It has none in between.
pub(super) struct NodeTestDriver {
    suite: NodeSuite,
    starts: Arc<[TestFileStart]>,
    listing: NodeListing,
    files: DriverFiles,
    worker: PathBuf,
}

impl NodeTestDriver {
    pub fn new(env: &WorkerEnv, suite: &NodeSuite, starts: Arc<[TestFileStart]>, files: &DriverFiles) -> Result<Self> {
        let file = |start: &TestFileStart| NodeTestFile {
            path: env.path(&start.path).display().to_string(),
            ..NodeTestFile::default()
        };
        let start_folder = suite.node(env).get_current_dir().map(ToOwned::to_owned).unwrap_or_default();
        let flags = starts.iter().take(1).flat_map(|start| &start.node_flags);
        let values = flags.map(|flag| flag.split_once('=').map_or(flag.as_str(), |(_, value)| value));
        let listing = NodeListing {
            files: starts.iter().map(file).collect(),
            // These are the files of `--import` and `--require`.
            support_files: values
                .filter(|value| value.starts_with('.'))
                .map(|value| start_folder.join(value))
                .collect(),
            ..NodeListing::default()
        };
        let worker = guest_files::installed(env, "worker.cjs")?;
        Ok(Self { suite: suite.clone(), starts, listing, files: files.clone(), worker })
    }

    fn run_process(
        &self,
        env: &WorkerEnv,
        file: &NodeTestFile,
        request: NodeRequest,
        limit: Duration,
    ) -> Result<Result<NodeResponse, ChannelError>> {
        let Some(start) = self.starts.iter().find(|start| start.path == file.path) else {
            bail!("node --test has not listed {}", file.path)
        };
        let mut command = self.suite.node(env);
        self.files.instrument(env, &mut command)?;
        let exchange = self.files.temp_dir.join("exchange.json");
        let question = request.for_file(env, file).to_string();
        fs::write(&exchange, &question)?;
        command.envs(system::TEMP_DIR_VARIABLES.iter().map(|name| (name, env.sandbox.temp_dir())));
        command.env("POLYMUT_EXCHANGE", &exchange).env("NODE_TEST_CONTEXT", &start.context);
        if !request.trace {
            command.env("POLYMUT_MUTANTS", serde_json::to_string(request.mutants)?);
        }
        command.arg("--require").arg(&self.worker).args(&start.node_flags).arg(env.path(&file.path));

        let output = system::run(command, env.limits(limit))?;
        ensure!(!output.ran_out_of_space(), "the disk is full");
        let answer = fs::read_to_string(exchange)?;
        Ok(match output.exit_reason {
            ExitReason::TimedOut { .. } => Err(ChannelError::TimedOut),
            _ if answer == question => bail!("the process did not start\n{}", output.last_lines(30)),
            exit if answer.is_empty() => Err(unanswered(exit)),
            _ => Ok(serde_json::from_str(&answer)?),
        })
    }
}

impl NodeDriver for NodeTestDriver {
    fn listing(&self) -> &NodeListing {
        &self.listing
    }

    fn select_worker(
        &mut self,
        _: &WorkerEnv,
        _: &NodeTestFile,
        _: bool,
        _: Option<&BTreeSet<EffectId>>,
    ) -> Result<bool> {
        Ok(true)
    }

    fn run(
        &mut self,
        env: &WorkerEnv,
        file: &NodeTestFile,
        request: NodeRequest,
        limit: Duration,
    ) -> Result<NodeResponse, ChannelError> {
        self.run_process(env, file, request, limit)
            .unwrap_or_else(|error| Err(ChannelError::Garbled(format!("{error:#}"))))
    }
}
