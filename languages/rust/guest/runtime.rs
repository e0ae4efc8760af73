//! The functions that instrumented code calls.
//!
//! This crate uses only the system's own library and never allocates, so that any crate can link to it.
//! What it shares with polymut is in one mapped file, whose layout `instrument/shared_memory.rs` describes.
//!
//! A call costs more than a turn of a tight loop, and could make a slow mutant miss its time limit. So instrumented
//! code first reads its probe's flag in one of the `PENDING_` arrays, which is cleared once a call can tell nothing new.
#![no_std]

use core::any::type_name;
use core::ptr::{addr_of_mut, null_mut};
use core::sync::atomic::{AtomicPtr, AtomicU64, AtomicU8, Ordering::Relaxed};

mod calls;
mod constant;
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(windows), path = "unix.rs")]
mod system;

pub use calls::{should_record, Call, Shown, PENDING_CALLS};
pub use constant::{keep, Constant};

/// The variable that holds the path of the shared memory.
const VARIABLE: &str = "POLYMUT_RUST_SHARED_MEMORY\0";
/// The path for a process whose environment was cleared.
const DEFAULT_PATH: &str = concat!(env!("POLYMUT_RUST_SHARED_MEMORY"), "\0");
/// The number of entries in each table.
const CAPACITY: usize = match option_env!("POLYMUT_RUST_CAPACITY") {
    Some(digits) => parse_number(digits.as_bytes()),
    None => 1,
};

const fn parse_number(digits: &[u8]) -> usize {
    match digits {
        [] => 0,
        [earlier @ .., last] => 10 * parse_number(earlier) + (*last - b'0') as usize,
    }
}

/// For each probe, whether [`switch`] must be called.
pub static mut PENDING_SWITCHES: [bool; CAPACITY] = [true; CAPACITY];
/// For each mutant, whether [`is_active`] must be called.
pub static mut PENDING_COPIES: [bool; CAPACITY] = [true; CAPACITY];
/// For each mutant, whether [`infect`] or [`observe_comparison`] must be called.
pub static mut PENDING_INFECTIONS: [bool; CAPACITY] = [true; CAPACITY];

/// Clears a probe's flag in one of the `PENDING_` arrays. A thread that misses the change only makes one more call.
unsafe fn settle(pending: *mut [bool; CAPACITY], probe: u32) {
    if header().mode != TRACED_CONTINUOUSLY {
        pending.cast::<bool>().add(probe as usize).write_volatile(false)
    }
}

/// The start of the shared memory. Polymut writes it before each run.
#[repr(C)]
struct Header {
    mode: u64,
    used_default_path: AtomicU64,
    has_overflowed_stack: AtomicU64,
    unfinished_constants: AtomicU64,
    /// One more than the key of the watched function, or 0 if no calls are recorded.
    watched_function: u64,
    call_log_length: AtomicU64,
}

const UNTRACED: u64 = 0;
/// The mode in which no flag is cleared, since the process goes on to other tests or to trials.
const TRACED_CONTINUOUSLY: u64 = 2;

static MEMORY: AtomicPtr<Header> = AtomicPtr::new(null_mut());

fn header() -> &'static Header {
    let mapped = MEMORY.load(Relaxed);
    // SAFETY: the memory is never unmapped.
    unsafe { &*if mapped.is_null() { map() } else { mapped } }
}

#[cold]
unsafe fn map() -> *mut Header {
    let (mapped, is_default_path) = system::map_shared_memory();
    // Running on without the mutant would make it look like a survivor.
    if mapped.is_null() {
        system::end_process();
    }
    let header = mapped.cast::<Header>();
    if is_default_path {
        (*header).used_default_path.store(1, Relaxed);
    }
    MEMORY.store(header, Relaxed);
    #[cfg(not(windows))]
    system::watch_for_stack_overflow();
    header
}

// The tables that follow the header, in their order.
const ACTIVE: usize = 0;
const HITS: usize = 1;
const INFECTIONS: usize = 2;
const OPERANDS: usize = 3;
const CALL_LOG: usize = OPERANDS + 32;

fn table(number: usize) -> *const u8 {
    header();
    MEMORY.load(Relaxed).wrapping_add(1).cast::<u8>().wrapping_add(number * CAPACITY)
}

/// Returns a probe's byte in the table of active mutants, hits or infections.
fn flag(table_number: usize, probe: u32) -> &'static AtomicU8 {
    // SAFETY: polymut made each table large enough for every probe.
    unsafe { &*table(table_number).add(probe as usize).cast::<AtomicU8>() }
}

fn is_tracing() -> bool {
    header().mode != UNTRACED
}

/// Returns whether a mutant is on.
pub fn is_active(mutant: u32) -> bool {
    let is_active = flag(ACTIVE, mutant).load(Relaxed) != 0;
    if !is_active {
        // SAFETY: polymut made each array large enough for every probe.
        unsafe { settle(addr_of_mut!(PENDING_COPIES), mutant) }
    }
    is_active
}

/// Records that a probe was hit, and returns whether it is that of a mutant which is on.
pub fn switch(probe: u32) -> bool {
    let is_active = flag(ACTIVE, probe).load(Relaxed) != 0;
    if !is_active || is_tracing() {
        flag(HITS, probe).store(1, Relaxed);
    }
    if !is_active {
        // SAFETY: polymut made each array large enough for every probe.
        unsafe { settle(addr_of_mut!(PENDING_SWITCHES), probe) }
    }
    is_active
}

/// Records that a mutant's value would differ from the original's, and returns `result`.
pub fn infect(mutant: u32, result: bool) -> bool {
    if is_tracing() {
        flag(INFECTIONS, mutant).store(1, Relaxed);
    }
    // SAFETY: polymut made each array large enough for every probe.
    unsafe { settle(addr_of_mut!(PENDING_INFECTIONS), mutant) }
    result
}

/// Returns whether the operands of a mutant's comparison are wanted, as they are in the baseline.
pub fn wants_operands(mutant: u32) -> bool {
    is_tracing() || infect(mutant, false)
}

/// Records the operands of a comparison, and an infection if they are equal.
/// Numbers are recognised by their types' names, since a trait bound could change what the compiler infers around the call.
pub fn observe_comparison<L: ?Sized, R: ?Sized>(mutant: u32, are_equal: bool, left: &L, right: &R) {
    let sides = [(type_name::<L>(), left as *const L as *const u8), (type_name::<R>(), right as *const R as *const u8)];
    // SAFETY: each pointer comes with the name of its type.
    unsafe { record_operands(mutant, are_equal, sides) }
}

#[inline(never)]
unsafe fn record_operands(mutant: u32, are_equal: bool, sides: [(&str, *const u8); 2]) {
    if are_equal {
        infect(mutant, true);
    }
    let ranges = &mut *table(OPERANDS).cast::<[[f64; 2]; 2]>().cast_mut().add(mutant as usize);
    for (range, (type_, value)) in ranges.iter_mut().zip(sides) {
        if let Some(value) = read_number(type_, value) {
            *range = [range[0].min(value), range[1].max(value)];
        }
    }
}

/// Reads a value as a number, if `type_` names a primitive number or a reference to one.
unsafe fn read_number(type_: &str, value: *const u8) -> Option<f64> {
    macro_rules! read {
        ($($number:ident)*) => {
            match type_ {
                $(stringify!($number) => Some(*value.cast::<$number>() as f64),)*
                $(concat!("&", stringify!($number)) => Some(**value.cast::<&$number>() as f64),)*
                _ => None,
            }
        };
    }
    read!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64)
}
