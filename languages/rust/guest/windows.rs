//! The runtime's system calls on Windows.

use core::ffi::c_void;
use core::ptr::null;

type Handle = *const c_void;

const LONGEST_PATH: usize = 1024;
const GENERIC_READ_WRITE: u32 = 0xC000_0000;
const FILE_SHARE_ALL: u32 = 7;
const OPEN_EXISTING: u32 = 3;
const PAGE_READWRITE: u32 = 4;
const FILE_MAP_WRITE: u32 = 2;

#[link(name = "kernel32")]
extern "system" {
    fn GetEnvironmentVariableW(name: *const u16, value: *mut u16, size: u32) -> u32;
    fn CreateFileW(path: *const u16, access: u32, share: u32, _: Handle, how: u32, flags: u32, _: Handle) -> Handle;
    fn CreateFileMappingW(file: Handle, _: Handle, protection: u32, high: u32, low: u32, name: *const u16) -> Handle;
    fn MapViewOfFile(mapping: Handle, access: u32, high: u32, low: u32, length: usize) -> *mut c_void;
    fn CloseHandle(handle: Handle) -> i32;
    fn ExitProcess(code: u32) -> !;
}

fn to_utf16(text: &str) -> [u16; LONGEST_PATH] {
    let mut units = [0; LONGEST_PATH];
    units[..LONGEST_PATH - 1].iter_mut().zip(text.encode_utf16()).for_each(|(place, unit)| *place = unit);
    units
}

/// Maps the shared memory. Returns its address, or null after an error, and whether the default path was used.
pub unsafe fn map_shared_memory() -> (*mut c_void, bool) {
    let mut from_variable = [0; LONGEST_PATH];
    GetEnvironmentVariableW(to_utf16(crate::VARIABLE).as_ptr(), from_variable.as_mut_ptr(), LONGEST_PATH as u32);
    let path = if from_variable[0] == 0 { to_utf16(crate::DEFAULT_PATH) } else { from_variable };
    let file = CreateFileW(path.as_ptr(), GENERIC_READ_WRITE, FILE_SHARE_ALL, null(), OPEN_EXISTING, 0, null());
    let mapping = CreateFileMappingW(file, null(), PAGE_READWRITE, 0, 0, null());
    let mapped = MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0);
    CloseHandle(mapping);
    CloseHandle(file);
    (mapped, from_variable[0] == 0)
}

/// Ends the process at once with a failure, without unwinding.
pub fn end_process() -> ! {
    // SAFETY: it only ends the process.
    unsafe { ExitProcess(70) }
}
