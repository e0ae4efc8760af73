//! The backend of the guarded and the copy level: a copy of the snapshot.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;

use super::backend::{Interference, SandboxBackend, SandboxRequest, tree_name};
use super::copier;
use super::isolation::WriteIsolation;
use super::level::Level;
use super::mirror::{Mirror, MirrorEntry};
use super::paths::relocate;
use super::platform::AccessObserver;
use super::platform_backends::Guard;
use super::snapshot::Snapshot;
use crate::system::{self, Command};

/// An installer's scripts and metadata files are smaller than this.
const MAX_RELOCATED_FILE_BYTES: u64 = 1 << 20;
/// Holds the environments and checkouts from outside the repository.
const ADDED_FOLDER: &str = "added";
/// These name the folders in which programs keep their files, usually in the home folder.
const HOME_VARIABLES: &[&str] = &["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];

/// A sandbox that is a copy of the snapshot, with or without a guard.
pub(super) struct CopyBackend {
    isolation: Arc<WriteIsolation>,
    home: PathBuf,
    tree: PathBuf,
    /// Holds the counterparts of folders outside the repository.
    outside: PathBuf,
    mirror: Arc<Mutex<Mirror>>,
    /// The variables that point processes at the private home folder, and the build tool at its real one.
    variables: Vec<(OsString, OsString)>,
    guard: Option<Guard>,
}

impl CopyBackend {
    /// Makes the copy in `home`.
    pub fn open(snapshot: &Snapshot, request: &SandboxRequest, home: &Path) -> Result<Self> {
        let isolation = snapshot.isolation.clone();
        let is_guarded = snapshot.level == Level::Guarded;
        let (tree, outside) = (home.join("copy").join(tree_name(&isolation.root)), home.join("outside"));
        fs::create_dir_all(home.join("copy"))?;
        let mut mirror = Mirror::new(is_guarded, isolation.pool.folder().with_file_name(""), home.join("staging"));
        mirror.set_counterpart(&isolation.root, &tree);
        mirror.set_counterpart(&snapshot.copies, &tree);
        mirror.add(&outside, MirrorEntry::Folder)?;
        mirror.add(&outside.join(ADDED_FOLDER), MirrorEntry::Folder)?;
        copier::copy_snapshot(snapshot, request, &mut mirror, &tree)?;
        let has_private_home = snapshot.level.copies_on_write();
        // Package managers take a placeholder in their cache for a damaged entry, so links lead to the real ones.
        for shared in isolation.caches_for(request).iter().chain(&isolation.writable).filter(|_| has_private_home) {
            mirror.set_counterpart(shared, shared);
        }
        let mut variables = if has_private_home { private_home(&mut mirror, &outside)? } else { Vec::new() };
        let tool_home = request.tool_home.iter().filter(|_| has_private_home);
        variables.extend(tool_home.map(|tool| (tool.variable.into(), tool.folder.clone().into())));

        let mirror = Arc::new(Mutex::new(mirror));
        let guard = is_guarded.then(|| Guard::start(snapshot, request, home, &mirror)).transpose()?;
        Ok(Self { isolation, home: home.to_owned(), tree, outside, mirror, variables, guard })
    }

    fn mirror(&self) -> MutexGuard<'_, Mirror> {
        self.mirror.lock().unwrap()
    }

    /// Returns the counterpart of a folder, which is added to the sandbox if it has none yet.
    fn add_outside(&self, folder: &Path) -> io::Result<PathBuf> {
        if let Some(known) = self.counterpart(folder) {
            return Ok(known);
        }
        let (mut mirror, original) = (self.mirror(), dunce::canonicalize(folder)?);
        let all = self.outside.join(ADDED_FOLDER);
        let copy = all.join(mirror.entries_in(&all).len().to_string());
        mirror.set_counterpart(folder, &copy);
        mirror.set_counterpart(&original, &copy);
        mirror.add_installed(&copy, original).map(|()| copy)
    }
}

impl SandboxBackend for CopyBackend {
    fn tree(&self) -> &Path {
        &self.tree
    }

    fn roots(&self) -> Vec<PathBuf> {
        vec![self.tree.clone(), self.outside.clone()]
    }

