//! Makes sure that no process or temporary file outlives a run, even when polymut itself is killed.
//!
//! A second polymut process, the watchdog, is told of every process group. When its
//! input closes, for whatever reason, it ends the groups that are still listed, and removes the run's folder.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use super::command_log::CommandLog;
use super::files::remove_all;
use super::os;

const WATCHDOG_ARGUMENT: &str = "--serve-as-watchdog";
const RUN_ID_VARIABLE: &str = "POLYMUT_RUN";
const REMOVAL_TRIES: usize = 10;

static RUN_ID: LazyLock<String> = LazyLock::new(|| format!("{:032x}", fastrand::u128(..)));
static STOPPING: AtomicBool = AtomicBool::new(false);
static REGISTRY: Mutex<GroupRegistry> = Mutex::new(GroupRegistry { groups: BTreeSet::new(), watchdog: None });

/// The process groups that are running, and the watchdog that is told about them.
struct GroupRegistry {
    groups: BTreeSet<u32>,
    watchdog: Option<Child>,
}

impl GroupRegistry {
    fn notify_watchdog(&mut self, sign: char, leader: u32) {
        if let Some(input) = self.watchdog.as_mut().and_then(|watchdog| watchdog.stdin.as_mut()) {
            // Without a watchdog the run still ends its own groups.
            let _ = input.write_all(format!("{sign}{leader}\n").as_bytes());
        }
    }
}

/// Keeps the watchdog running. Dropping it has the watchdog clean up, and waits for that.
pub struct WatchdogHandle(CommandLog);

impl Drop for WatchdogHandle {
    fn drop(&mut self) {
        let watchdog = REGISTRY.lock().unwrap().watchdog.take();
        if let Some(mut watchdog) = watchdog {
            // Waiting closes its input first.
            let _ = watchdog.wait().inspect(|status| self.0.end(status));
        }
    }
}

/// Starts the watchdog, which removes `run_folder` once no process of the run is left. On a signal, `on_stop` is called
/// first, and then every process group is killed.
pub fn watch(run_folder: &Path, on_stop: impl Fn(i32) + Send + Sync + 'static) -> io::Result<WatchdogHandle> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([WATCHDOG_ARGUMENT, &RUN_ID]).arg(run_folder);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    os::detach(&mut command);
    let log = CommandLog::start(&command);
    REGISTRY.lock().unwrap().watchdog = Some(command.spawn().inspect_err(|error| log.fail(error))?);

    os::on_signal(move |signal| {
        on_stop(signal);
        stop();
    })?;
    Ok(WatchdogHandle(log))
}

/// Kills every process group, and refuses to start more.
pub fn stop() {
    STOPPING.store(true, Ordering::SeqCst);
    REGISTRY.lock().unwrap().groups.iter().copied().for_each(os::end_group);
}

/// Stops the run at `deadline`, unless the returned value has been dropped by then.
pub fn stop_at(deadline: Instant) -> impl Sized {
    let (alarm, cancelled) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        if cancelled.recv_timeout(deadline.saturating_duration_since(Instant::now())) == Err(RecvTimeoutError::Timeout)
        {
            stop();
        }
    });
    alarm
}

/// Stops the run when the parent process closes this one's standard input, or dies.
pub fn stop_at_end_of_input() {
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        stop();
    });
}

/// Returns whether the run is being stopped. From then on, the end of a process says nothing about a mutant.
pub fn is_stopping() -> bool {
    STOPPING.load(Ordering::SeqCst)
}

/// Starts a command as a new process group, and registers that with the watchdog.
pub(super) fn spawn(command: &mut Command, memory: Option<u64>) -> io::Result<Child> {
    if is_stopping() {
        return Err(io::Error::other("the run was stopped"));
    }
    let child = os::start_group(command.env(RUN_ID_VARIABLE, &*RUN_ID), memory)?;
    let mut registry = REGISTRY.lock().unwrap();
    registry.groups.insert(child.id());
    registry.notify_watchdog('+', child.id());
    if is_stopping() {
        os::end_group(child.id());
    }
    Ok(child)
}

/// Unregisters a process group that has ended.
pub(super) fn forget(leader: u32) {
    let mut registry = REGISTRY.lock().unwrap();
    registry.groups.remove(&leader);
    registry.notify_watchdog('-', leader);
}

/// Does the watchdog's work if this process was started as one, and returns whether it was.
pub fn serve_if_asked() -> bool {
    let mut arguments = std::env::args_os().skip(1);
    let Some(run_id) = arguments.next().filter(|first| first == WATCHDOG_ARGUMENT).and_then(|_| arguments.next())
    else {
        return false;
    };
    let run_folder = arguments.next();
    let mut groups = BTreeSet::new();
    for change in io::stdin().lock().lines().map_while(|line| line.ok()?.parse::<i32>().ok()) {
        if change > 0 {
            groups.insert(change.unsigned_abs());
        } else {
            groups.remove(&change.unsigned_abs());
        }
    }
    groups.into_iter().for_each(os::end_group);
    os::end_marked(&format!("{RUN_ID_VARIABLE}={}", run_id.display()));
    // A process that has been killed may still finish a write. The next run removes what is left after these tries.
    for _ in 0..REMOVAL_TRIES {
        if run_folder.as_ref().is_none_or(|folder| remove_all(folder.as_ref()).is_ok()) {
            break;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    true
}
