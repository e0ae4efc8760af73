//! The three levels of write isolation.

use std::fmt;

/// How a sandbox keeps its processes from changing the user's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Copy-on-write mounts in a private mount namespace.
    Overlay,
    /// A copy, with writes outside it denied by the kernel.
    Guarded,
    /// A copy that holds no link to the user's files. Nothing stops a write to an absolute path.
    Copy,
}

impl Level {
    /// Returns what the level protects, for `doctor`.
    pub fn description(self) -> &'static str {
        match self {
            Self::Overlay => "whatever tests write, in the repository or outside it, goes to private storage",
            Self::Guarded => "tests run in a copy, and the kernel denies writes to your own files",
            Self::Copy => "tests run in a full copy, but nothing stops a write to an absolute path",
        }
    }

    /// Returns whether a file is copied only once a process writes to it. On macOS the guard can only deny a write, so
    /// whatever tests may write is copied beforehand.
    pub(super) fn copies_on_write(self) -> bool {
        self == Self::Overlay || self == Self::Guarded && cfg!(target_os = "linux")
    }
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Overlay => "overlay",
            Self::Guarded => "guarded",
            Self::Copy => "copy",
        })
    }
}
