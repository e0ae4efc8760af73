//! A run on some files builds and tests only the modules that can depend on them.
//!
//! In each build, `till` uses `prices`, which uses `coins`, and `garden` has nothing to do with them.

use crate::gradle;
use crate::support::samples::ARITHMETIC;
use crate::support::{Repo, Run, tools};

const RUST_PRICES: &str = "pub fn net(gross: i32) -> i32 {\n    gross - 2\n}\n";

fn write_crate(repo: &Repo, name: &str, manifest: &str, code: &str) {
    let package = format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
    repo.write(&format!("{name}/Cargo.toml"), format!("{package}[lib]\ndoctest = false\n{manifest}"));
    repo.write(&format!("{name}/src/lib.rs"), code);
}

fn workspace() -> Repo {
    let members = "[workspace]\nresolver = \"2\"\nmembers = [\"coins\", \"prices\", \"till\", \"garden\"]\n";
    let repo = Repo::with_files(&[("Cargo.toml", members)]);
    write_crate(
        &repo,
        "coins",
        "[features]\nstrict = []\n",
        "pub const IS_STRICT: bool = cfg!(feature = \"strict\");\n",
    );
    write_crate(&repo, "prices", "[dependencies]\ncoins.path = \"../coins\"\n", RUST_PRICES);
    write_till(&repo, "assert_eq!(prices::net(10), 8)");
    write_crate(&repo, "garden", "", "pub fn rows() -> i32 {\n    3\n}\n");
    repo
}

fn write_till(repo: &Repo, check: &str) {
    let uses = "[dependencies]\ncoins.path = \"../coins\"\nprices.path = \"../prices\"\n";
    write_crate(repo, "till", uses, &format!("#[test]\nfn net() {{\n    {check};\n}}\n"));
}

#[track_caller]
fn judge_prices(repo: &Repo, engine: &str) -> Run {
    let run = repo.judge(&["prices", ARITHMETIC, "--jobs=1", "--no-cache", &format!("--engine={engine}")]);
    let mutant = run.mutant("gross + 2");
    assert_eq!((&*mutant.status, &*mutant.engine), ("Killed", engine), "{}", run.stderr);
    run
}

#[test]
fn cargo_leaves_out_the_members_that_do_not_use_the_changed_one() {
    let repo = workspace();
    repo.write("garden/src/lib.rs", "pub fn rows() -> i32 {\n    missing\n}\n");
    repo.write("coins/tests/red.rs", "#[test]\nfn red() {\n    panic!()\n}\n");
    judge_prices(&repo, "fast");
    judge_prices(&repo, "plain");
    repo.polymut(&["run", "prices", ARITHMETIC, "--verify=1"]).assert_exit(3).assert_says("missing");
}

#[test]
fn cargo_keeps_a_member_that_turns_a_feature_on() {
    let repo = workspace();
    write_till(&repo, "assert!(!coins::IS_STRICT || prices::net(10) == 8)");
    write_crate(
        &repo,
        "garden",
        "[dependencies]\ncoins = { path = \"../coins\", features = [\"strict\"] }\n",
        "pub fn rows() {}\n",
    );
    judge_prices(&repo, "fast");
}

#[test]
fn a_member_that_finds_another_by_its_path_is_tested() {
    let repo = workspace();
    write_till(&repo, "prices::net(10)");
    let test = "#[path = \"../../prices/src/lib.rs\"]\nmod prices;\n#[test]\nfn net() {\n    assert_eq!(prices::net(10), 8);\n}\n";
    repo.write("garden/tests/net.rs", test);
    judge_prices(&repo, "plain");
}

#[test]
#[ignore = "slow"]
fn a_member_that_starts_a_program_through_a_helper_crate_is_tested() {
    let repo = workspace();
    repo.write("prices/src/main.rs", "fn main() {\n    print!(\"{}\", prices::net(10));\n}\n");
    repo.write("prices/tests/built.rs", "#[test]\nfn built() {\n    prices::net(10);\n}\n");
    let helper = "pub fn run() -> Vec<u8> {
        let program = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join(\"prices\");
        std::process::Command::new(program).output().unwrap().stdout\n}\n";
    write_crate(&repo, "garden", "", helper);
    let test = "#[test]\nfn net() {\n    assert_eq!(garden::run(), b\"8\");\n}\n";
    write_crate(&repo, "till", "[dev-dependencies]\ngarden.path = \"../garden\"\n", test);
    judge_prices(&repo, "plain");
}

#[test]
fn what_some_modules_have_read_does_not_show_that_a_change_is_unread() {
    let repo = workspace();
    repo.write("garden/rows.txt", "3");
    repo.write("garden/tests/rows.rs", "#[test]\nfn rows() {\n    std::fs::read(\"rows.txt\").unwrap();\n}\n");
    repo.branch_off();
    repo.judge(&["prices", ARITHMETIC]);
    repo.write("garden/rows.txt", "4");
    assert_eq!(repo.judge(&["--since=main", ARITHMETIC]).mutant("gross + 2").status, "Killed");
}

