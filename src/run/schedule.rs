//! One pool of workers for all projects, and what they share.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock, mpsc};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::board::Board;
use super::worker::Worker;
use super::{ConfiguredProject, Languages};
use crate::adapter::WorkerEnv;
use crate::engine::{FastEngine, Reliability, Timeouts};
use crate::model::{Engine, Event, FallbackReason, Mutant, Source, Status};
use crate::sandbox::{Sandbox, SandboxFiles, SandboxRequest, Secrets, Snapshot};
use crate::system::Digester;

/// Languages walk syntax trees by recursion.
const STACK_BYTES: usize = 64 << 20;
/// To wake for each verdict, and to store it alone, would cost a good part of a quick trial.
const PAUSE_BETWEEN_BATCHES: Duration = Duration::from_millis(20);

pub struct Options {
    pub began: Instant,
    pub root: PathBuf,
    pub languages: Languages,
    pub snapshot: Snapshot,
    pub secrets: Arc<Secrets>,
    pub engine: Engine,
    /// Whether to find every test that kills a mutant.
    pub fills_matrix: bool,
    pub jobs: usize,
    pub timeouts: Timeouts,
    /// Bytes for each process of a trial.
    pub memory: u64,
    pub digester: Digester,
    /// Whether the file at this path from the root is polymut's own, so that no verdict rests on it.
    pub is_own_file: Box<dyn Fn(&str) -> bool + Sync>,
}

/// One project's share of a run.
pub(super) struct Job {
    pub found: ConfiguredProject,
    pub mutants: Arc<[Mutant]>,
    /// Those whose line coverage is wanted.
    pub files: Vec<Arc<Source>>,
    /// For each mutant, its status before this pass. Only an audit has others than `Pending`.
    pub earlier: Vec<Status>,
    pub reliability: Arc<Reliability>,
    /// Under a budget, each mutant's turn, from 0 to 1.
    pub ranks: Option<Vec<f64>>,
    pub changed_tests: BTreeSet<String>,
    /// The mutants that are judged only if one of those tests reaches them.
    pub waiting: Vec<usize>,
    pub fast: OnceLock<FastEngine>,
    /// For each mutant, why the fast engine left it to the plain one.
    pub fallbacks: Vec<OnceLock<FallbackReason>>,
    /// Whether its tests have failed on an overlay, so that it gets guarded copies.
    pub avoids_overlay: AtomicBool,
    /// The files of the sandbox that the fast engine was built in, which other workers read until the job ends.
    pub first_build: Mutex<Option<SandboxFiles>>,
}

impl Job {
    pub fn new(
        found: ConfiguredProject,
        mutants: Arc<[Mutant]>,
        earlier: Vec<Status>,
        reliability: Arc<Reliability>,
    ) -> Self {
        let fallbacks = vec![OnceLock::new(); mutants.len()];
        let (files, ranks, changed_tests, waiting, fast, avoids_overlay, first_build) = Default::default();
        Self {
            found,
            mutants,
            files,
            earlier,
            reliability,
            ranks,
            changed_tests,
            waiting,
            fast,
            fallbacks,
            avoids_overlay,
            first_build,
        }
    }

    pub fn open_env(&self, options: &Options, worker: usize) -> Result<WorkerEnv> {
        let (project, tools) = (self.found.project.clone(), &self.found.tools);
        let request = SandboxRequest {
            folder: project.path.strip_prefix('.').filter(|rest| rest.is_empty()).unwrap_or(&project.path).as_ref(),
            runs_unknown_commands: tools.runs_unknown_commands(),
            tool_home: tools.build_tool.as_ref().and_then(|tool| tool.tool_home(&project)),
        };
        let fallback = self.avoids_overlay.load(Ordering::Relaxed).then(|| options.snapshot.guarded_fallback());
        let mut env = WorkerEnv {
            root: options.root.clone(),
            sandbox: Sandbox::open(fallback.flatten().unwrap_or(&options.snapshot), &request)?,
            cache: options.snapshot.isolation().pool.cache(&self.found.key()),
            project,
            worker,
            memory: options.memory,
            environment: Vec::new(),
        };
        // An unknown command may install into an environment that lies outside the repository.
        if tools.runs_unknown_commands() {
            let names = options.languages.0.iter().flat_map(|language| language.environment_variables());
            let named = names.filter_map(|name| env.variable(name)).map(PathBuf::from);
            let used = tools.build_tool.iter().flat_map(|tool| tool.installed_environments(&env.root, &env.project));
            for environment in named.chain(used).collect::<Vec<_>>() {
                env.sandbox.add_environment(&environment)?;
            }
        }
        tools.build_tool.iter().try_for_each(|tool| tool.set_up(&mut env))?;
        env.relocate_variables();
        Ok(env)
    }
}

pub(super) struct Shared<'a> {
    pub options: &'a Options,
    pub engine: Engine,
    pub jobs: &'a [Job],
    pub board: Mutex<Board>,
    pub board_changed: Condvar,
}

/// Judges every mutant of every job. `take` hears of the events, each with its job's index, on the calling thread.
pub(super) fn schedule(
    options: &Options,
    engine: Engine,
    jobs: &[Job],
    mut take: impl FnMut(Vec<(usize, Event)>),
) -> Result<()> {
    let board = Mutex::new(Board::new(jobs.iter().map(|job| (job.found.project.settings.serial, job.ranks.clone()))));
    let shared = &Shared { options, engine, jobs, board, board_changed: Condvar::new() };
    let (sender, events) = mpsc::channel();
    std::thread::scope(|scope| {
        for number in 1..=options.jobs {
            let sender = sender.clone();
            std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, move || Worker::new(number, shared, sender).work())?;
        }
        drop(sender);
        while let Ok(first) = events.recv() {
            take(std::iter::once(first).chain(events.try_iter()).collect());
            std::thread::sleep(PAUSE_BETWEEN_BATCHES);
        }
        Ok(())
    })
}
