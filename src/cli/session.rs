//! What `run` and `tests` set up before any trial: the sandboxes, the store, and the copy of the tree.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Instant;

use anyhow::Result;

use super::out::OutArguments;
use super::own_files;
use super::repository::Repository;
use crate::model::Engine;
use crate::run::{Languages, Options};
use crate::store::Store;
use crate::system::{Digester, Folder, FolderRule, Snapshot, Yard, warden};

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
    pub fn open(&self, repository: &Repository, languages: Languages, purpose: Purpose) -> Result<(Options, Store)> {
        let root = &repository.root;
        let yard = Yard::claim(root, purpose.shard)?;
        yard.reclaim_stale();
        let out: PathBuf = self.out.create()?;
        let store = Store::open(&out, |warning| errln!("{}", super::warning(warning)))?;
        let rule = move |path: &Path| if path == out { Some(Folder::Scratch) } else { languages.folder(path) };
        let rule: FolderRule = Box::leak(Box::new(rule));
        let is_bookkeeping = move |file: &Path| languages.0.iter().any(|language| language.is_bookkeeping(file));
        let options = Options {
            began: purpose.began,
            root: root.clone(),
            languages,
            snapshot: Snapshot::take(root, &yard.home("snapshot"), rule)?,
            digester: Digester::new(root, rule, is_bookkeeping, yard.home("digests"))?,
            is_own_file: Box::new(own_files::test(root, purpose.named_files)),
            yard,
            engine: purpose.engine,
            fills_matrix: false,
            jobs: self.jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get)),
            timeouts: repository.config.timeouts,
            memory: repository.config.memory,
        };
        Ok((options, store))
    }
}

/// While what it gives lives, a signal stops the trials, and no process outlives polymut.
pub fn watch() -> Result<warden::Watch> {
    Ok(warden::watch(|signal| _ = SIGNAL.set(signal))?)
}

pub fn signal() -> Option<i32> {
    SIGNAL.get().copied()
}
