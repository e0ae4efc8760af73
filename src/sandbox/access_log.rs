//! What a sandbox's processes have read while they were observed.

#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux observes"))]

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// The stage in which a project is built, or run as a whole. An observation starts in it.
pub const BUILD_STAGE: usize = 0;

/// One use of something that a process did not make itself. No folder in a path is a symbolic link, since each link on
/// the way has a lookup of its own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// The process asked whether the path exists, or for its metadata.
    Lookup(PathBuf),
    /// The process tried to read the file, start the program or list the folder.
    Open(PathBuf),
    /// The process read this environment variable.
    Variable(String),
    /// The process may have read any environment variable.
    Environment,
}

/// When an access was made.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Accessor {
    /// The number that was last given to [`super::Sandbox::set_stage`].
    pub stage: usize,
    /// The key of the test that a guest had announced.
    pub test: Option<String>,
}

/// The result of an observation.
#[derive(Debug, Default)]
pub struct AccessLog {
    pub accesses: BTreeMap<Accessor, BTreeSet<Access>>,
    /// The files that the processes wrote from scratch, and the folders that they made. Later accesses are not logged.
    pub outputs: BTreeSet<PathBuf>,
    /// Why the log may lack accesses.
    pub gap: Option<String>,
}

impl AccessLog {
    /// Returns the log of processes that were not observed, for this reason.
    pub(super) fn missing(reason: impl Into<String>) -> Self {
        Self { gap: Some(reason.into()), ..Self::default() }
    }

    /// Replaces each path by the user's own, as `original_of` gives it: relative in the repository, and absolute
    /// outside it. Paths with no original are dropped, and so are the outputs outside the repository.
    pub(super) fn with_original_paths(mut self, original_of: impl Fn(&PathBuf) -> Option<PathBuf>) -> Self {
        let is_output = |path: &PathBuf| path.ancestors().any(|it| self.outputs.contains(it));
        let original = |path: PathBuf| original_of(&path).filter(|it| it.is_relative() || !is_output(&path));
        for accesses in self.accesses.values_mut() {
            let translate = |access| match access {
                Access::Lookup(path) => original(path).map(Access::Lookup),
                Access::Open(path) => original(path).map(Access::Open),
                other => Some(other),
            };
            *accesses = std::mem::take(accesses).into_iter().filter_map(translate).collect();
        }
        self
    }
}
