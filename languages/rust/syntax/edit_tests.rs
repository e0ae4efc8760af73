//! What counts as changed after an edit.

use crate::reuse::testing::EditedProject;
use crate::rust::Rust;

const SOURCE: &str = r#"const RATE: u32 = 3;
struct Trip { km: u32 }
/// Rounds up.
pub fn fare(km: u32) -> u32 { km * RATE } // cents
fn trip() -> Trip { Trip { km: 1 } }
fn length() -> u32 { trip().km }
fn label() -> &'static str { "fare" }
#[derive(Parser)]
struct Options { /** How far. */ km: u32 }
fn options() -> Options { todo!() }
impl Unit for f64 { const STEP: f64 = 0.5; }
fn step<T: Unit>() -> T { T::STEP }
#[cfg(test)]
impl PartialEq for Options { fn eq(&self, _: &Self) -> bool { false } }
#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn short() { assert_eq!(fare(1), 3); }
    #[test]
    fn label() { assert!(super::label().len() > 1); }
}
"#;

#[test]
fn a_changed_item_counts_for_what_names_it() {
    let sample = EditedProject {
        language: &Rust,
        files: &[("src/lib.rs", SOURCE)],
        tests: &[("src/lib.rs", "tests::short"), ("src/lib.rs", "tests::label"), ("src/lib.rs", "doctest (line 3)")],
    };
    sample.check(&[
        ("// cents", "/* in cents */", ""),
        ("km * RATE", "km + RATE", "fare"),
        ("u32 = 3", "u32 = 4", "fare"),
        ("Trip { km: u32 }", "Trip { km: u8 }", "length, trip"),
        ("Rounds up.", "Rounds.", "doctest (line 3)"),
        ("How far.", "Length.", "doctest (line 3), options, tests::label, tests::short"),
        ("0.5", "0.1", "step"),
        ("{ false }", "{ true }", "doctest (line 3), options, tests::label, tests::short"),
        ("struct Trip", "register!(fare);\nstruct Trip", "top level"),
        ("fare(1), 3", "fare(2), 6", "tests::short"),
        ("len() > 1", "len() > 2", "tests::label"),
        ("    #[test]\n    fn short", "    #[test]\n    #[should_panic]\n    fn short", "tests::short"),
        ("use super::*;", "use super::*; cases!(1);", "doctest (line 3), tests::label, tests::short"),
    ]);
}

#[test]
fn a_change_in_an_unmutated_module_with_tests_counts_for_the_code_that_calls_it() {
    const RATES: &str =
        "const BASE: u32 = 4;\npub fn heavy() -> u32 { BASE + 5 }\n#[test]\nfn positive() { assert!(heavy() > 0) }\n";
    let sample = EditedProject {
        language: &Rust,
        files: &[
            ("src/lib.rs", "mod rates;\nfn fee() -> u32 { rates::heavy() }\nfn other() {}\n"),
            ("src/rates.rs", RATES),
        ],
        tests: &[("src/rates.rs", "rates::positive")],
    };
    sample.check(&[
        ("+ 5", "+ 1", "fee, rates::positive"),
        ("u32 = 4", "u32 = 0", "fee, rates::positive"),
        ("> 0", "> 1", "rates::positive"),
        ("const BASE", "register!(heavy);\nconst BASE", "all tests"),
    ]);
}
