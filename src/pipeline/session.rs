//! Sets up what `run` and `tests` need before any trial: the output folder, the debug log, write isolation, the
//! results database and the snapshot.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use anyhow::Result;
use tracing::debug;

use super::options::{RunOptions, SessionOptions};
use crate::cache::{RepositorySnapshot, ResultsDatabase, TrialSettings};
use crate::debug::log;
use crate::debug::log_file::{self, IfLocked};
use crate::discovery::{Languages, Repository, file_roles, repository_root};
use crate::model::Engine;
use crate::results::output::{is_run_output, own_file_test};
use crate::sandbox::{ChosenLevel, Level, SandboxPool, Secrets, Snapshot, WriteIsolation};
use crate::scheduler::WorkerSettings;
use crate::system::watchdog;

const NO_ISOLATION_WARNING: &str = "this system has no write isolation, so a mutant that writes to an absolute path \
    can change your files. `polymut doctor` says why.";

static SIGNAL: OnceLock<i32> = OnceLock::new();

/// Returns the signal that has stopped the run, if one has.
pub fn received_signal() -> Option<i32> {
    SIGNAL.get().copied()
}

/// Refuses a wrong `--out`, enters the level of write isolation, and opens the debug log.
/// It must be called before any thread is started.
pub(super) fn begin(options: &SessionOptions) -> Result<ChosenLevel> {
    options.out.check()?;
    let chosen = Level::choose(&repository_root()?)?;
    if chosen.level == Level::Copy && !chosen.is_forced {
        (options.warn)(NO_ISOLATION_WARNING);
    }
    chosen.level.enter()?;
    debug!(level = %chosen.level, workers = options.workers, "chose the write isolation");
    // A run that is under way keeps its log. This one is then refused later, unless that one ends first.
    log::open_file(&options.out.create()?, IfLocked::Skip)?;
    if log::is_verbose() {
        mask_log_without_snapshot(options.languages);
    }
    Ok(chosen)
}

/// Lets the debug log be written while there is no snapshot, by taking the secrets from the user's own tree.
pub fn mask_log_without_snapshot(languages: Languages) {
    let root = repository_root().unwrap_or_default();
    log::mask_with(Arc::new(Secrets::without_snapshot(&root, &languages, &log_file::is_own)));
}

/// Makes the run stop when its budget is used up, or when its input closes if it was asked to.
/// Dropping the result cancels the budget.
pub(super) fn set_stop_conditions(options: &RunOptions) -> impl Sized + use<> {
    if options.stops_with_stdin {
        watchdog::stop_at_end_of_input();
    }
    options.selection.budget.map(|budget| watchdog::stop_at(budget.deadline(options.session.started)))
}

/// The snapshot and settings with which a command runs its trials.
/// While it lives, a signal stops the trials, and no process or sandbox outlives polymut.
pub(super) struct RunSession {
    /// It comes first so that it is dropped first: the sandboxes are removed while the snapshot still locks their pool.
    _watch: watchdog::WatchdogHandle,
    pub started: Instant,
    pub snapshot: RepositorySnapshot,
    pub secrets: Arc<Secrets>,
    pub settings: TrialSettings,
    /// Whether to find every test that kills a mutant, not only the first.
    pub finds_all_killers: bool,
    workers: usize,
}

impl RunSession {
    /// Locks the repository's sandboxes and the results database, and takes the snapshot.
    pub fn open(
        options: &SessionOptions,
        repository: &Repository,
        level: ChosenLevel,
    ) -> Result<(Self, ResultsDatabase)> {
        let Repository { root, languages, config, projects, .. } = repository;
        let pool = SandboxPool::claim(root, options.shard)?;
        pool.reclaim_stale();
        let watch = watchdog::watch(pool.run_folder(), |signal| {
            debug!(signal, "stopping on a signal");
            let _ = SIGNAL.set(signal);
        })?;
        let isolation = WriteIsolation::new(level, root, pool, Box::new(*languages))?;
        let out = options.out.create()?;
        let database = ResultsDatabase::open(&out, options.warn)?;
        // With the database locked, any other run that still has the log is about to end.
        log::open_file(&out, IfLocked::Wait)?;

        let files = Snapshot::take(isolation, file_roles(projects), &|path: &Path| is_run_output(path, &out))?;
        let snapshot = RepositorySnapshot::new(root, *languages, files, own_file_test(root, &options.named_files))?;
        let secrets = snapshot.secrets.clone();
        debug!("took the snapshot");
        log::mask_with(secrets.clone());
        let session = Self {
            snapshot,
            _watch: watch,
            started: options.started,
            secrets,
            settings: TrialSettings { engine: options.engine, timeouts: config.timeouts, memory: config.memory },
            finds_all_killers: false,
            workers: options.workers,
        };
        Ok((session, database))
    }

    /// Returns the scheduler's settings for a pass that tries this engine first.
    pub fn worker_settings(&self, engine: Engine) -> WorkerSettings<'_> {
        let variables = self.snapshot.languages.iter().flat_map(|language| language.environment_variables());
        WorkerSettings {
            root: &self.snapshot.root,
            snapshot: &self.snapshot.files,
            secrets: self.secrets.clone(),
            environment_variables: variables.copied().collect(),
            engine,
            timeouts: self.settings.timeouts,
            memory: self.settings.memory,
            workers: self.workers,
            finds_all_killers: self.finds_all_killers,
        }
    }
}

impl Drop for RunSession {
    /// Masking reads the snapshot, so the log is written while that still exists.
    fn drop(&mut self) {
        debug!("removing the sandboxes");
        log::flush();
    }
}
