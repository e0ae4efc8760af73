//! What the command line asks of a run.

use std::path::PathBuf;
use std::time::Instant;

use crate::discovery::{Languages, ScopeOptions, Warn};
use crate::model::Engine;
use crate::results::GateOptions;
use crate::results::output::OutFolder;
use crate::select::{Budget, SampleSize, Shard};

/// The options of `polymut run`.
pub struct RunOptions {
    pub session: SessionOptions,
    pub scope: ScopeOptions,
    pub selection: SelectionOptions,
    pub gates: GateOptions,
    /// The git reference of `--since`.
    pub since: Option<String>,
    /// Set by `--survivors`: the ids, or their prefixes, of those to judge again. An empty list stands for all.
    pub survivors: Option<Vec<String>>,
    /// Whether the exclusions that the change adds are put into force.
    pub accepts_exclusions: bool,
    /// How many mutants the plain engine judges again, to check the fast one.
    pub verify: usize,
    /// Other tools' coverage files.
    pub coverage_files: Vec<PathBuf>,
    /// Whether stored verdicts may be reused.
    pub uses_cache: bool,
    /// Whether the run stops when its standard input closes.
    pub stops_with_stdin: bool,
}

impl RunOptions {
    /// Returns whether the main pass takes verdicts from the cache. `--survivors` always runs its mutants again.
    pub(super) fn reuses_verdicts(&self) -> bool {
        self.uses_cache && self.survivors.is_none()
    }
}

/// The options that every command which runs trials needs.
pub struct SessionOptions {
    /// When the command began. A budget and the reported times count from here.
    pub started: Instant,
    pub languages: Languages,
    pub warn: Warn,
    pub out: OutFolder,
    pub workers: usize,
    pub engine: Engine,
    /// The shard's number. Each shard has its own sandboxes.
    pub shard: Option<usize>,
    /// The files that the command line reads or writes. They stay out of the cache keys.
    pub named_files: Vec<PathBuf>,
}

/// Which of the mutants in scope are judged.
pub struct SelectionOptions {
    pub sample: Option<SampleSize>,
    pub shard: Option<Shard>,
    pub budget: Option<Budget>,
    /// The seed of every random choice.
    pub seed: u64,
}
