//! The runtime's system calls on Linux and macOS.

use core::ffi::{c_char, c_int, c_long, c_void};
use core::ptr::{null, null_mut};
use core::sync::atomic::Ordering::Relaxed;

const O_RDWR: c_int = 2;
const SEEK_END: c_int = 2;
const PROT_READ_WRITE: c_int = 3;
const MAP_SHARED: c_int = 1;
const SIGABRT: c_int = 6;
const SIG_DFL: usize = 0;
const SS_ONSTACK: c_int = 1;

/// The system's `stack_t`.
#[repr(C)]
#[derive(Default)]
struct SignalStack {
    base: usize,
    #[cfg(target_os = "linux")]
    flags: c_int,
    size: usize,
    #[cfg(not(target_os = "linux"))]
    flags: c_int,
}

extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn lseek(file: c_int, offset: c_long, whence: c_int) -> c_long;
    fn mmap(at: *mut c_void, length: usize, access: c_int, flags: c_int, file: c_int, offset: c_long) -> *mut c_void;
    fn close(file: c_int) -> c_int;
    fn signal(number: c_int, handler: usize) -> usize;
    fn sigaltstack(new: *const SignalStack, old: *mut SignalStack) -> c_int;
    fn raise(number: c_int) -> c_int;
    #[cfg(target_os = "linux")]
    fn stat(path: *const c_char, status: *mut c_void) -> c_int;
    fn _exit(code: c_int) -> !;
}

/// Maps the shared memory. Returns its address, or null after an error, and whether the default path was used.
pub unsafe fn map_shared_memory() -> (*mut c_void, bool) {
    let from_variable = getenv(crate::VARIABLE.as_ptr().cast());
    let file = open(if from_variable.is_null() { crate::DEFAULT_PATH.as_ptr().cast() } else { from_variable }, O_RDWR);
    let mapped = mmap(null_mut(), lseek(file, 0, SEEK_END) as usize, PROT_READ_WRITE, MAP_SHARED, file, 0);
    close(file);
    (if mapped as isize == -1 { null_mut() } else { mapped }, from_variable.is_null())
}

/// Has a stack overflow noted in the shared memory, since a test may hide what its child process prints.
pub unsafe fn watch_for_stack_overflow() {
    // The standard library aborts from the signal stack when a stack overflows, and in no other case.
    unsafe extern "C" fn on_abort(number: c_int) {
        let mut stack = SignalStack::default();
        if sigaltstack(null(), &mut stack) == 0 && stack.flags & SS_ONSTACK != 0 {
            crate::header().has_overflowed_stack.store(1, Relaxed);
        }
        signal(number, SIG_DFL);
        raise(number);
    }
    let earlier = signal(SIGABRT, on_abort as *const () as usize);
    if earlier != SIG_DFL {
        signal(SIGABRT, earlier);
    }
}

/// Before `main`, looks up the path by which polymut tells in the baseline whose file accesses follow.
#[cfg(target_os = "linux")]
#[used]
#[link_section = ".init_array"]
static ANNOUNCE_TEST: unsafe extern "C" fn() = {
    const VARIABLE: &str = "POLYMUT_RUST_TEST_MARKER\0";
    unsafe extern "C" fn announce_test() {
        let marker = getenv(VARIABLE.as_ptr().cast());
        if !marker.is_null() {
            stat(marker, [0_u64; 32].as_mut_ptr().cast());
        }
    }
    announce_test
};

/// Ends the process at once with a failure, without unwinding.
pub fn end_process() -> ! {
    // SAFETY: it only ends the process.
    unsafe { _exit(70) }
}
