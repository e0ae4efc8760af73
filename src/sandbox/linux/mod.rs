//! Write isolation on Linux: overlay mounts in a mount namespace, or Landlock with a seccomp supervisor.
//! Seccomp also observes what a baseline reads.

pub(super) mod confinement;
mod foreign_servers;
pub(super) mod guard;
mod link_cache;
pub(super) mod mounts;
pub(super) mod new_files;
pub(super) mod observer;
mod outside_writes;
pub(super) mod overlay;
mod places;
pub(super) mod probe;
mod processes;
mod read_calls;
mod recorder;
mod resolution;
mod seccomp;
pub(super) mod shared_state;
mod supervisor;
mod syscalls;
