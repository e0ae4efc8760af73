//! What only Linux does this way.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use rustix::process::{Resource, Rlimit, Signal, prlimit};

use super::unix::pid;

/// The files that this process's output goes to.
pub fn log_files() -> impl Iterator<Item = PathBuf> {
    ["/proc/self/fd/1", "/proc/self/fd/2"].into_iter().filter_map(|stream| std::fs::read_link(stream).ok())
}

/// Set from outside after the start, since a hook before `exec` would make every start a slow `fork`.
pub(super) fn limit_memory(leader: u32, bytes: u64) {
    let exactly = |limit| Rlimit { current: Some(limit), maximum: Some(limit) };
    if let Some(leader) = pid(leader) {
        // These fail when it has gone, or when the user's own limit is lower.
        let _ = prlimit(Some(leader), Resource::Data, exactly(bytes));
        let _ = prlimit(Some(leader), Resource::Core, exactly(0));
    }
}

/// Ends the descendants that left their groups, known by a `NAME=value` that only they inherited.
pub fn end_marked(mark: &str) {
    for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Some(id) = entry.file_name().to_str().and_then(|name| pid(name.parse().ok()?)) else { continue };
        let environment = std::fs::read(entry.path().join("environ")).unwrap_or_default();
        if environment.split(|&byte| byte == 0).any(|variable| variable == mark.as_bytes()) {
            let _ = rustix::process::kill_process(id, Signal::KILL);
        }
    }
}

/// Tells cheaply whether anything was written in some folders, so that a 2 ms trial need not be followed by a walk.
/// Once the system has run out of watches, every question is answered with yes.
pub struct WriteWatch(Option<OwnedFd>);

impl WriteWatch {
    pub fn new() -> Self {
        Self(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok())
    }

    pub fn add(&mut self, folder: &Path) {
        use WatchFlags as On;
        let writes = On::MODIFY | On::ATTRIB | On::CREATE | On::DELETE | On::MOVE | On::DELETE_SELF | On::MOVE_SELF;
        self.0.take_if(|queue| inotify::add_watch(&*queue, folder, writes).is_err());
    }

    /// Whether something may have been written since the last call.
    pub fn take_writes(&mut self) -> bool {
        let Some(queue) = &self.0 else { return true };
        let mut events = [0; 4096];
        let mut written = false;
        while rustix::io::read(queue, &mut events).is_ok() {
            written = true;
        }
        written
    }
}
