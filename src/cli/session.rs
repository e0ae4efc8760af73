//! What `run` and `tests` set up before any trial: the sandboxes, the store, and the copy of the tree.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use anyhow::Result;

use super::out::{OutArguments, PAGE_FILE, REPORT_FILE};
use super::own_files;
use super::repository::Repository;
use crate::model::Engine;
use crate::run::{self, Languages, Options};
use crate::sandbox::{ChosenLevel, Conventions, Folder, Level, SandboxPool, Secrets, Snapshot, WriteIsolation};
use crate::store::{self, Store};
use crate::system::{Digester, watchdog};

const MOST_JOBS: u64 = 1024;

static SIGNAL: OnceLock<i32> = OnceLock::new();

#[derive(clap::Args)]
pub struct SessionArguments {
    /// How many workers run at once [default: the number of processors]
    #[arg(long, short, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=MOST_JOBS))]
    jobs: Option<usize>,
    #[command(flatten)]
    pub out: OutArguments,
}

/// What differs between commands.
pub struct Purpose<'a> {
    pub began: Instant,
    pub engine: Engine,
    pub shard: Option<usize>,
    /// The files that the command line reads or writes.
    pub named_files: Vec<&'a Path>,
}

impl SessionArguments {
    /// Refuses a wrong `--out`, and enters the level of write isolation. It must come before any thread is started.
    pub fn begin(&self, root: &Path) -> Result<ChosenLevel> {
        self.out.check()?;
        let chosen = Level::choose(root)?;
        if chosen.level == Level::Copy && !chosen.is_forced {
            let warning = "this system has no write isolation, so a mutant that writes to an absolute path can change \
                your files. `polymut doctor` says why.";
            errln!("{}", super::warning(warning));
        }
        chosen.level.enter().map(|()| chosen)
    }

    /// While the returned watch lives, a signal stops the trials, and no process or sandbox outlives polymut.
    pub fn open(
        &self,
        repository: &Repository,
        languages: Languages,
        level: ChosenLevel,
        purpose: Purpose,
    ) -> Result<(Options, Store, watchdog::Watch)> {
        let root = &repository.root;
        let pool = SandboxPool::claim(root, purpose.shard)?;
        pool.reclaim_stale();
        let watch = watchdog::watch(pool.run_folder(), |signal| _ = SIGNAL.set(signal))?;
        let digests = pool.cache("digests");
        let isolation = WriteIsolation::new(level, root, pool, Box::new(languages))?;
        let out: PathBuf = self.out.create()?;
        let store = Store::open(&out, |warning| errln!("{}", super::warning(warning)))?;
        let is_output = |path: &Path| path.parent() == Some(&out) && is_written_by_a_run(path);
        let snapshot = Snapshot::take(isolation, run::roles(&repository.projects), &is_output)?;
        let is_scratch = move |folder: &Path| languages.folder(folder) == Some(Folder::Scratch);
        let is_installer_metadata =
            move |file: &Path| languages.0.iter().any(|language| language.is_installer_metadata(file));
        let options = Options {
            began: purpose.began,
            root: root.clone(),
            languages,
            secrets: Arc::new(Secrets::new(&snapshot)),
            snapshot,
            digester: Digester::new(root, is_scratch, is_installer_metadata, digests)?,
            is_own_file: Box::new(own_files::test(root, purpose.named_files)),
            engine: purpose.engine,
            fills_matrix: false,
            jobs: self.jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get)),
            timeouts: repository.config.timeouts,
            memory: repository.config.memory,
        };
        Ok((options, store, watch))
    }
}

fn is_written_by_a_run(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    [REPORT_FILE, PAGE_FILE].contains(&&*name) || name.starts_with(store::FILE_NAME)
}

pub fn signal() -> Option<i32> {
    SIGNAL.get().copied()
}
