//! Decides which writes outside a guarded sandbox may happen.
//!
//! Code with no mutant may write where the user's own test command would, except into installed packages.
//! A mutant may write only where that code has, or make new files, which are removed after its trial.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::shared_state::UsualWrites;
use crate::sandbox::backend::{Interference, SandboxRequest};
use crate::sandbox::conventions::ToolFolder;
use crate::sandbox::isolation::WriteIsolation;

/// The writes that one sandbox may make outside itself, and those that it has made.
pub struct OutsideWrites {
    caches: BTreeSet<PathBuf>,
    /// The extension of the files in those caches that no mutant may write.
    package_extension: Option<&'static str>,
    opened_at: SystemTime,
    pub has_mutants: bool,
    /// The entries that mutants have made.
    made_by_mutants: BTreeSet<PathBuf>,
    /// The originals whose writes have been redirected during this trial.
    redirected: BTreeSet<PathBuf>,
    /// The most serious interference since this was last taken.
    pub interference: Option<Interference>,
}

impl OutsideWrites {
    /// Starts with the rights of code that has no mutant.
    pub fn new(isolation: &WriteIsolation, request: &SandboxRequest) -> Self {
        Self {
            caches: isolation.caches_for(request),
            package_extension: request.tool_home.as_ref().and_then(|tool| tool.package_extension),
            opened_at: SystemTime::now(),
            has_mutants: false,
            made_by_mutants: BTreeSet::new(),
            redirected: BTreeSet::new(),
            interference: None,
        }
    }

    /// Returns whether a process may create, change or remove the entry at this resolved path.
    pub fn allows(&self, path: &Path, isolation: &WriteIsolation) -> bool {
        if path.starts_with(&isolation.root) || path.starts_with(isolation.pool.folder()) {
            return false;
        }
        if isolation.writable.iter().any(|folder| path.starts_with(folder)) {
            return true;
        }
        let is_package = self.package_extension.is_some_and(|extension| path.extension() == Some(extension.as_ref()));
        if self.has_mutants && is_package && self.is_in_cache(path) {
            return false;
        }
        let usual = isolation.platform.usual_writes.lock().unwrap();
        if self.is_made_by_run(path, &usual) {
            return true;
        }
        let is_installed =
            |folder| matches!(isolation.conventions.folder(folder), Some(ToolFolder::Installed | ToolFolder::Packages));
        if !self.is_in_cache(path) && path.ancestors().any(is_installed) {
            return false;
        }
        !self.has_mutants
            || usual.changed.contains(path)
            || path.symlink_metadata().ok().is_none_or(|it| self.is_own_socket(&it))
    }

    /// Records an allowed write. `is_new` says that the entry is the run's own, and holds nothing of the user's.
    pub fn record(&mut self, path: &Path, is_new: bool, isolation: &WriteIsolation) {
        let mut usual = isolation.platform.usual_writes.lock().unwrap();
        let is_known = usual.changed.contains(path) || usual.created.contains(path);
        if is_known || isolation.writable.iter().any(|folder| path.starts_with(folder)) {
            return;
        }
        if is_new && self.has_mutants && !self.is_in_cache(path) {
            self.made_by_mutants.insert(path.to_owned());
        } else if is_new {
            usual.created.insert(path.to_owned());
        } else if !self.is_made_by_run(path, &usual) {
            usual.changed.insert(path.to_owned());
        }
    }

    /// Records that a write to `original` went to its counterpart. `is_first` says that a placeholder was replaced
    /// for it, so that the process may have resolved that and will not do so again.
    pub fn record_redirect(&mut self, original: &Path, is_first: bool, isolation: &WriteIsolation) {
        self.redirected.insert(original.to_owned());
        if is_first && !self.has_mutants {
            isolation.platform.usual_writes.lock().unwrap().redirected.insert(original.to_owned());
        }
        if is_first {
            self.interference.get_or_insert_with(|| Interference::Redirected(original.to_owned()));
        }
    }

    /// Returns whether a write beside or above this path has been redirected. A database's journal must follow the
    /// database.
    pub fn is_beside_redirected(&self, path: &Path) -> bool {
        self.redirected.iter().any(|other| other.parent() == path.parent() || path.starts_with(other))
    }

    /// Returns whether processes use the real entry at this path, even where the sandbox has a counterpart of it.
    pub fn is_shared(&self, path: &Path, isolation: &WriteIsolation) -> bool {
        let usual = isolation.platform.usual_writes.lock().unwrap();
        self.is_in_cache(path)
            || isolation.writable.iter().any(|folder| path.starts_with(folder))
            || self.is_made_by_run(path, &usual)
    }

    /// Returns whether a mutant has created the entry at this path during the current trial.
    pub fn is_made_by_mutant(&self, path: &Path) -> bool {
        self.made_by_mutants.contains(path)
    }

    /// Records a write that the user's own test command could have made, and that was denied.
    pub fn record_denial(&mut self, path: &Path, isolation: &WriteIsolation) {
        let mut usual = isolation.platform.usual_writes.lock().unwrap();
        // Tools do without a cache that they cannot write.
        let is_cache = path.ancestors().any(|folder| isolation.conventions.folder(folder) == Some(ToolFolder::Scratch));
        if !self.has_mutants {
            usual.denied.insert(path.to_owned());
        } else if usual.denied.contains(path) {
            return;
        }
        if !is_cache && !matches!(self.interference, Some(Interference::Denied(_))) {
            self.interference = Some(Interference::Denied(path.to_owned()));
        }
    }

    /// Removes what mutants have made. A folder goes only if it is empty by then, since another program may use it.
    pub fn end_trial(&mut self) {
        self.redirected.clear();
        // A link may have taken a folder's place since, and lead to the user's files.
        let is_in_place =
            |path: &&PathBuf| path.parent().is_some_and(|it| it.canonicalize().is_ok_and(|real| real == it));
        for path in std::mem::take(&mut self.made_by_mutants).iter().rev().filter(is_in_place) {
            let _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
        }
    }

    fn is_made_by_run(&self, path: &Path, usual: &UsualWrites) -> bool {
        path.ancestors().any(|above| usual.created.contains(above) || self.made_by_mutants.contains(above))
    }

    fn is_in_cache(&self, path: &Path) -> bool {
        self.caches.iter().any(|cache| path.starts_with(cache))
    }

    /// The supervisor does not see a socket being made, so it goes by its age.
    fn is_own_socket(&self, entry: &fs::Metadata) -> bool {
        let made_at = UNIX_EPOCH + Duration::from_secs(entry.ctime().cast_unsigned() + 1);
        entry.file_type().is_socket() && made_at >= self.opened_at
    }
}
