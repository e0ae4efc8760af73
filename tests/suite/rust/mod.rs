//! Rust, end to end, against the real cargo.

mod commands;
mod extensions;
mod macros;
mod omissions;
mod verdicts;

use crate::support::Repo;
use crate::support::samples::ARITHMETIC;

const MANIFEST: &str = "[package]\nname = \"scales\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
/// The test notices the mutant of the first function alone.
const SCALES: &str = "pub fn net(gross: i32) -> i32 {
    gross - 2 // is: all-detected
}

pub fn tare(gross: i32) -> i32 {
    gross + 3 // is: all-undetected
}

#[test]
fn weights() {
    assert_eq!(net(10), 8);
    assert!(tare(10) > 0);
}
";

fn scales(more: &str) -> Repo {
    Repo::with_files(&[("Cargo.toml", MANIFEST), ("src/lib.rs", &format!("{SCALES}\n{more}"))])
}

#[test]
fn a_workspace_with_doctests_constants_and_a_child_process_is_judged_alike_by_both_engines() {
    let repo = Repo::fixture("rust/orchard");
    let run = repo.judge(&[]);
    assert!(run.mutant("days > 90").advice.contains("days == 90 (days was 10 to 120)"));
    assert_eq!(run.statuses_of("apples * 8"), ["Ignored"]);
    let plain = repo.judge(&["--engine=plain", "--sample=10"]);
    run.assert_agrees_with(&plain);
}

#[test]
fn a_feature_from_the_configuration_brings_its_code_in() {
    let repo = Repo::fixture("rust/orchard");
    repo.write("polymut.toml", "[[project]]\npath = \".\"\nfeatures = [\"trees/cider\"]\n");
    assert_eq!(
        repo.polymut(&["run", "trees/src/lib.rs:40-43"]).assert_exit(0).statuses_of("apples * 8"),
        ["NoCoverage"]
    );
}

#[test]
fn hostile_mutants_get_true_verdicts_and_spoil_no_later_trial() {
    let repo = Repo::fixture("rust/sawmill");
    repo.write("polymut.toml", "memory = 1024\n[timeouts]\ngrace = 1\n");
    let run = repo.judge(&["--operator=condition", "--jobs=1"]);
    assert_eq!(run.statuses_of("true"), ["Timeout", "Timeout", "Killed", "Killed", "Killed", "Survived", "Survived"]);
    assert!(run.mutants().iter().all(|mutant| mutant.replacement == "true" || mutant.status == "Survived"));
}

#[test]
fn doctests_that_should_panic_kill_whether_or_not_rustdoc_merges_them() {
    let repo = scales(
        "/// ```should_panic
        /// scales::merged(2);
        /// ```
        pub fn merged(load: i32) {
            let rest = load - 2; // is: all-killed
            assert!(rest != 0);
        }

        /// ```should_panic,standalone_crate
        /// scales::standalone(4);
        /// ```
        pub fn standalone(load: i32) {
            let rest = load - 4; // is: all-killed
            assert!(rest != 0);
        }

        /// ```should_panic,standalone_crate
        /// fn main() { scales::own_main(5) }
        /// ```
        pub fn own_main(load: i32) {
            let rest = load - 5; // is: all-killed
            assert!(rest != 0);
        }",
    );
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
fn tests_that_pass_only_as_cargo_runs_them_stay_on_the_fast_engine() {
    let repo = scales(
        "pub fn half(load: i32) -> i32 {
            load / 2 // is: all-killed
        }

        pub fn twice(load: i32) -> i32 {
            load * 2 // is: all-killed
        }",
    );
    repo.write(
        "tests/ordered.rs",
        "static LOAD: std::sync::OnceLock<i32> = std::sync::OnceLock::new();
        #[test] fn a_load() { LOAD.set(scales::half(8)).unwrap() }
        #[test] fn b_weigh() { assert_eq!(LOAD.get(), Some(&4)) }
        #[test] #[ignore] fn c_broken() { panic!() }",
    );
    repo.write(
        "tests/single.rs",
        "#[test] fn needs_its_arguments() {
            assert!(std::env::args().any(|it| it == \"--nocapture\") && scales::twice(4) == 8)
        }",
    );
    let args = r#"["--", "--test-threads=1", "--nocapture"]"#;
    repo.write("polymut.toml", format!("[[project]]\npath = \".\"\nargs = {args}\n"));
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
fn a_failing_test_stops_the_project_until_the_setting_that_is_shown_leaves_it_out() {
    let repo = scales("#[test]\nfn broken() { panic!(\"the spring is bent\") }");
    let run = repo.polymut(&["run"]);
    run.assert_exit(3).assert_says("the spring is bent").assert_says(r#"args = ["--", "--skip", "broken"]"#);
    repo.write("polymut.toml", "[[project]]\npath = \".\"\nargs = [\"--\", \"--skip\", \"broken\"]\n");
    repo.judge(&[ARITHMETIC]);
}

#[test]
fn odd_text_in_an_odd_folder_is_judged_as_clean_text_is() {
    let repo = Repo::named("l'été \"1\" [a]");
    let odd = SCALES.replace("    gross", "\t/* 😀 */ gross").replace("gross", "größe").replace('\n', "\r\n");
    repo.write("Cargo.toml", MANIFEST.replace('\n', "\r\n"));
    repo.write("src/lib.rs", format!("\u{feff}{}", odd.trim_end()));
    repo.assert_engines_agree(&[ARITHMETIC]);
}

#[test]
fn a_command_lets_python_tests_judge_a_library_that_no_manifest_declares() {
    let source =
        "#[unsafe(no_mangle)]\npub extern \"C\" fn net(gross: i32) -> i32 {\n    gross - 2 // is: all-killed\n}\n";
    let repo = Repo::with_files(&[
        ("native/Cargo.toml", &format!("{MANIFEST}[lib]\ncrate-type = [\"cdylib\"]\n")),
        ("native/src/lib.rs", source),
        ("app/test_net.py", "import ctypes\n\n\ndef test_net():\n    assert ctypes.CDLL('./native.so').net(10) == 8\n"),
    ]);
    let build = "cargo build && cp target/debug/libscales.so ../app/native.so";
    let command = "cd ../app && $VIRTUAL_ENV/bin/python -m pytest -x -q";
    repo.write("polymut.toml", format!("[[project]]\npath = \"native\"\nbuild = {build:?}\ncommand = {command:?}\n"));
    repo.judge(&["native", ARITHMETIC]);
}
