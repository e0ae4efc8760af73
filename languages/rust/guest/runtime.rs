//! The functions that instrumented code calls.
//!
//! This crate uses only the system's own library and never allocates, so that any crate can link to it.
//! All of its state is in one mapped file, whose layout `instrument/shared_memory.rs` describes.
#![no_std]

use core::any::type_name;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, AtomicU64, AtomicU8, Ordering::Relaxed};

#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(windows), path = "unix.rs")]
mod system;

/// The variable that holds the path of the shared memory.
const VARIABLE: &str = "POLYMUT_RUST_SHARED_MEMORY\0";
/// The path for a process whose environment was cleared.
const DEFAULT_PATH: &str = concat!(env!("POLYMUT_RUST_SHARED_MEMORY"), "\0");

/// The start of the shared memory. Polymut writes it before each run.
#[repr(C)]
struct Header {
    /// The number of entries in each table.
    capacity: u64,
    /// The mutant that is on, or `u64::MAX` for none.
    active_mutant: u64,
    is_tracing: u64,
    tick_limit: u64,
    ticks: AtomicU64,
    used_default_path: AtomicU64,
}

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
    header
}

// The tables that follow the header, in their order.
const HITS: usize = 0;
const INFECTIONS: usize = 1;
const OPERANDS: usize = 2;

fn table(number: usize) -> *const u8 {
    let capacity = header().capacity as usize;
    MEMORY.load(Relaxed).wrapping_add(1).cast::<u8>().wrapping_add(number * capacity)
}

/// Sets a probe's byte in the table of hits or infections, if this run is traced.
fn set_flag(table_number: usize, probe: u32) {
    if is_tracing() {
        // SAFETY: polymut made each table large enough for every probe.
        unsafe { (*table(table_number).add(probe as usize).cast::<AtomicU8>()).store(1, Relaxed) }
    }
}

/// Returns whether this run is part of the baseline, in which probes record what they see.
pub fn is_tracing() -> bool {
    header().is_tracing != 0
}

/// Records that a probe was hit.
pub fn hit(probe: u32) {
    set_flag(HITS, probe);
}

/// Returns whether a mutant is on.
pub fn is_active(mutant: u32) -> bool {
    header().active_mutant == u64::from(mutant)
}

/// Records that a mutant's code was reached, and returns whether the mutant is on.
pub fn switch(mutant: u32) -> bool {
    hit(mutant);
    is_active(mutant)
}

/// Counts one call or loop iteration, and ends the process once the limit is exceeded.
/// Threads may overwrite each other's ticks, which is cheaper than an atomic increment.
pub fn tick() {
    let header = header();
    let ticks = header.ticks.load(Relaxed) + 1;
    header.ticks.store(ticks, Relaxed);
    if ticks > header.tick_limit {
        system::end_process();
    }
}

/// Returns `condition`, and records an infection if it differs from the value that the mutant has `forced`.
pub fn observe_condition(mutant: u32, forced: bool, condition: bool) -> bool {
    if condition != forced {
        set_flag(INFECTIONS, mutant);
    }
    condition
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
        set_flag(INFECTIONS, mutant);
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
