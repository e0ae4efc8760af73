//! Tells cheaply whether anything was written in some folders, so that a 2 ms trial need not be followed by a walk.

use std::path::Path;

#[cfg(target_os = "linux")]
use rustix::fs::inotify;

/// Without a watch, because the system has none or ran out of them, every question is answered with yes.
#[derive(Default)]
pub(super) struct WriteWatch {
    #[cfg(target_os = "linux")]
    queue: Option<std::os::fd::OwnedFd>,
}

#[cfg(target_os = "linux")]
impl WriteWatch {
    pub(super) fn new() -> Self {
        Self { queue: inotify::init(inotify::CreateFlags::CLOEXEC | inotify::CreateFlags::NONBLOCK).ok() }
    }

    pub(super) fn add(&mut self, folder: &Path) {
        use inotify::WatchFlags as On;
        let writes = On::MODIFY | On::ATTRIB | On::CREATE | On::DELETE | On::MOVE | On::DELETE_SELF | On::MOVE_SELF;
        self.queue.take_if(|queue| inotify::add_watch(&*queue, folder, writes).is_err());
    }

    /// Whether something may have been written since the last call.
    pub(super) fn take_writes(&mut self) -> bool {
        let Some(queue) = &self.queue else { return true };
        let mut events = [0; 4096];
        let mut written = false;
        while rustix::io::read(queue, &mut events).is_ok() {
            written = true;
        }
        written
    }
}

#[cfg(not(target_os = "linux"))]
impl WriteWatch {
    pub(super) fn new() -> Self {
        Self::default()
    }

    pub(super) fn add(&mut self, _folder: &Path) {}

    pub(super) fn take_writes(&mut self) -> bool {
        true
    }
}
