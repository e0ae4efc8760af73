//! One sandbox, as the engines and the languages use it at every level.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::access_log::AccessLog;
use super::backend::{Interference, SandboxBackend, SandboxRequest};
use super::conventions::ToolFolder;
use super::copy::CopyBackend;
use super::isolation::WriteIsolation;
use super::level::Level;
use super::paths::relocate;
use super::platform::AccessObserver;
use super::platform_backends::open_overlay;
use super::snapshot::Snapshot;
use super::tracker::ChangeTracker;
use super::tree::{ListingKind, ListingNode};
use crate::system::{self, Command, OpenWatch};

/// To undo changes in a folder that a build has made, its files must be copied. A larger one is left as it is.
const MAX_TRACKED_ENTRIES: usize = 5000;

/// A private counterpart of the repository, with the processes that are confined to it.
pub struct Sandbox {
    isolation: Arc<WriteIsolation>,
    level: Level,
    listing: Arc<ListingNode>,
    /// The folder in which the snapshot's files can be read.
    originals: PathBuf,
    home: PathBuf,
    backend: Arc<dyn SandboxBackend>,
    tracker: ChangeTracker,
    is_restricted_for_mutants: bool,
    observation: ObservationState,
    open_watch: Option<OpenWatch>,
}

/// Whether a sandbox's commands are observed.
enum ObservationState {
    Off,
    Running(AccessObserver),
    /// The observation has ended or has failed to start, and its log has not been taken.
    Ended(AccessLog),
    /// The project works only with no observer.
    Abandoned,
}

/// Keeps a sandbox's files from being removed with it, for as long as other sandboxes read what was built there.
pub struct SandboxFiles {
    _backend: Arc<dyn SandboxBackend>,
}

impl Sandbox {
    /// Opens a sandbox on a snapshot for one project.
    pub fn open(snapshot: &Snapshot, request: &SandboxRequest) -> Result<Self> {
        Self::try_to_open(snapshot, request).context("cannot set up a sandbox")
    }

    fn try_to_open(snapshot: &Snapshot, request: &SandboxRequest) -> Result<Self> {
        let isolation = snapshot.isolation.clone();
        let home = isolation.new_folder()?;
        ["scratch", "tmp"].iter().try_for_each(|name| fs::create_dir(home.join(name)))?;
        // One that cannot be made is of no use to the tool either.
        let _ = request
            .tool_home
            .iter()
            .filter(|it| !it.folder.starts_with(&isolation.root) && it.folder.is_absolute())
            .try_for_each(|it| fs::create_dir_all(&it.folder));
        let backend: Arc<dyn SandboxBackend> = match snapshot.level {
            Level::Overlay => open_overlay(snapshot, request, &home)?,
            Level::Guarded | Level::Copy => Arc::new(CopyBackend::open(snapshot, request, &home)?),
        };
        let (tree, rules) = (backend.tree().to_owned(), isolation.clone());
        let is_scratch = move |path: &Path| {
            path != tree && path.starts_with(&tree) && rules.conventions.folder(path) == Some(ToolFolder::Scratch)
        };
        let mut sandbox = Self {
            tracker: ChangeTracker::new(backend.clone(), Box::new(is_scratch), home.join("built")),
            level: snapshot.level,
            listing: snapshot.listing.clone(),
            originals: snapshot.tree().to_owned(),
            is_restricted_for_mutants: false,
            observation: ObservationState::Off,
            open_watch: None,
            isolation,
            home,
            backend,
        };
        for environment in sandbox.environments_for(request) {
            sandbox.add_environment(&environment)?;
        }
        sandbox.reset()?;
        Ok(sandbox)
    }

    /// Returns the installed environments in the repository that the project's tests may use.
    fn environments_for(&self, request: &SandboxRequest) -> Vec<PathBuf> {
        let mut environments = Vec::new();
        self.listing.walk(Path::new(""), &mut |path, node| {
            let is_outside = matches!(&node.kind, ListingKind::Link(target) if target.is_absolute());
            if is_outside || matches!(node.kind, ListingKind::Installed) {
                environments.push(self.isolation.root.join(path));
            }
            !node.is_ignored && (request.runs_unknown_commands || request.folder.starts_with(path))
        });
        environments
    }

