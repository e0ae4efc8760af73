//! The runtime's system calls on Linux and macOS.

use core::ffi::{c_char, c_int, c_long, c_void};
use core::ptr::null_mut;

const O_RDWR: c_int = 2;
const SEEK_END: c_int = 2;
const PROT_READ_WRITE: c_int = 3;
const MAP_SHARED: c_int = 1;

extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn lseek(file: c_int, offset: c_long, whence: c_int) -> c_long;
    fn mmap(at: *mut c_void, length: usize, access: c_int, flags: c_int, file: c_int, offset: c_long) -> *mut c_void;
    fn close(file: c_int) -> c_int;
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

/// Ends the process at once with a failure, without unwinding.
pub fn end_process() -> ! {
    // SAFETY: it only ends the process.
    unsafe { _exit(70) }
}
