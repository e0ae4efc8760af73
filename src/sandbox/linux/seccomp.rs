//! Seccomp user notification: the kernel holds chosen system calls until a supervisor has looked at them.

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use libc::{c_long, sock_filter};
use rustix::event::{PollFd, PollFlags, poll};

/// `AUDIT_ARCH_*` of the processors whose system calls `syscalls.rs` knows.
const ARCHITECTURE: Option<u32> = cfg_select! {
    target_arch = "x86_64" => { Some(0xC000_003E) }
    target_arch = "aarch64" => { Some(0xC000_00B7) }
    _ => { None }
};
/// The offsets of the fields of `seccomp_data`.
const NUMBER: u32 = 0;
const ARCH: u32 = 4;
const ARGUMENTS: u32 = 16;
const PAGE_BYTES: usize = 4096;
const USUAL_PATH_BYTES: usize = 512;

/// A system call to hold. Of several traps for one call, the first decides.
pub struct SyscallTrap {
    pub number: c_long,
    pub condition: TrapCondition,
}

/// When a system call is held.
#[derive(Clone, Copy)]
pub enum TrapCondition {
    Always,
    /// If the argument at this position has one of these bits.
    With(usize, u32),
    /// If the argument at this position has none of these bits.
    Without(usize, u32),
}

impl SyscallTrap {
    /// Returns whether this trap would hold a call.
    pub fn holds(&self, call: &HeldSyscall) -> bool {
        let has = |argument: usize, bits: u32| call.arguments[argument] & u64::from(bits) != 0;
        self.number == call.number
            && match self.condition {
                TrapCondition::Always => true,
                TrapCondition::With(argument, bits) => has(argument, bits),
                TrapCondition::Without(argument, bits) => !has(argument, bits),
            }
    }
}

/// Receives the held calls of one thread and of all processes that it starts.
pub struct SeccompListener(OwnedFd);

/// A held call.
pub struct HeldSyscall {
    id: u64,
    pub thread: u32,
    pub number: c_long,
    pub arguments: [u64; 6],
}

/// What becomes of a held call.
pub enum SeccompReply {
    /// The kernel carries it out as usual.
    Continue,
    /// The supervisor has carried it out, and it returns 0.
    Done,
    /// The supervisor has opened the file, and the call returns a descriptor of it.
    Opened {
        file: OwnedFd,
        closes_on_exec: bool,
    },
    Failed(io::Error),
}

impl SeccompListener {
    /// Installs a filter on the calling thread, which must have set `no_new_privs`.
    pub fn install(traps: &[SyscallTrap]) -> io::Result<Self> {
        let mut filter = filter(ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?, traps);
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        // A signal must not interrupt a call that the supervisor is carrying out, nor the filter slow speculation.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
            | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
            | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // SAFETY: the program and its instructions outlive the call.
        let descriptor = unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the call has returned a new descriptor.
        let listener = Self(unsafe { OwnedFd::from_raw_fd(descriptor as i32) });
        // Since Linux 6.6, this runs the supervisor on the caller's processor, which is several times as quick.
        // SAFETY: the request takes its flags by value.
        unsafe { libc::ioctl(descriptor as i32, libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, 1_u64) };
        Ok(listener)
    }

    /// Waits for the next held call. Returns `None` once no process has the filter.
    pub fn next(&self) -> Option<HeldSyscall> {
        loop {
            let mut waiting = [PollFd::new(&self.0, PollFlags::IN)];
            rustix::io::retry_on_intr(|| poll(&mut waiting, None)).ok()?;
            if !waiting[0].revents().contains(PollFlags::IN) {
                return None;
            }
            // SAFETY: the structure is plain data, and the kernel wants it zeroed.
            let mut held: libc::seccomp_notif = unsafe { std::mem::zeroed() };
            // This fails if the caller has been killed meanwhile.
            if self.request(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut held).is_ok() {
                let (number, arguments) = (held.data.nr.into(), held.data.args);
                return Some(HeldSyscall { id: held.id, thread: held.pid, number, arguments });
            }
        }
    }

