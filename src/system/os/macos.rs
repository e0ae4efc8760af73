//! The functions that are particular to macOS. It enforces no limit on a process's data, so a thread polls memory use.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::{Mutex, Once};
use std::time::Duration;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::unix::detach;

const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// The memory limit of each process group that has one, by the id of its leader.
static LIMITED: Mutex<BTreeMap<Pid, u64>> = Mutex::new(BTreeMap::new());

/// Returns the files that this process's standard output and error are redirected to.
pub fn log_files() -> impl Iterator<Item = PathBuf> {
    let paths = [rustix::fs::getpath(io::stdout()), rustix::fs::getpath(io::stderr())];
    paths.into_iter().flatten().map(|path| OsString::from_vec(path.into_bytes()).into())
}

/// Returns the CPU time of a process and its descendants that are still running.
pub fn cpu_time(leader: u32) -> Duration {
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().with_cpu());
    let is_member = |process: &&Process| {
        let ancestors = std::iter::successors(Some(*process), |it| system.process(it.parent()?));
        ancestors.take(system.processes().len()).any(|it| it.pid().as_u32() == leader)
    };
    Duration::from_millis(system.processes().values().filter(is_member).map(Process::accumulated_cpu_time).sum())
}

/// Starts the leader of a new process group, in which each process may use `memory` bytes.
pub fn start_group(command: &mut Command, memory: Option<u64>) -> io::Result<Child> {
    detach(command);
    command.spawn().inspect(|leader| _ = memory.inspect(|&bytes| limit_memory(leader.id(), bytes)))
}

fn limit_memory(leader: u32, bytes: u64) {
    static WATCHER: Once = Once::new();
    WATCHER.call_once(|| _ = std::thread::spawn(watch_memory));
    LIMITED.lock().unwrap().insert(Pid::from_u32(leader), bytes);
}

fn watch_memory() {
    let (mut system, own) = (System::new(), Pid::from_u32(std::process::id()));
    loop {
        std::thread::sleep(POLL_INTERVAL);
        let mut limited = LIMITED.lock().unwrap();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().with_memory());
        // The id of a leader that has gone may belong to an unrelated process by now.
        limited.retain(|leader, _| system.process(*leader).and_then(Process::parent) == Some(own));
        for (id, process) in system.processes() {
            let lineage = std::iter::successors(Some(*id), |id| system.process(*id)?.parent().filter(|it| it != id));
            if lineage.filter_map(|id| limited.get(&id)).any(|&bytes| process.memory() > bytes) {
                process.kill();
            }
        }
    }
}

/// Kills the descendants that have left their process groups. They are found by a `NAME=value` that only they
/// inherited.
pub fn end_marked(mark: &str) {
    let mut system = System::new();
    let environment = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, environment);
    for process in system.processes().values().filter(|process| process.environ().iter().any(|it| it == mark)) {
        process.kill();
    }
}
