//! The ways in which cargo is started: by a test, from another folder, and as nextest.

use super::{MANIFEST, SCALES};
use crate::support::samples::ARITHMETIC;
use crate::support::{Repo, Run, tools};

/// Returns a package with no doctests, and with this file of integration tests.
fn scales_with(tests: &str) -> Repo {
    let manifest = format!("{MANIFEST}[lib]\ndoctest = false\n");
    Repo::with_files(&[("Cargo.toml", &manifest), ("src/lib.rs", SCALES), ("tests/more.rs", tests)])
}

#[test]
fn a_test_that_starts_cargo_gets_its_lints_and_its_target_folder_from_the_working_directory_too() {
    let repo = scales_with(
        r#"#[test] fn a_sample_is_refused() {
            let mut check = std::process::Command::new(env!("CARGO"));
            let output = check.args(["check", "--offline"]).current_dir("tests/sample").output().unwrap();
            assert!(String::from_utf8_lossy(&output.stderr).contains("error: unused variable"));
            assert!(std::path::Path::new("tests/sample/target").is_dir());
        }

        #[test] fn cargo_has_started_in_the_working_directory() { assert_eq!(env!("BENCH"), "oak") }"#,
    );
    let sample = MANIFEST.replace("scales", "sample") + "[dependencies]\nscales.path = '../..'\n[workspace]";
    repo.write("tests/sample/Cargo.toml", sample);
    repo.write("tests/sample/src/lib.rs", "#![deny(unused)] pub fn weigh() { let lost = scales::net(1); }");
    repo.write("ci/.cargo/config.toml", "[env]\nBENCH = 'oak'\n");
    repo.write("polymut.toml", "[[project]]\npath = '.'\nworking-directory = 'ci'\n");
    repo.assert_engines_agree(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn trybuild_sees_the_errors_and_the_lints_that_it_expects() {
    let repo = scales_with(r#"#[test] fn misuse() { trybuild::TestCases::new().compile_fail("tests/ui/*.rs") }"#);
    repo.write("Cargo.toml", repo.read("Cargo.toml") + "[dev-dependencies]\ntrybuild = '1'\n");
    repo.write("tests/ui/lost.rs", "#![deny(unused_variables)]\nfn main() {\n    let lost = scales::net(1);\n}\n");
    repo.shell("TRYBUILD=overwrite cargo test --quiet --test more && rm -r target");
    assert!(repo.read("tests/ui/lost.stderr").contains("unused variable"));
    repo.judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn a_macro_that_only_the_cargo_of_a_test_expands_is_judged_on_a_new_build() {
    let library = "#[proc_macro] pub fn tare(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
            let gross: i32 = input.to_string().parse().unwrap();
            (gross - 2).to_string().parse().unwrap() // is: plain, all-killed
        }";
    let test = r#"#[test] fn the_sample_builds() {
            let mut check = std::process::Command::new(env!("CARGO"));
            check.args(["check", "--offline", "--target-dir=../../target/sample"]).current_dir("tests/sample");
            assert!(check.status().unwrap().success());
        }"#;
    let repo = scales_with(test);
    repo.write("Cargo.toml", repo.read("Cargo.toml") + "proc-macro = true\n");
    repo.write("src/lib.rs", library);
    let sample = MANIFEST.replace("scales", "sample") + "[dependencies]\nscales.path = '../..'\n[workspace]";
    repo.write("tests/sample/Cargo.toml", sample);
    repo.write("tests/sample/src/lib.rs", "const _: [u8; 1] = [0; scales::tare!(3)];");
    repo.judge(&["--jobs=1", ARITHMETIC, "src/lib.rs"]);
}

/// Each of these tests passes only as the first in its process.
const ONE_EACH: &str = "static PAN: std::sync::OnceLock<i32> = std::sync::OnceLock::new();
    #[test] fn left() { PAN.set(scales::net(3)).unwrap() }
    #[test] fn right() { PAN.set(scales::tare(3)).unwrap() }";

fn judge_with_nextest(repo: &Repo, engine: &str) -> Run {
    let mut command = repo.command(&["run", "--jobs=1", ARITHMETIC, &format!("--engine={engine}")]);
    command.env("PATH", format!("{}:{}", tools("nextest/bin").display(), std::env::var("PATH").unwrap()));
    let run = repo.run(command);
    run.assert_exit(0).assert_marks();
    assert!(run.mutants().iter().all(|mutant| mutant.engine == engine), "{}", run.stderr);
    run
}

#[test]
#[ignore = "slow"]
fn tests_that_pass_only_under_nextest_are_run_in_that_way_where_it_is_installed() {
    let repo = scales_with(ONE_EACH);
    judge_with_nextest(&repo, "fast").assert_agrees_with(&judge_with_nextest(&repo, "plain"));
}

#[test]
#[ignore = "slow"]
fn nextest_keeps_its_filter_and_a_script_adds_the_doctests() {
    let repo = scales_with(&format!("{ONE_EACH} #[test] fn offline() {{ panic!() }}"));
    let documented = "/// ```\n/// assert_eq!(scales::half(8), 4);\n/// ```
        pub fn half(load: i32) -> i32 { load / 2 } // is: all-killed";
    repo.write("Cargo.toml", MANIFEST);
    repo.write("src/lib.rs", format!("{SCALES}\n{documented}"));
    repo.write(".config/nextest.toml", "[profile.default]\ndefault-filter = 'not test(offline)'\n");
    repo.write("justfile", "test:\n  cargo nextest run\n  cargo test --doc\n");
    judge_with_nextest(&repo, "fast");
    let plain = judge_with_nextest(&repo, "plain");
    assert!(plain.report.to_string().contains("\"weights\""), "the killer has no name");
}

#[test]
#[ignore = "slow"]
fn nextest_itself_runs_the_tests_that_have_a_set_up_script() {
    let repo = scales_with(
        r#"#[test] fn weights() {
            scales::tare(3);
            if std::env::var("CALIBRATED").is_ok() { assert_eq!(scales::net(10), 8) }
        }"#,
    );
    repo.write("src/lib.rs", SCALES.split("#[test]").next().unwrap());
    let settings = r#"experimental = ['setup-scripts']
        scripts.setup.calibrate.command = ['sh', '-c', 'echo CALIBRATED=1 >>"$NEXTEST_ENV"']
        profile.default.scripts = [{ filter = 'all()', setup = 'calibrate' }]"#;
    repo.write(".config/nextest.toml", settings);
    let mut command = repo.command(&["run", "--jobs=1", ARITHMETIC]);
    command.env("PATH", format!("{}:{}", tools("nextest/bin").display(), std::env::var("PATH").unwrap()));
    repo.run(command).assert_exit(0).assert_says("nextest runs scripts").assert_marks();
}