    /// Returns the sandbox's level of write isolation.
    pub fn level(&self) -> Level {
        self.level
    }

    /// Returns the sandbox's counterpart of the repository's root.
    pub fn tree(&self) -> &Path {
        self.backend.tree()
    }

    /// Returns a folder beside the tree for a language's own files, which [`Self::reset`] leaves alone.
    pub fn scratch(&self) -> PathBuf {
        self.home.join("scratch")
    }

    /// Returns the home folder that the sandbox's processes must use, if that is not the user's own path.
    pub fn private_home(&self) -> Option<PathBuf> {
        let command = self.command("".as_ref());
        command.get_envs().find(|(name, _)| *name == "HOME")?.1.map(PathBuf::from)
    }

    /// Returns the tests' temporary folder.
    pub fn temp_dir(&self) -> PathBuf {
        self.home.join("tmp")
    }

    /// Returns a handle that keeps the sandbox's files on disk after it is dropped.
    pub fn files(&self) -> SandboxFiles {
        SandboxFiles { _backend: self.backend.clone() }
    }

    /// Returns a command whose process is confined to the sandbox.
    pub fn command(&self, program: &OsStr) -> Command {
        let confined = self.backend.command(program);
        let ObservationState::Running(observer) = &self.observation else { return confined };
        let mut observed = observer.command(program);
        observed.envs(confined.get_envs().filter_map(|(name, value)| Some((name, value?))));
        observed
    }

    /// Has the reads of all later commands recorded, where the system allows. That slows them for as long as they live.
    /// It does nothing if an observation has been started and its log has not been taken.
    pub fn start_observing(&mut self) {
        if matches!(self.observation, ObservationState::Off) {
            self.observation = match self.backend.observe() {
                Ok(observer) => ObservationState::Running(observer),
                Err(error) => ObservationState::Ended(AccessLog::missing(format!("no observer can start: {error:#}"))),
            };
        }
    }

    /// Returns whether commands are observed.
    pub fn is_observing(&self) -> bool {
        matches!(self.observation, ObservationState::Running(_))
    }

    /// Attributes later accesses to this stage. Stages other than [`super::BUILD_STAGE`] are the caller's own numbers.
    pub fn set_stage(&self, stage: usize) {
        if let ObservationState::Running(observer) = &self.observation {
            observer.set_stage(stage);
        }
    }

    /// Lets later commands run unobserved, and keeps the log for [`Self::take_access_log`].
    pub fn stop_observing(&mut self) {
        self.observation = match std::mem::replace(&mut self.observation, ObservationState::Off) {
            ObservationState::Running(observer) => ObservationState::Ended(observer.finish()),
            other => other,
        };
    }

    /// Ends the observation for good and discards its log, since it may be why a command has failed.
    /// Returns whether one was running.
    pub fn abandon_observation(&mut self) -> bool {
        let was_observing = self.is_observing();
        if was_observing {
            self.observation = ObservationState::Abandoned;
        }
        was_observing
    }

    /// Returns whether [`Self::abandon_observation`] has ended an observation.
    pub fn has_abandoned_observation(&self) -> bool {
        matches!(self.observation, ObservationState::Abandoned)
    }

    /// Ends the observation, and returns its log. Paths in the repository are relative to the root.
    pub fn take_access_log(&mut self) -> AccessLog {
        self.stop_observing();
        let ObservationState::Ended(log) = &mut self.observation else {
            return AccessLog::missing("its build or its tests fail when they are observed");
        };
        let log = std::mem::take(log);
        self.observation = ObservationState::Off;
        let own_program = std::env::current_exe().ok();
        log.with_original_paths(|path| self.original_of(path).filter(|it| Some(it) != own_program.as_ref()))
    }

    /// Has [`Self::take_opened_files`] report these files, which are relative to the root. It slows no process.
    pub fn watch_for_opens(&mut self, files: &BTreeSet<String>) {
        self.open_watch = Some(OpenWatch::new(self.tree(), files));
    }

    /// Returns the watched files that may have been opened since the last call.
    pub fn take_opened_files(&mut self) -> Vec<String> {
        self.open_watch.as_mut().map(OpenWatch::take_opened).unwrap_or_default()
    }

