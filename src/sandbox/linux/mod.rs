//! Write isolation on Linux: overlay mounts in a mount namespace, or Landlock with a seccomp supervisor.

mod guard;
mod mounts;
mod new_files;
mod outside_writes;
mod overlay;
mod places;
mod probe;
mod resolution;
mod seccomp;
mod supervisor;
mod syscalls;

use std::path::Path;
use std::sync::Mutex;

use super::level::Level;

pub(super) use guard::{Guard, check_guard};
pub(super) use mounts::{enter_namespace, mount_memory, whiteout};
pub(super) use new_files::mount_snapshot;
pub(super) use overlay::open_overlay;
pub(super) use probe::check_overlay;
pub use probe::serve_probe_if_asked;

pub(super) const GUARD_COPIES_ON_WRITE: bool = true;

/// What the sandboxes of one run share on Linux.
pub(super) struct RunState {
    /// The overlay level's places outside the repository.
    places: places::Places,
    /// What code with no mutant has written outside the guarded level's sandboxes.
    usual_writes: Mutex<outside_writes::UsualWrites>,
}

impl RunState {
    pub fn new(level: Level, root: &Path) -> Self {
        let places = if level == Level::Overlay { places::Places::find(root) } else { Default::default() };
        Self { places, usual_writes: Mutex::default() }
    }
}
