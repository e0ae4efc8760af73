//! Code in the arguments of macros.

use super::MANIFEST;
use crate::support::Repo;
use crate::support::samples::ARITHMETIC;

const LIBRARY: &str = r#"
macro_rules! inlined { ($($item:item)*) => { $(#[inline] $item)* }; }
macro_rules! on_windows { ($($item:item)*) => { $(#[cfg(windows)] $item)* }; }
macro_rules! spelled { ($value:expr) => { stringify!($value) }; }
macro_rules! is_sum { ($a:tt + $b:tt) => { true }; ($($other:tt)*) => { false }; }
macro_rules! with_text { ($item:item) => { $item pub const TEXT: &str = stringify!($item); }; }

inlined! {
    pub fn padded(load: usize) -> Vec<String> {
        vec![format!("{:>3}", load * 2); // is: fast, all-killed
            load - 1] // is: fast, all-killed
    }
}

on_windows! {
    pub fn drive(load: u8) -> u8 { load + 1 } // is: none
}

cfg_select! {
    windows => { pub fn tare(load: u8) -> u8 { load + 2 } } // is: none
    _ => { pub fn tare(load: u8) -> u8 { load + 0 } } // is: fast, all-survived
}

thread_local!(static UNIT: u8 = 6 * 2); // is: fast, all-killed

pub fn is_heavy(load: u8) -> bool {
    cfg_select! {
        windows => load + 3 > 9, // is: none
        _ => matches!(load - 3, 7..=9), // is: fast, all-killed
    }
}

pub fn formula() -> (&'static str, bool) {
    let text = spelled!(a + b); // is: fast, all-killed
    (text, is_sum!(c + d)) // is: fast, all-killed
}

with_text! {
    pub fn unused(load: u8) -> u8 { load * 5 } // is: plain, all-killed
}

#[test]
fn weights() {
    assert_eq!(padded(3), ["  6", "  6"]);
    assert_eq!((tare(1), UNIT.with(|unit| *unit), is_heavy(10), formula()), (1, 12, true, ("a + b", true)));
    assert!(TEXT.contains("load * 5"));
}
"#;

#[test]
fn code_in_macros_is_switched_unless_the_macro_can_see_the_switch() {
    let manifest = format!("{MANIFEST}[lib]\ndoctest = false\n");
    Repo::with_files(&[("Cargo.toml", &manifest), ("src/lib.rs", LIBRARY)]).judge(&["--jobs=1", ARITHMETIC]);
}
