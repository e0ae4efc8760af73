//! The operating system's overlay backend, and its guard for a copy.

cfg_select! {
    target_os = "linux" => {
        pub(super) use super::linux::guard::LandlockGuard as Guard;
        pub(super) use super::linux::overlay::open_overlay;
    }
    _ => {
        pub(super) use super::portable::backends::{SandboxExecGuard as Guard, open_overlay};
    }
}
