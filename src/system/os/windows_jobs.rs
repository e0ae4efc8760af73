//! Process groups on Windows, where each is a job object. No process can leave its job, and all end when polymut's
//! handle on it closes.

use std::collections::BTreeMap;
use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOB_OBJECT_LIMIT_PROCESS_MEMORY, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicAccountingInformation, JobObjectExtendedLimitInformation,
    QueryInformationJobObject, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED, INFINITE, OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject,
};

/// How long to wait for killed processes to end, since until then their files cannot be deleted.
const TIME_TO_END: Duration = Duration::from_secs(5);

/// The job of each process group, by the id of its leader.
static JOBS: Mutex<BTreeMap<u32, OwnedHandle>> = Mutex::new(BTreeMap::new());

#[link(name = "ntdll")]
unsafe extern "system" {
    /// The standard library hands out no handle on a child's thread, which `ResumeThread` would need.
    fn NtResumeProcess(process: RawHandle) -> i32;
}

pub(super) fn checked(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// # Safety
/// The handle is null, or nothing else owns it.
unsafe fn owned(handle: RawHandle) -> io::Result<OwnedHandle> {
    unsafe { HandleOrNull::from_raw_handle(handle) }.try_into().map_err(|_| io::Error::last_os_error())
}

/// Gives a command a process group of its own, so that the console's Ctrl-C does not reach it.
pub fn detach(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// Starts the leader of a new job. It is suspended until it is in the job, so that no child of it can be outside.
pub fn start_group(command: &mut Command, memory: Option<u64>) -> io::Result<Child> {
    let job = new_job(memory)?;
    let mut leader = command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_SUSPENDED).spawn()?;
    // SAFETY: both handles are open.
    let started = unsafe {
        checked(AssignProcessToJobObject(job.as_raw_handle(), leader.as_raw_handle()))
            .and_then(|()| checked((NtResumeProcess(leader.as_raw_handle()) >= 0).into()))
    };
    started.inspect_err(|_| _ = leader.kill())?;
    JOBS.lock().unwrap().insert(leader.id(), job);
    Ok(leader)
}

fn new_job(memory: Option<u64>) -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    let flags = &mut limits.BasicLimitInformation.LimitFlags;
    // With the second, a crash opens no dialog.
    *flags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    if let Some(bytes) = memory {
        *flags |= JOB_OBJECT_LIMIT_PROCESS_MEMORY;
        limits.ProcessMemoryLimit = usize::try_from(bytes).unwrap_or(usize::MAX);
    }
    // SAFETY: the handle is new, and the structure is the one that its class names.
    unsafe {
        let (job, size) = (owned(CreateJobObjectW(null(), null()))?, size_of_val(&limits) as u32);
        let class = JobObjectExtendedLimitInformation;
        checked(SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size)).map(|()| job)
    }
}

/// Kills every process in the job of this leader, and waits for them to end.
pub fn end_group(leader: u32) {
    let Some(job) = JOBS.lock().unwrap().remove(&leader) else { return };
    // SAFETY: the handle is open.
    unsafe { TerminateJobObject(job.as_raw_handle(), 1) };
    let began = Instant::now();
    while accounting(&job).ActiveProcesses > 0 && began.elapsed() < TIME_TO_END {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Returns the CPU time of all processes that have been in the job of this leader.
pub fn cpu_time(leader: u32) -> Duration {
    let counts = JOBS.lock().unwrap().get(&leader).map(accounting).unwrap_or_default();
    Duration::from_nanos(100 * (counts.TotalUserTime + counts.TotalKernelTime).unsigned_abs())
}

fn accounting(job: &OwnedHandle) -> JOBOBJECT_BASIC_ACCOUNTING_INFORMATION {
    let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
    let (class, size) = (JobObjectBasicAccountingInformation, size_of_val(&counts) as u32);
    // SAFETY: the structure is the one that its class names.
    unsafe { QueryInformationJobObject(job.as_raw_handle(), class, (&raw mut counts).cast(), size, null_mut()) };
    counts
}

/// Waits for a child to exit.
pub fn await_exit(child: u32) {
    // SAFETY: the handle is new, and open while it is waited for.
    unsafe {
        if let Ok(process) = owned(OpenProcess(PROCESS_SYNCHRONIZE, 0, child)) {
            WaitForSingleObject(process.as_raw_handle(), INFINITE);
        }
    }
}

/// Returns 0, since every process on Windows ends with an exit code.
pub fn signal_of(_status: ExitStatus) -> i32 {
    0
}

/// Does nothing, since no process can leave its job.
pub fn end_marked(_mark: &str) {}
