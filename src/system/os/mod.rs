//! All that differs between operating systems. Each offers the same names, which `unix.rs` and `linux.rs` explain.

/// A file's size, times and identity, which tell whether it has changed without reading it.
pub type Stamp = [i64; 4];

cfg_select! {
    target_os = "linux" => {
        mod linux;
        mod unix;
        pub use {linux::*, unix::*};
    }
    target_os = "macos" => {
        mod macos;
        mod unix;
        mod unwatched;
        pub use {macos::*, unix::*, unwatched::*};
    }
    windows => {
        mod unwatched;
        mod windows;
        mod windows_jobs;
        pub use {unwatched::*, windows::*, windows_jobs::*};
    }
}
