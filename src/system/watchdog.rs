//! Sees to it that no process or file of a run outlives it, even when polymut itself is killed.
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

use super::os;

const WATCHDOG_ARGUMENT: &str = "--serve-as-watchdog";
const MARK_NAME: &str = "POLYMUT_RUN";
const REMOVAL_TRIES: usize = 10;

static MARK: LazyLock<String> = LazyLock::new(|| format!("{:032x}", fastrand::u128(..)));
static STOPPING: AtomicBool = AtomicBool::new(false);
static LEDGER: Mutex<Ledger> = Mutex::new(Ledger { groups: BTreeSet::new(), watchdog: None });

struct Ledger {
    groups: BTreeSet<u32>,
    watchdog: Option<Child>,
}

impl Ledger {
    fn tell(&mut self, sign: char, leader: u32) {
        if let Some(input) = self.watchdog.as_mut().and_then(|watchdog| watchdog.stdin.as_mut()) {
            // Without a watchdog the run still ends its own groups.
            let _ = input.write_all(format!("{sign}{leader}\n").as_bytes());
        }
    }
}

/// While this lives a watchdog watches. Dropping it ends whatever is left.
pub struct Watch(());

impl Drop for Watch {
    fn drop(&mut self) {
        let watchdog = LEDGER.lock().unwrap().watchdog.take();
        if let Some(mut watchdog) = watchdog {
            // Waiting closes its input first.
            let _ = watchdog.wait();
        }
    }
}

/// Starts the watchdog. On a signal, `stopped` hears of it first, and then every group is ended.
/// `run_folder` is removed once no process of the run is left.
pub fn watch(run_folder: &Path, stopped: impl Fn(i32) + Send + Sync + 'static) -> io::Result<Watch> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([WATCHDOG_ARGUMENT, &MARK]).arg(run_folder);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    os::detach(&mut command);
    LEDGER.lock().unwrap().watchdog = Some(command.spawn()?);

    os::on_signal(move |signal| {
        stopped(signal);
        stop();
    })?;
    Ok(Watch(()))
}

/// Ends every group, and refuses to start more.
pub fn stop() {
    STOPPING.store(true, Ordering::SeqCst);
    LEDGER.lock().unwrap().groups.iter().copied().for_each(os::end_group);
}

/// Stops the run at that time, unless what it gives has been dropped by then.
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

/// Stops the run when whoever started it closes its input, or dies.
pub fn stop_at_end_of_input() {
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        stop();
    });
}

/// Once this holds, the end of a process says nothing about a mutant.
pub fn is_stopping() -> bool {
    STOPPING.load(Ordering::SeqCst)
}

pub(super) fn spawn(command: &mut Command, memory: Option<u64>) -> io::Result<Child> {
    if is_stopping() {
        return Err(io::Error::other("the run was stopped"));
    }
    let child = os::start_group(command.env(MARK_NAME, &*MARK), memory)?;
    let mut ledger = LEDGER.lock().unwrap();
    ledger.groups.insert(child.id());
    ledger.tell('+', child.id());
    if is_stopping() {
        os::end_group(child.id());
    }
    Ok(child)
}

pub(super) fn forget(leader: u32) {
    let mut ledger = LEDGER.lock().unwrap();
    ledger.groups.remove(&leader);
    ledger.tell('-', leader);
}

/// Does the watchdog's work if this process was started as one, and says whether it was.
pub fn serve_if_asked() -> bool {
    let mut arguments = std::env::args_os().skip(1);
    let Some(mark) = arguments.next().filter(|first| first == WATCHDOG_ARGUMENT).and_then(|_| arguments.next()) else {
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
    os::end_marked(&format!("{MARK_NAME}={}", mark.display()));
    // A process that has been killed may still finish a write. The next run removes what is left after these tries.
    for _ in 0..REMOVAL_TRIES {
        if run_folder.as_ref().is_none_or(|folder| super::remove_all(folder.as_ref()).is_ok()) {
            break;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    true
}