    /// Lets a held call go on, or completes it.
    pub fn reply(&self, call: &HeldSyscall, reply: SeccompReply) {
        let mut response = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags: 0 };
        match reply {
            SeccompReply::Continue => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            SeccompReply::Done => {}
            SeccompReply::Failed(error) => response.error = -error.raw_os_error().unwrap_or(libc::EIO),
            SeccompReply::Opened { file, closes_on_exec } => {
                let mut added = libc::seccomp_notif_addfd {
                    id: call.id,
                    flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
                    srcfd: file.as_raw_fd().cast_unsigned(),
                    newfd: 0,
                    newfd_flags: if closes_on_exec { libc::O_CLOEXEC.cast_unsigned() } else { 0 },
                };
                let added = self.request(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut added);
                return added.unwrap_or_else(|error| self.reply(call, SeccompReply::Failed(error)));
            }
        }
        // This fails if the caller has been killed meanwhile.
        let _ = self.request(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response);
    }

    fn request<T>(&self, request: libc::Ioctl, argument: &mut T) -> io::Result<()> {
        // SAFETY: each request above is given the structure that it takes.
        let result = unsafe { libc::ioctl(self.0.as_raw_fd(), request, std::ptr::from_mut(argument)) };
        if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}

impl HeldSyscall {
    /// Reads the path that an argument points to from the caller's memory. A null pointer gives an empty path.
    pub fn path(&self, argument: usize) -> io::Result<PathBuf> {
        let (mut address, mut text) = (self.arguments[argument] as usize, Vec::new());
        while address != 0 && text.len() < PAGE_BYTES {
            // A read that crosses into an unmapped page would fail as a whole.
            let part = self.read(address, (PAGE_BYTES - address % PAGE_BYTES).min(USUAL_PATH_BYTES))?;
            let end = part.iter().position(|&byte| byte == 0);
            text.extend(&part[..end.unwrap_or(part.len())]);
            address = if end.is_some() { 0 } else { address + part.len() };
        }
        Ok(OsString::from_vec(text).into())
    }

    /// Reads as many bytes as `length` from where an argument points to in the caller's memory.
    pub fn bytes(&self, argument: usize, length: usize) -> io::Result<Vec<u8>> {
        self.read(self.arguments[argument] as usize, length)
    }

    fn read(&self, address: usize, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0_u8; length];
        let local = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
        let remote = libc::iovec { iov_base: address as *mut libc::c_void, iov_len: length };
        // SAFETY: the local buffer is as long as it is said to be, and the kernel checks the remote one.
        if unsafe { libc::process_vm_readv(self.thread.cast_signed(), &local, 1, &remote, 1, 0) } < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(bytes)
    }
}

/// A classic BPF program that holds these calls and allows all others.
fn filter(architecture: u32, traps: &[SyscallTrap]) -> Vec<sock_filter> {
    let instruction =
        |code: u32, k: u32, if_true: u8, if_false: u8| sock_filter { code: code as u16, jt: if_true, jf: if_false, k };
    let load = |offset: u32| instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0, 0);
    let skip_unless = |test: u32, value: u32, skipped: u8| instruction(libc::BPF_JMP | test, value, 0, skipped);
    let [allow, hold] =
        [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF].map(|it| instruction(libc::BPF_RET, it, 0, 0));

    let mut program =
        vec![load(ARCH), instruction(libc::BPF_JMP | libc::BPF_JEQ, architecture, 1, 0), allow, load(NUMBER)];
    for trap in traps {
        let test = |argument: usize, bits: u32, with: sock_filter, without: sock_filter| {
            vec![load(ARGUMENTS + 8 * argument as u32), skip_unless(libc::BPF_JSET, bits, 1), with, without]
        };
        let body = match trap.condition {
            TrapCondition::Always => vec![hold],
            TrapCondition::With(argument, bits) => test(argument, bits, hold, allow),
            TrapCondition::Without(argument, bits) => test(argument, bits, allow, hold),
        };
        program.push(skip_unless(libc::BPF_JEQ, trap.number as u32, body.len() as u8));
        program.extend(body);
    }
    program.push(allow);
    program
}
