//! The functions that are particular to Linux.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::process::{Resource, Rlimit, Signal, prlimit};

use super::unix::{detach, pid};

/// Returns the files that this process's standard output and error are redirected to.
pub fn log_files() -> impl Iterator<Item = PathBuf> {
    ["/proc/self/fd/1", "/proc/self/fd/2"].into_iter().filter_map(|stream| std::fs::read_link(stream).ok())
}

/// Starts the leader of a new process group, in which each process may use `memory` bytes of data.
pub fn start_group(command: &mut Command, memory: Option<u64>) -> io::Result<Child> {
    detach(command);
    command.spawn().inspect(|leader| _ = memory.inspect(|&bytes| limit_memory(leader.id(), bytes)))
}

/// Limits a process's memory from outside, since a hook before `exec` would make every start a slow `fork`.
fn limit_memory(leader: u32, bytes: u64) {
    let exactly = |limit| Rlimit { current: Some(limit), maximum: Some(limit) };
    if let Some(leader) = pid(leader) {
        // These fail when it has gone, or when the user's own limit is lower.
        let _ = prlimit(Some(leader), Resource::Data, exactly(bytes));
        let _ = prlimit(Some(leader), Resource::Core, exactly(0));
    }
}

/// Returns the CPU time of a process group and its leader's descendants, with that of the children they have waited for.
pub fn cpu_time(leader: u32) -> Duration {
    /// The times in `/proc` have this unit on every architecture.
    const TICK: Duration = Duration::from_millis(10);
    let read = |entry: std::fs::DirEntry| {
        let id: u32 = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        let after_name = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
        let fields: Vec<u32> = after_name.split_whitespace().take(15).map(|it| it.parse().unwrap_or(0)).collect();
        let [_state, parent, group, .., user, system, children_user, children_system] = fields[..] else { return None };
        Some((id, (parent, group, TICK * (user + system + children_user + children_system))))
    };
    let processes: HashMap<u32, (u32, u32, Duration)> =
        std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect();
    let is_member = |process: &&(u32, u32, Duration)| {
        let ancestors = std::iter::successors(Some(*process), |(parent, ..)| processes.get(parent));
        ancestors.take(processes.len()).any(|&(_, group, _)| group == leader)
    };
    processes.values().filter(is_member).map(|&(.., time)| time).sum()
}

/// Kills the descendants that have left their process groups. They are found by a `NAME=value` that only they
/// inherited.
pub fn end_marked(mark: &str) {
    for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Some(id) = entry.file_name().to_str().and_then(|name| pid(name.parse().ok()?)) else { continue };
        let environment = std::fs::read(entry.path().join("environ")).unwrap_or_default();
        if environment.split(|&byte| byte == 0).any(|variable| variable == mark.as_bytes()) {
            let _ = rustix::process::kill_process(id, Signal::KILL);
        }
    }
}

/// Reports which paths were written in some folders, so that a 2 ms trial need not be followed by a walk of them.
pub struct InotifyWatch {
    /// The inotify queue, or `None` once the system has run out of watches.
    queue: Option<OwnedFd>,
    folders: HashMap<i32, PathBuf>,
}

impl InotifyWatch {
    /// Makes a watch on no folders.
    pub fn new() -> Self {
        Self { queue: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok(), folders: HashMap::new() }
    }

    /// Watches a folder, whose entries are reported as those of `reported_as`. Returns false if it did so already.
    pub fn add(&mut self, folder: &Path, reported_as: &Path) -> bool {
        use WatchFlags as On;
        let entries = On::MODIFY | On::CLOSE_WRITE | On::ATTRIB | On::CREATE | On::DELETE | On::MOVE;
        let writes = entries | On::DELETE_SELF | On::MOVE_SELF | On::DONT_FOLLOW;
        let Some(watch) = self.queue.as_ref().and_then(|queue| inotify::add_watch(queue, folder, writes).ok()) else {
            self.queue = None;
            return true;
        };
        self.folders.insert(watch, reported_as.to_owned()).is_none_or(|before| before != reported_as)
    }

    /// Returns the paths that were written since the last call, or `None` if any may have been.
    pub fn take_writes(&mut self) -> Option<BTreeSet<PathBuf>> {
        let mut buffer = [MaybeUninit::uninit(); 8192];
        let mut events = inotify::Reader::new(self.queue.as_ref()?, &mut buffer);
        let (mut written, mut has_overflowed) = (BTreeSet::new(), false);
        while let Ok(event) = events.next() {
            has_overflowed |= event.events().contains(ReadFlags::QUEUE_OVERFLOW);
            if let Some(folder) = self.folders.get(&event.wd()) {
                let name = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()));
                written.insert(name.map_or_else(|| folder.clone(), |name| folder.join(name)));
            }
            if event.events().contains(ReadFlags::IGNORED) {
                self.folders.remove(&event.wd());
            }
        }
        if has_overflowed {
            // The walk that follows then enters every folder.
            self.folders.clear();
            return None;
        }
        Some(written)
    }
}

/// Reports which of some files have been opened, at no cost to the processes that open other files.
pub struct OpenWatch {
    queue: Option<OwnedFd>,
    /// The files that have not been opened, by their watches. Links to one file share a watch.
    watched: HashMap<i32, Vec<String>>,
    /// The files that could not be watched, until they have been reported.
    unwatched: Vec<String>,
}

impl OpenWatch {
    /// Watches files, whose paths are relative to a folder.
    pub fn new<'a>(folder: &Path, files: impl IntoIterator<Item = &'a String>) -> Self {
        let (mut queue, mut watched, mut unwatched) = (None, HashMap::<i32, Vec<String>>::new(), Vec::new());
        for file in files {
            let queue = queue.get_or_insert_with(|| inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok());
            let events = WatchFlags::OPEN | WatchFlags::DELETE_SELF | WatchFlags::MOVE_SELF | WatchFlags::ONESHOT;
            match queue.as_ref().and_then(|queue| inotify::add_watch(queue, folder.join(file), events).ok()) {
                Some(watch) => watched.entry(watch).or_default().push(file.clone()),
                None => unwatched.push(file.clone()),
            }
        }
        Self { queue: queue.flatten(), watched, unwatched }
    }

    /// Returns the files that may have been opened, each only once. One that has been replaced is among them.
    pub fn take_opened(&mut self) -> Vec<String> {
        let (mut opened, mut buffer) = (std::mem::take(&mut self.unwatched), [MaybeUninit::uninit(); 4096]);
        let Some(queue) = &self.queue else { return opened };
        let mut events = inotify::Reader::new(queue, &mut buffer);
        while let Ok(event) = events.next() {
            if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                opened.extend(self.watched.drain().flat_map(|(_, files)| files));
            }
            opened.extend(self.watched.remove(&event.wd()).into_iter().flatten());
        }
        opened
    }
}
