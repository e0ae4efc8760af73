//! The operating system's primitives for write isolation. `platform_backends.rs` has what is built on them.

cfg_select! {
    target_os = "linux" => {
        pub(super) use super::linux::confinement::check_guard;
        pub(super) use super::linux::mounts::{enter_namespace, mount_memory, whiteout};
        pub(super) use super::linux::new_files::mount_snapshot;
        pub(super) use super::linux::observer::AccessObserver;
        pub(super) use super::linux::probe::check_overlay;
        pub use super::linux::probe::serve_probe_if_asked;
        pub(super) use super::linux::shared_state::SharedWriteState;
    }
    _ => {
        pub use super::portable::primitives::serve_probe_if_asked;
        pub(super) use super::portable::primitives::{
            AccessObserver, check_guard, check_overlay, enter_namespace, mount_memory, mount_snapshot, whiteout,
        };
    }
}