#[test]
fn modules_with_no_tests_do_not_make_a_project_untested() {
    let repo = workspace();
    let run = repo.judge(&["garden"]);
    assert!(run.mutants().iter().all(|mutant| mutant.status == "NoCoverage") && !run.mutants().is_empty());
    assert!(!run.stderr.contains("it has no tests"), "{}", run.stderr);
}

/// Writes the code of a Java build in which only the tests of `prices` and `till` can pass.
fn write_java(repo: &Repo) {
    let test = |name: &str, check: &str| {
        format!("class {name} {{ @org.junit.jupiter.api.Test void it() {{ assert {check}; }} }}")
    };
    repo.write("coins/src/main/java/Coins.java", "class Coins {}");
    repo.write("coins/src/test/java/CoinsTest.java", test("CoinsTest", "false"));
    repo.write(
        "prices/src/main/java/Prices.java",
        "class Prices extends Coins { static int net(int gross) { return gross - 2; } }",
    );
    repo.write("till/src/test/java/TillTest.java", test("TillTest", "Prices.net(10) == 8"));
    repo.write("garden/src/main/java/Garden.java", "class Garden extends Missing {}");
}

fn reactor() -> Repo {
    let repo = Repo::named("repo");
    write_java(&repo);
    let modules = "<module>coins</module><module>prices</module><module>till</module><module>garden</module>";
    let parent = include_str!("../../fixtures/example/members/pom.xml");
    repo.write(
        "pom.xml",
        parent.replace(
            "<properties>",
            &format!("<packaging>pom</packaging><modules>{modules}</modules><properties><used>prices</used>"),
        ),
    );
    let named =
        |artifact: &str| format!("<groupId>bikes</groupId><artifactId>{artifact}</artifactId><version>0.1.0</version>");
    for (module, used) in [("coins", None), ("prices", Some("coins")), ("till", Some("${used}")), ("garden", None)] {
        let uses = String::from_iter(used.map(|used| format!("<dependency>{}</dependency>", named(used))));
        let own = format!(
            "<parent>{}</parent><artifactId>{module}</artifactId><dependencies>{uses}</dependencies>",
            named("members")
        );
        repo.write(&format!("{module}/pom.xml"), format!("<project><modelVersion>4.0.0</modelVersion>{own}</project>"));
    }
    repo
}

fn gradle_build(version: &str) -> Repo {
    let script = "subprojects {
        apply plugin: 'java-library'
        repositories { mavenCentral() }
        dependencies {
            testImplementation 'org.junit.jupiter:junit-jupiter:5.14.4'
            testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
        }
        test { useJUnitPlatform() }
    }
    project(':prices') { dependencies { api project(':coins') } }
    project(':till') { dependencies { testImplementation project(':prices') } }";
    let repo = Repo::with_files(&[
        ("settings.gradle", "include 'coins', 'prices', 'till', 'garden'"),
        ("build.gradle", script),
    ]);
    write_java(&repo);
    gradle::configure(&repo, &["."], version, "");
    repo
}

#[test]
fn maven_tests_the_users_of_a_module_and_only_builds_what_they_need() {
    judge_prices(&reactor(), "fast");
}

#[test]
#[ignore = "slow"]
fn maven_4_and_the_plain_engine_leave_out_the_same_modules() {
    let repo = reactor();
    judge_prices(&repo, "plain");
    let path = format!("{}:{}", tools("maven-4/bin").display(), std::env::var("PATH").unwrap());
    repo.write("polymut.toml", format!("[[project]]\npath = \".\"\nenv = {{ PATH = {path:?} }}\n"));
    judge_prices(&repo, "fast");
}

#[test]
#[ignore = "slow"]
fn a_test_task_whose_framework_cannot_start_is_not_taken_for_one_with_no_tests() {
    let repo = gradle_build("gradle-8");
    repo.write("settings.gradle", "include 'coins', 'prices', 'till'");
    // Gradle's own launcher is too old for this JUnit.
    repo.edit("build.gradle", "testRuntimeOnly 'org.junit.platform:junit-platform-launcher'", "");
    repo.polymut(&["run", ARITHMETIC]).assert_exit(3).assert_says("Its tests fail even with no mutant");
}

#[test]
#[ignore = "slow"]
fn gradle_runs_the_test_tasks_that_depend_on_a_subproject() {
    judge_prices(&gradle_build("gradle"), "fast");
    judge_prices(&gradle_build("gradle"), "plain");
    judge_prices(&gradle_build("gradle-7"), "fast");
}
