//! One pool of workers for all projects, and what they share.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock, mpsc};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::board::Board;
use super::worker::Worker;
use super::{Discovered, Sample};
use crate::engine::{FastEngine, Reliability, Timeouts};
use crate::language::Bench;
use crate::model::{Engine, Event, Mutant, Status};
use crate::system::{Snapshot, Yard};

/// Languages walk syntax trees by recursion.
const STACK_BYTES: usize = 64 << 20;

pub struct Options {
    pub began: Instant,
    pub root: PathBuf,
    pub yard: Yard,
    pub snapshot: Snapshot,
    pub engine: Engine,
    pub jobs: usize,
    pub timeouts: Timeouts,
    /// Bytes for each process of a trial.
    pub memory: u64,
    pub sample: Option<Sample>,
    pub seed: u64,
    /// How many mutants to judge again with the plain engine.
    pub verify: usize,
}

/// One project's share of a run.
pub(super) struct Job {
    pub found: Discovered,
    pub mutants: Arc<[Mutant]>,
    /// For each mutant, its status before this pass. Only an audit has others than `Pending`.
    pub earlier: Vec<Status>,
    pub reliability: Arc<Reliability>,
    pub fast: OnceLock<FastEngine>,
    /// For each mutant, why the fast engine left it to the plain one.
    pub fallbacks: Vec<OnceLock<String>>,
    opened: [AtomicUsize; 2],
}

impl Job {
    pub fn new(found: Discovered, mutants: Arc<[Mutant]>, earlier: Vec<Status>, reliability: Arc<Reliability>) -> Self {
        let fallbacks = vec![OnceLock::new(); mutants.len()];
        Self { found, mutants, earlier, reliability, fast: OnceLock::new(), fallbacks, opened: Default::default() }
    }

    /// Sandboxes are numbered as they are opened, not by worker, so that the next run finds its build in the first.
    pub fn open_bench(&self, options: &Options, engine: Engine, worker: usize) -> Result<Bench> {
        let project = self.found.project.clone();
        let number = self.opened[engine as usize].fetch_add(1, Ordering::Relaxed);
        let home = options.yard.home(&format!("{} {} {engine:?} {number}", project.language, project.path));
        let sandbox = options.snapshot.sandbox(&home)?;
        let mut bench = Bench {
            root: options.root.clone(),
            project,
            sandbox,
            worker,
            memory: options.memory,
            environment: Vec::new(),
            build_time: Duration::ZERO,
        };
        self.found.harness.furnish(&mut bench)?;
        Ok(bench)
    }
}

pub(super) struct Shared<'a> {
    pub options: &'a Options,
    pub engine: Engine,
    pub jobs: &'a [Job],
    pub board: Mutex<Board>,
    pub board_changed: Condvar,
}

/// Judges every mutant of every job. `take` hears of each event, with its job's index, on the calling thread.
pub(super) fn schedule(
    options: &Options,
    engine: Engine,
    jobs: &[Job],
    mut take: impl FnMut(usize, Event),
) -> Result<()> {
    let board = Mutex::new(Board::new(jobs.iter().map(|job| job.found.project.settings.serial)));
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
        events.into_iter().for_each(|(job, event)| take(job, event));
        Ok(())
    })
}