    fn storage_of(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    fn stored_entries(&self, folder: &Path) -> Vec<PathBuf> {
        self.mirror().entries_in(folder)
    }

    fn is_original(&self, path: &Path) -> bool {
        self.mirror().is_original(path)
    }

    fn is_listed_as_original(&self, listed: &fs::DirEntry) -> bool {
        self.mirror().is_listed_as_original(listed)
    }

    fn restore(&self, path: &Path) -> io::Result<()> {
        if path == self.tree {
            fs::create_dir_all(path.with_file_name(""))?;
        }
        self.mirror().restore(path)
    }

    fn command(&self, program: &OsStr) -> Command {
        let mut command = self.guard.as_ref().map_or_else(|| Command::unconfined(program), |it| it.command(program));
        command.envs(self.variables.iter().cloned());
        command
    }

    fn observe(&self) -> Result<AccessObserver> {
        self.guard.as_ref().map_or_else(|| Ok(AccessObserver::start()?), Guard::observe)
    }

    fn original_of(&self, counterpart: &Path) -> Option<PathBuf> {
        self.mirror().original_of(counterpart)
    }

    fn counterpart(&self, original: &Path) -> Option<PathBuf> {
        let counterpart = self.mirror().counterpart(original)?;
        let is_added = counterpart.starts_with(self.outside.join(ADDED_FOLDER));
        (original.starts_with(&self.isolation.root) || is_added).then_some(counterpart)
    }

    /// The copy's scripts and metadata get the sandbox's paths, so that tools which update it stay in the sandbox.
    fn add_environment(&self, folder: &Path) -> io::Result<()> {
        let Some(environment) = self.isolation.conventions.environment(folder) else { return Ok(()) };
        let copy = self.add_outside(folder)?;
        let mut moves = vec![(folder, copy.clone()), (&self.isolation.root, self.tree.clone())];
        for checkout in &environment.checkouts {
            let is_apart = !checkout.starts_with(&self.isolation.root) && !self.isolation.root.starts_with(checkout);
            if is_apart && (self.guard.is_some() || copier::is_small_enough(checkout)) {
                moves.push((checkout, self.add_outside(checkout)?));
            }
        }
        for file in &environment.files_with_paths {
            let path = copy.join(file.strip_prefix(folder).unwrap_or(file));
            self.mirror().materialize_folders_above(&path)?;
            let is_small = file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_RELOCATED_FILE_BYTES);
            let Some(text) = is_small.then(|| fs::read_to_string(file).ok()).flatten() else { continue };
            let move_paths =
                |text: String, (from, to): &(&Path, PathBuf)| relocate(&text, from, to, |_| true).unwrap_or(text);
            let relocated = moves.iter().fold(text.clone(), move_paths);
            if relocated != text {
                let source = self.isolation.new_folder_in(&self.home.join("relocated"))?.join("file");
                fs::write(&source, relocated)?;
                fs::set_permissions(&source, file.metadata()?.permissions())?;
                self.mirror().replace(&path, source)?;
            }
        }
        Ok(())
    }

    fn restrict_for_mutants(&self) -> io::Result<()> {
        self.guard.iter().for_each(Guard::restrict_for_mutants);
        Ok(())
    }

    fn remove_outside_files(&self) {
        self.guard.iter().for_each(Guard::remove_outside_files);
    }

    fn take_interference(&self) -> Option<Interference> {
        self.guard.as_ref()?.take_interference()
    }
}

impl Drop for CopyBackend {
    fn drop(&mut self) {
        self.remove_outside_files();
        // What is left goes with the run's folder.
        let _ = system::remove_all(&self.home);
    }
}

/// Mirrors the home folder, and returns the variables that lead programs to the mirror.
fn private_home(mirror: &mut Mirror, outside: &Path) -> io::Result<Vec<(OsString, OsString)>> {
    let mut variables = Vec::new();
    for name in HOME_VARIABLES {
        let Some(original) = std::env::var_os(name).and_then(|folder| dunce::canonicalize(folder).ok()) else {
            continue;
        };
        let private = match mirror.counterpart(&original) {
            Some(counterpart) => counterpart,
            None if original.parent().is_none() => continue,
            None => {
                let private = outside.join(name.to_lowercase());
                mirror.set_counterpart(&original, &private);
                mirror.add(&private, MirrorEntry::Placeholder(original))?;
                mirror.materialize(&private)?;
                private
            }
        };
        variables.push((name.into(), private.into()));
    }
    Ok(variables)
}
