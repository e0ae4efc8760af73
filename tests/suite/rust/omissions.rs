//! Code that the build leaves out.

use super::MANIFEST;
use crate::support::Repo;
use crate::support::samples::ARITHMETIC;

const LIBRARY: &str = r#"
#[cfg(feature = "bulk")]
mod bulk;
#[cfg(target_os = "redox")]
mod redox;
mod testdata;
macro_rules! declare { ($name:ident) => { #[cfg(test)] mod $name; }; }
declare!(helpers);

#[cfg(not(feature = "metric"))]
pub fn pounds(load: u8) -> u8 { load + 1 }

#[cfg(all(feature = "bulk", target_os = "redox"))]
pub fn both(load: u8) -> u8 { load + 2 }

#[test]
fn weights() { assert_eq!(testdata::net(3), 6) }
"#;

#[test]
fn both_engines_say_why_code_is_not_compiled() {
    let features = "[features]\ndefault = [\"metric\"]\nmetric = []\nbulk = []\ncli = []\n";
    let targets = "[lib]\ndoctest = false\n[[bin]]\nname = \"weigh\"\nrequired-features = [\"cli\"]\n";
    let function = |number: u8| format!("pub fn net(load: u8) -> u8 {{ load + {number} }}\n");
    let repo = Repo::with_files(&[
        ("Cargo.toml", &format!("{MANIFEST}{features}{targets}[workspace]\n")),
        ("src/lib.rs", LIBRARY),
        ("src/testdata/mod.rs", &function(3)),
        ("src/bulk.rs", &function(4)),
        ("src/redox.rs", &function(5)),
        ("src/helpers.rs", &function(6)),
        ("src/stray.rs", &function(7)),
        ("src/bin/weigh.rs", &function(8)),
        ("outsider/Cargo.toml", &MANIFEST.replace("scales", "outsider")),
        ("outsider/src/lib.rs", &function(9)),
    ]);
    let reasons = [
        (1, "only while the feature `metric` is off"),
        (2, "another platform"),
        (4, r#"the feature `bulk` is off. Give the project `features = ["bulk"]`"#),
        (5, "another platform"),
        (6, "it is a test"),
        (7, "no `mod` declaration"),
        (8, "the feature `cli` is off"),
        (9, "not among the `members`"),
    ];
    for engine in ["--engine=fast", "--engine=plain"] {
        let run = repo.judge(&["--jobs=1", ARITHMETIC, engine]);
        assert_eq!(run.mutant("load - 3").status, "Killed");
        for (number, reason) in reasons {
            let mutant = run.mutant(&format!("load - {number}"));
            assert!(mutant.status == "Ignored" && mutant.reason.contains(reason), "{engine}: {mutant:#?}");
        }
    }
}

#[test]
#[ignore = "slow"]
fn a_member_that_does_not_build_is_left_out_if_the_usual_command_leaves_it_out() {
    let member = |name: &str| MANIFEST.replace("scales", name) + "[dependencies]\nscales.path = '../scales'\n";
    for (setting, script) in [("default-members = ['scales']", ""), ("", "cargo test --workspace --exclude device")] {
        let repo = Repo::with_files(&[
            (
                "Cargo.toml",
                &format!("[workspace]\nresolver = '3'\nmembers = ['scales', 'checks', 'device']\n{setting}"),
            ),
            ("Makefile", &format!("test:\n\t{script}\n")),
            ("scales/Cargo.toml", MANIFEST),
            ("scales/src/lib.rs", "pub fn net(load: u8) -> u8 { load + 1 }"),
            ("checks/Cargo.toml", &member("checks")),
            ("checks/src/lib.rs", "#[test] fn weights() { assert_eq!(scales::net(3), 4) }"),
            ("device/Cargo.toml", &member("device")),
            ("device/src/lib.rs", "compile_error!(\"no board\"); pub fn blink(load: u8) -> u8 { load + 2 }"),
        ]);
        for engine in ["fast", "plain"] {
            let run = repo.judge(&["--jobs=1", ARITHMETIC, &format!("--engine={engine}")]);
            run.assert_says("are left out, with their tests: `device`.");
            assert_eq!(run.mutant("load - 1").status, "Killed");
            assert_eq!(run.mutant("load - 1").engine, engine);
            assert_eq!(run.mutant("load - 2").status, "Ignored");
        }
    }
}