#[test]
#[ignore = "slow"]
fn every_worker_finds_the_program_by_its_path_in_the_target_folder() {
    let program = r#"fn main() {
        let load = std::env::args().count();
        println!("{}", load + 1); // is: all-killed
        println!("{} {} {} {}", load + 2, load + 3, load + 4, load + 5); // is: all-undetected
    }"#;
    // The test is slow enough for the second worker to get some mutants.
    let test = r#"#[test] fn prints() {
        std::thread::sleep(std::time::Duration::from_millis(200));
        assert!(std::process::Command::new("target/debug/scales").output().unwrap().stdout.starts_with(b"2"));
    }"#;
    let repo = Repo::with_files(&[("Cargo.toml", MANIFEST), ("src/main.rs", program), ("tests/more.rs", test)]);
    let run = repo.judge(&["--jobs=2", ARITHMETIC]);
    assert!(run.mutants().iter().all(|mutant| mutant.engine == "fast"), "{}", run.stderr);
}

#[test]
#[ignore = "slow"]
fn tests_run_one_at_a_time_where_a_script_runs_them_so() {
    let repo = scales_with(r#"#[test] fn alone() { assert_eq!(std::env::var("RUST_TEST_THREADS").unwrap(), "1") }"#);
    repo.write("Makefile", "test:\n\tcargo test -- --test-threads 1\n");
    repo.assert_engines_agree(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn a_toolchain_that_is_missing_is_named_without_a_backtrace() {
    let repo = scales_with("");
    repo.write(
        "polymut.toml",
        "[[project]]\npath = '.'\nenv = { RUSTUP_TOOLCHAIN = 'absent', RUST_BACKTRACE = '1' }\n",
    );
    let run = repo.polymut(&["run"]);
    run.assert_exit(3).assert_says("install the project's toolchain");
    assert!(!run.stderr.contains("Stack backtrace"), "{}", run.stderr);
}

#[test]
fn a_dependency_is_built_once_in_either_layout_of_cargos_build_folder() {
    for has_new_layout in ["false", "true"] {
        let library =
            "pub fn net(load: i32) -> i32 { load - tare::TARE }\n#[test] fn runs() { assert_eq!(net(3), 1) }\n";
        let repo = Repo::with_files(&[("src/lib.rs", library)]);
        let (log, vendor) = (repo.shared("builds"), repo.outside("vendor"));
        let script = format!("fn main() {{ std::fs::write({log:?}, \"built\").unwrap() }}");
        for (file, text) in [
            ("Cargo.toml", "[package]\nname = 'tare'\nversion = '1.0.0'\n[lib]\npath = 'lib.rs'\n"),
            (".cargo-checksum.json", r#"{"files": {}}"#),
            ("lib.rs", "pub const TARE: i32 = 2;"),
            ("build.rs", &script),
        ] {
            std::fs::create_dir_all(vendor.join("tare")).unwrap();
            std::fs::write(vendor.join("tare").join(file), text).unwrap();
        }
        let source = format!("[source.crates-io]\nreplace-with = 'own'\n[source.own]\ndirectory = {vendor:?}\n");
        repo.write(".cargo/config.toml", format!("{source}[unstable]\nbuild-dir-new-layout = {has_new_layout}\n"));
        repo.write("Cargo.toml", format!("{MANIFEST}[dependencies]\ntare = '1'\n"));
        repo.write("polymut.toml", "[[project]]\npath = '.'\nenv = { RUSTC_BOOTSTRAP = '1' }\n");
        let status_and_builds = || {
            std::fs::write(&log, "").unwrap();
            let mutant = repo.judge(&["--jobs=1", ARITHMETIC]).mutant("load + tare::TARE");
            assert!(mutant.engine == "fast" && !mutant.reused);
            (mutant.status, std::fs::read_to_string(&log).unwrap())
        };
        assert_eq!(status_and_builds(), ("Killed".to_owned(), "built".to_owned()));
        repo.edit("src/lib.rs", "assert_eq!(net(3), 1)", "net(3);");
        assert_eq!(status_and_builds(), ("Survived".to_owned(), String::new()), "{has_new_layout}");
    }
}