    /// Returns the user's file that a process has reached by this path. polymut's own files have none, and neither do
    /// those that tests share with a server.
    fn original_of(&self, path: &Path) -> Option<PathBuf> {
        let WriteIsolation { root, pool, writable, .. } = &*self.isolation;
        let in_tree =
            |path: &Path| [self.tree(), &self.originals, root].map(|it| path.strip_prefix(it).ok().map(Into::into));
        let in_tree = |path: &Path| in_tree(path).into_iter().flatten().next();
        in_tree(path).or_else(|| {
            let is_private = pool.folder().parent().is_some_and(|pools| path.starts_with(pools));
            let original = if is_private { self.backend.original_of(path)? } else { path.to_owned() };
            in_tree(&original).or_else(|| (!writable.iter().any(|it| original.starts_with(it))).then_some(original))
        })
    }

    /// Replaces the paths of the user's files in a variable's value by their counterparts. Returns `None` if it has
    /// none.
    pub fn relocate_variable(&self, value: &OsStr) -> Option<OsString> {
        let (root, tree) = (&self.isolation.root, self.backend.counterpart(&self.isolation.root)?);
        // A program in the user's build folder can be found only there.
        let is_present = |path: &Path| !self.listing.along(path).any(|node| matches!(node.kind, ListingKind::Hidden));
        let relocate_one = |path: &PathBuf| match relocate(path.to_str()?, root, &tree, is_present) {
            None if !path.starts_with(root) => self.backend.counterpart(path),
            in_tree => in_tree.map(PathBuf::from),
        };
        let paths: Vec<PathBuf> = std::env::split_paths(value).collect();
        let relocated = paths.iter().map(|path| relocate_one(path).unwrap_or_else(|| path.clone()));
        paths.iter().find_map(relocate_one).and_then(|_| std::env::join_paths(relocated).ok())
    }

    /// Returns the path under which the sandbox's processes must use a file or folder of the user's.
    pub fn counterpart(&self, original: &Path) -> PathBuf {
        self.backend.counterpart(original).unwrap_or_else(|| original.to_owned())
    }

    /// Lets commands update an installed environment without changing the user's. They must use its [`Self::counterpart`].
    pub fn add_environment(&mut self, environment: &Path) -> Result<()> {
        self.backend.add_environment(environment).with_context(|| format!("cannot copy {}", environment.display()))
    }

    /// Has a command run at the repository's own path, where the sandbox covers that.
    /// Tools that record where they installed packages then find everything in place.
    pub fn move_to_own_path(&self, command: &mut Command) {
        if self.level() != Level::Overlay {
            return;
        }
        let moved = |text: &OsStr| relocate(text.to_str()?, self.tree(), &self.isolation.root, |_| true);
        let variables: Vec<_> =
            command.get_envs().filter_map(|(name, it)| Some((name.to_owned(), moved(it?)?))).collect();
        command.envs(variables);
        if let Some(folder) = command.get_current_dir().and_then(|folder| moved(folder.as_ref())) {
            command.current_dir(folder);
        }
    }

    /// Tightens the sandbox before a mutant first runs. From then on, tools' download caches are protected too.
    pub fn restrict_for_mutants(&mut self) -> Result<()> {
        if !self.is_restricted_for_mutants {
            self.backend.restrict_for_mutants().context("cannot restrict the sandbox")?;
            self.backend.take_interference();
            self.is_restricted_for_mutants = true;
        }
        Ok(())
    }

    /// Returns the most serious interference with a write since the last call. A failure may be due to that alone.
    pub fn take_interference(&self) -> Option<Interference> {
        self.backend.take_interference()
    }

    /// Empties the tests' temporary folder.
    pub fn clear_temp_dir(&self) -> Result<()> {
        let folder = self.temp_dir();
        // Most trials leave it as it was, and making it anew can cost a tenth of a quick one.
        if !fs::symlink_metadata(&folder).is_ok_and(|it| it.is_dir()) {
            system::remove_all(&folder)?;
            return Ok(fs::create_dir_all(folder)?);
        }
        if !fs::metadata(&folder).is_ok_and(|it| system::is_accessible(&it)) {
            system::make_accessible(&folder)?;
        }
        // It may be a mount point, so the folder itself stays.
        let remove =
            |path: PathBuf| system::remove_all(&path).with_context(|| format!("cannot remove {}", path.display()));
        fs::read_dir(&folder)?.try_for_each(|entry| remove(entry?.path()))
    }

