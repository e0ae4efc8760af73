//! Steps one thread of a child process with `ptrace`, on Linux for x86-64.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use rustix::thread::{CpuSet, Pid, sched_getcpu, sched_setaffinity};

/// The number of the register set that holds all floating-point and vector registers.
const NT_X86_XSTATE: usize = 0x202;
/// More bytes than that set has on any processor.
const MAX_XSTATE_BYTES: usize = 16 << 10;

/// The general registers, in the order of `user_regs_struct`.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Registers {
    values: [u64; 15],
    /// The number of the system call that the thread is in, or -1.
    system_call: i64,
    pub instruction_pointer: u64,
    flags_stack_and_segments: [u64; 10],
}

const _: () = assert!(size_of::<Registers>() == size_of::<libc::user_regs_struct>());

impl Registers {
    /// Returns whether the thread was stopped in a system call.
    pub fn is_in_system_call(&self) -> bool {
        self.system_call != -1
    }
}

/// A stopped thread. It stays traced until the thread that has stopped it ends.
pub struct TracedThread(libc::pid_t);

impl TracedThread {
    /// Stops a thread, and binds it and the calling one to one core. Returns `None` if it has ended, or if the system
    /// forbids tracing.
    pub fn stop(id: u32) -> Option<Self> {
        let thread = Self(id.cast_signed());
        thread.command(libc::PTRACE_SEIZE as c_int)?;
        thread.command(libc::PTRACE_INTERRUPT as c_int)?;
        thread.await_trap()?;
        // The kernel writes a thread's core into its memory, and steps are quicker if no other core has to wake up.
        let mut core = CpuSet::new();
        core.set(sched_getcpu());
        sched_setaffinity(None, &core).and(sched_setaffinity(Pid::from_raw(thread.0), &core)).ok().map(|()| thread)
    }

    /// Runs one instruction, and returns the registers after it. Returns `None` if the thread gets a signal or ends.
    pub fn step(&self) -> Option<Registers> {
        self.command(libc::PTRACE_SINGLESTEP as c_int)?;
        self.await_trap()?;
        self.registers()
    }

    /// Returns the general registers.
    pub fn registers(&self) -> Option<Registers> {
        let mut registers = Registers::default();
        // SAFETY: the request writes a `user_regs_struct`, which has the same layout.
        unsafe { self.request(libc::PTRACE_GETREGS as c_int, 0, (&raw mut registers).cast()) }?;
        Some(registers)
    }

    /// Returns the bytes of the floating-point and vector registers.
    pub fn vector_registers(&self) -> Option<Vec<u8>> {
        let mut bytes = vec![0_u8; MAX_XSTATE_BYTES];
        let mut buffer = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
        // SAFETY: the request writes at most `iov_len` bytes.
        unsafe { self.request(libc::PTRACE_GETREGSET as c_int, NT_X86_XSTATE, (&raw mut buffer).cast()) }?;
        Some(bytes)
    }

    fn command(&self, request: c_int) -> Option<()> {
        // SAFETY: no memory is passed.
        unsafe { self.request(request, 0, null_mut()) }
    }

    /// Calls `ptrace`. `data` must point to what the request reads or writes.
    unsafe fn request(&self, request: c_int, address: usize, data: *mut c_void) -> Option<()> {
        // SAFETY: the caller vouches for `data`. The request's type differs between C libraries.
        (unsafe { libc::ptrace(request as _, self.0, address, data) } == 0).then_some(())
    }

    /// Waits until the thread has stopped for its tracer. An exit is left for the process's parent to collect.
    fn await_trap(&self) -> Option<()> {
        // SAFETY: `waitid` fills the struct, whose status is set if it succeeds.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            let result = libc::waitid(libc::P_PID, self.0.cast_unsigned(), &mut info, libc::WSTOPPED | libc::__WALL);
            (result == 0 && info.si_status() & 0x7F == libc::SIGTRAP).then_some(())
        }
    }
}
