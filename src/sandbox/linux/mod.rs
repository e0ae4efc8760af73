//! Write isolation on Linux: overlay mounts in a mount namespace, or Landlock with a seccomp supervisor.

pub(super) mod confinement;
pub(super) mod guard;
pub(super) mod mounts;
pub(super) mod new_files;
mod outside_writes;
pub(super) mod overlay;
mod places;
pub(super) mod probe;
mod resolution;
mod seccomp;
pub(super) mod shared_state;
mod supervisor;
mod syscalls;