    /// Replaces a file of the tree until [`Self::restore`]. An equal file is not touched.
    pub fn write(&mut self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let original = self.originals.join(&path);
        let mode =
            fs::metadata(&original).with_context(|| format!("cannot read {}", original.display()))?.permissions();
        let path = self.tree().join(path);
        let is_behind_link =
            |path: &Path| path.ancestors().skip(1).take_while(|it| *it != self.home).any(Path::is_symlink);
        if is_behind_link(&path) {
            // A test may have put a link in a folder's place.
            self.tracker.undo()?;
        }
        // polymut itself is not confined, so a write through a link could change the user's files.
        ensure!(!is_behind_link(&path), "cannot write {}, since one of its folders is a link", path.display());
        self.tracker.write(&path, content.as_ref(), mode)
    }

    /// Undoes every [`Self::write`] of this file. It gets a new time, since build tools go by that.
    pub fn restore(&mut self, path: impl AsRef<Path>) -> Result<()> {
        if !self.tracker.has_written(&self.tree().join(&path)) {
            return Ok(());
        }
        let original = self.originals.join(&path);
        self.write(path, fs::read(&original).with_context(|| format!("cannot read {}", original.display()))?)
    }

    /// Keeps what a build has just made, which a later build may not make again. Tracked files are still put back.
    pub fn keep_built_files(&mut self) -> Result<()> {
        self.keep_untracked_by_git(MAX_TRACKED_ENTRIES)
    }

    /// Keeps what the set-up of a running process, such as a server, has made. Its new folders are not tracked.
    pub fn keep_files_in_use(&mut self) -> Result<()> {
        self.keep_untracked_by_git(0)
    }

    fn keep_untracked_by_git(&mut self, most_tracked_entries: usize) -> Result<()> {
        let (tree, listing) = (self.backend.tree(), &self.listing);
        let is_tracked = |path: &Path| {
            let node = path.strip_prefix(tree).ok().and_then(|path| listing.get(path));
            node.is_some_and(|node| {
                !node.is_ignored && !matches!(node.kind, ListingKind::Installed | ListingKind::Hidden)
            })
        };
        // A build that runs a mutant may delete anything.
        let may_delete = !self.is_restricted_for_mutants;
        self.tracker
            .keep(most_tracked_entries, |path| !is_tracked(path) && (may_delete || path.symlink_metadata().is_ok()))
    }

    /// Keeps what a tool has just installed, so that it need not do so again before each trial.
    pub fn keep_installed_files(&mut self) -> Result<()> {
        let (roots, conventions) = (self.backend.roots(), &self.isolation.conventions);
        let is_installed =
            |folder: &Path| matches!(conventions.folder(folder), Some(ToolFolder::Installed | ToolFolder::Packages));
        self.tracker.keep(MAX_TRACKED_ENTRIES, |path| {
            path.ancestors().take_while(|it| !roots.iter().any(|root| root == it)).any(is_installed)
        })
    }

    /// Returns the paths that [`Self::reset`] would restore. None lies below another.
    pub fn changed_paths(&mut self) -> Vec<PathBuf> {
        self.tracker.peek_changes()
    }

    /// Returns what tests have changed in the tree or left in their temporary folder, by names that are the same in
    /// every sandbox.
    pub fn left_files(&mut self) -> BTreeSet<PathBuf> {
        let changes = self.changed_paths();
        let in_tree =
            changes.iter().filter_map(|path| Some(Path::new("tree").join(path.strip_prefix(self.tree()).ok()?)));
        let temporary = fs::read_dir(self.temp_dir()).into_iter().flatten().flatten();
        in_tree.chain(temporary.map(|entry| Path::new("tmp").join(entry.file_name()))).collect()
    }

    /// Undoes whatever tests wrote, changed or deleted. It costs next to nothing when they did not.
    pub fn reset(&mut self) -> Result<()> {
        self.backend.remove_outside_files();
        self.tracker.undo()
    }
}
