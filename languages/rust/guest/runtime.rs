//! What the switches call. It uses only the system's own library and never allocates, so that it fits any crate.
//!
//! All of its state is in one mapped file, the page, whose layout `switch/page.rs` describes.
#![no_std]

use core::any::type_name;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, AtomicU64, AtomicU8, Ordering::Relaxed};

#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(windows), path = "unix.rs")]
mod system;

const VARIABLE: &str = "POLYMUT_RUST_PAGE\0";
/// For a process whose environment was emptied.
const HOME_PAGE: &str = concat!(env!("POLYMUT_RUST_PAGE"), "\0");

#[repr(C)]
struct Header {
    mutants: u64,
    active: u64,
    is_tracing: u64,
    tick_limit: u64,
    ticks: AtomicU64,
    was_found_at_home: AtomicU64,
}

static PAGE: AtomicPtr<Header> = AtomicPtr::new(null_mut());

fn page() -> &'static Header {
    let mapped = PAGE.load(Relaxed);
    // SAFETY: the mapping is never undone.
    unsafe { &*if mapped.is_null() { map() } else { mapped } }
}

#[cold]
unsafe fn map() -> *mut Header {
    let (mapped, is_at_home) = system::map_page();
    // Going on without the mutant would make a false survivor.
    if mapped.is_null() {
        system::end_process();
    }
    let header = mapped.cast::<Header>();
    if is_at_home {
        (*header).was_found_at_home.store(1, Relaxed);
    }
    PAGE.store(header, Relaxed);
    header
}

const REACHED: usize = 0;
const INFECTED: usize = 1;
const OPERANDS: usize = 2;

fn table(number: usize) -> *const u8 {
    let mutants = page().mutants as usize;
    PAGE.load(Relaxed).wrapping_add(1).cast::<u8>().wrapping_add(number * mutants)
}

fn mark(number: usize, mutant: u32) {
    if tracing() {
        // SAFETY: the host made the page large enough for every mutant.
        unsafe { (*table(number).add(mutant as usize).cast::<AtomicU8>()).store(1, Relaxed) }
    }
}

pub fn tracing() -> bool {
    page().is_tracing != 0
}

pub fn hit(mutant: u32) {
    mark(REACHED, mutant);
}

pub fn is(mutant: u32) -> bool {
    page().active == u64::from(mutant)
}

pub fn on(mutant: u32) -> bool {
    hit(mutant);
    is(mutant)
}

/// Threads may lose each other's ticks, which is cheaper than waiting for each other.
pub fn tick() {
    let page = page();
    let ticks = page.ticks.load(Relaxed) + 1;
    page.ticks.store(ticks, Relaxed);
    if ticks > page.tick_limit {
        system::end_process();
    }
}

/// Passes on a condition that the mutant would replace with `forced`.
pub fn seen(mutant: u32, forced: bool, condition: bool) -> bool {
    if condition != forced {
        mark(INFECTED, mutant);
    }
    condition
}

/// Goes by the types' names, since a trait bound could change what the compiler infers around the call.
pub fn compared<L: ?Sized, R: ?Sized>(mutant: u32, are_equal: bool, left: &L, right: &R) {
    let sides = [(type_name::<L>(), left as *const L as *const u8), (type_name::<R>(), right as *const R as *const u8)];
    // SAFETY: each pointer comes with the name of its type.
    unsafe { note_operands(mutant, are_equal, sides) }
}

#[inline(never)]
unsafe fn note_operands(mutant: u32, are_equal: bool, sides: [(&str, *const u8); 2]) {
    if are_equal {
        mark(INFECTED, mutant);
    }
    let ranges = &mut *table(OPERANDS).cast::<[[f64; 2]; 2]>().cast_mut().add(mutant as usize);
    for (range, (type_, value)) in ranges.iter_mut().zip(sides) {
        if let Some(value) = number(type_, value) {
            *range = [range[0].min(value), range[1].max(value)];
        }
    }
}

unsafe fn number(type_: &str, value: *const u8) -> Option<f64> {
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
