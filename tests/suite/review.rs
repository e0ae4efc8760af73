//! No change approves its own exclusions.

use crate::support::Repo;
use crate::support::history::FARE;
use crate::support::samples::{DOOR_CHECK, FEW};

const NEW_CODE: &str = "\n\ndef is_senior(age):\n    return age > 64\n";
const GATED: [&str; 3] = ["run", "--since=main", "--fail-on-new-survivors"];

/// Its branch adds a function with no test.
fn with_untested_change(config: &str) -> Repo {
    let repo = Repo::named("repo");
    repo.write_fares("fares");
    repo.write("polymut.toml", config);
    repo.branch_off();
    repo.write("fares/fare.py", repo.read("fares/fare.py") + NEW_CODE);
    repo
}

#[track_caller]
fn assert_needs_approval(repo: &Repo, command: &[&str], listed: &str) {
    repo.polymut(command).assert_exit(1).assert_says("not in force").assert_says(listed);
    repo.polymut(&[command, &["--accept-exclusions"]].concat())
        .assert_exit(0)
        .assert_says("accepted")
        .assert_says(listed);
}

#[test]
fn a_new_decision_is_held_back_until_it_is_accepted_or_merged() {
    let repo = with_untested_change("operators = ['boundary']");
    repo.triage(&repo.polymut(&GATED).mutant("age >= 64").id, "not-actionable", "trust me");
    assert_needs_approval(&repo, &GATED, "`age > 64 → age >= 64`, not-actionable: trust me");
    repo.polymut(&["report", "--format=markdown"]).assert_says("trust me").assert_says("Exclusions: 1 mutant");

    repo.git("add polymut-triage.toml");
    repo.git("commit -q -m decide");
    assert!(!repo.judge(&["--since=HEAD", "--fail-on-new-survivors"]).stdout.contains("adds exclusions"));
}

#[test]
fn a_new_marker_is_held_back_but_an_old_one_covers_new_code() {
    let repo = with_untested_change("");
    repo.edit("fares/fare.py", "def is_senior", "# polymut: skip too hard\ndef is_senior");
    assert_needs_approval(&repo, &GATED, "fares/fare.py:9: a skip comment or annotation skips");
    repo.commit();
    repo.edit("fares/fare.py", "64", "66");
    repo.judge(&["--since=HEAD", "--fail-on-new-survivors"]);
}

#[test]
fn checking_a_change_s_survivors_again_approves_nothing() {
    let again = ["run", "--survivors", "--fail-on-new-survivors"];
    let repo = with_untested_change("operators = ['boundary']");
    let survivor = repo.polymut(&GATED).mutant("age >= 64").id;
    repo.triage(&survivor, "not-actionable", "trust me");
    repo.polymut(&again).assert_exit(1).assert_says("not in force").assert_says("not-actionable: trust me");
    let accepted = repo.polymut(&[&again[..], &["--accept-exclusions"]].concat());
    accepted.assert_exit(4).assert_says("accepted").assert_says("No gate can pass under --survivors");
    repo.judge(&["--survivors"]).assert_says("accepted");

    let repo = with_untested_change("operators = ['boundary']");
    repo.polymut(&GATED).assert_exit(1);
    repo.edit("fares/fare.py", "def is_senior", "# polymut: skip too hard\ndef is_senior");
    repo.polymut(&again).assert_exit(1).assert_says("fares/fare.py:9: a skip comment or annotation skips");
}

/// Its tests are a shell command, and its branch has no change yet.
fn door_on_a_branch(config: &str) -> Repo {
    let repo = Repo::door_judged_by("sh check.sh");
    repo.write("check.sh", DOOR_CHECK);
    repo.write("polymut.toml", format!("operators = ['boundary']\n{config}\n{}", repo.read("polymut.toml")));
    repo.write("spare.py", FARE);
    repo.write("vendor/old.py", "a = b > 1\n");
    repo.write("wire.py", "# @generated\na = b > 2\n");
    repo.branch_off();
    repo
}

#[test]
fn a_new_generated_header_is_held_back_but_an_old_one_covers_new_code() {
    let repo = door_on_a_branch("");
    repo.write("wire.py", repo.read("wire.py") + NEW_CODE);
    repo.write("vendor/old.py", repo.read("vendor/old.py") + NEW_CODE);
    repo.polymut(&GATED).assert_exit(0).assert_says("2 files not judged: 1 third-party, 1 generated.");
    repo.write("spare.py", format!("# @generated\n{FARE}{NEW_CODE}"));
    assert_needs_approval(&repo, &GATED, "spare.py: a new header marks it as generated");
}

#[test]
fn code_that_the_change_puts_where_it_is_not_judged_leaves_the_gate_open() {
    for (edit, place) in [
        ("mkdir generated && echo 'a = b > 3' >generated/new.py", "generated/new.py: the change writes code here"),
        ("mkdir .own && echo 'a = b > 3' >.own/new.py && git add .own", "`.own` is hidden"),
        ("mv spare.py vendor", "vendor/spare.py: spare.py was a source before the change"),
        ("mkdir tests && mv spare.py tests", "now it counts as test code"),
        ("sed -i '/project\\|path\\|command/d' polymut.toml && touch a b c d", "now no project has it"),
        ("mkdir old && mv spare.py old", "now `exclude` in polymut.toml matches it"),
    ] {
        let repo = door_on_a_branch("exclude = ['/old']");
        repo.shell(edit);
        repo.polymut(&GATED).assert_exit(4).assert_says(place).assert_says("--accept-exclusions");
        repo.polymut(&[&GATED[..], &["--accept-exclusions"]].concat()).assert_exit(0).assert_says(place);
    }
}

#[test]
fn a_new_module_that_its_declaration_skips_leaves_the_gate_open() {
    let repo = Repo::with_files(&[("Cargo.toml", "[package]\nname = 'a'"), ("src/lib.rs", "")]);
    repo.branch_off();
    repo.write("src/lib.rs", "#[cfg_attr(test, mutants::skip)]\npub mod sum;\n");
    repo.write("src/sum.rs", "pub fn next(a: u8) -> u8 { a + 1 }");
    repo.polymut(&GATED).assert_exit(4).assert_says("no gate can pass on src/sum.rs");
}

#[test]
fn a_new_marker_on_the_declaration_of_an_unchanged_module_leaves_the_gate_open() {
    let repo = Repo::with_files(&[("Cargo.toml", "[package]\nname = 'a'"), ("src/lib.rs", "pub mod sum;\n")]);
    repo.write("src/sum.rs", "pub fn next(a: u8) -> u8 { a + 1 }");
    repo.branch_off();
    repo.write("src/lib.rs", "#[cfg_attr(test, mutants::skip)]\npub mod sum;\n");
    repo.polymut(&GATED).assert_exit(4).assert_says("no gate can pass on src/sum.rs");
}

#[test]
fn settings_that_come_by_a_rename_or_through_a_link_are_held_back() {
    let gained = "`exclude` has gained door.py";
    for change in ["ln -sf lax.toml polymut.toml", "cp lax.toml own.toml"] {
        let repo = Repo::door_judged_by(DOOR_CHECK);
        repo.write("lax.toml", format!("exclude = ['door.py']\n{}", repo.read("polymut.toml")));
        repo.shell("mv polymut.toml own.toml && ln -s own.toml polymut.toml");
        repo.branch_off();
        repo.shell(change);
        repo.write("door.py", repo.read("door.py") + NEW_CODE);
        let run = repo.polymut(&[&GATED[..], &["--operator=boundary"]].concat());
        run.assert_exit(1).assert_says("not in force").assert_says(gained);
        assert!(!run.stdout.contains("`command` of"), "{}", run.stdout);
    }
    let repo = Repo::with_files(&[("lax.toml", "exclude = ['door.py']\n")]);
    repo.write_fares("fares");
    repo.branch_off();
    repo.git("mv lax.toml polymut.toml");
    repo.polymut(&GATED).assert_says("not in force").assert_says(gained);
}

#[test]
fn a_script_needs_a_review_in_whichever_folder_the_command_starts_it() {
    for settings in ["working-directory = 'ci'\ncommand = 'sh check.sh'", "command = 'cd ../ci && sh check.sh'"] {
        let repo = Repo::with_files(&[("app/a.py", "a = b > 1\n"), ("ci/check.sh", "grep -q 'b > 1' ../app/a.py")]);
        repo.write("polymut.toml", format!("operators = ['boundary']\n[[project]]\npath = 'app'\n{settings}"));
        repo.branch_off();
        repo.shell("echo 'c = b > 2' >>app/a.py && cp app/a.py ci/a.txt");
        repo.write("ci/check.sh", "cmp ../app/a.py a.txt");
        repo.polymut(&GATED).assert_exit(4).assert_says("ci/check.sh has changed");
    }
}

#[test]
fn a_command_that_fails_after_any_edit_passes_no_gate_until_it_is_accepted() {
    for (file, old, listed) in [
        ("polymut.toml", "sh check.sh", "`command` of `.` has changed"),
        ("check.sh", DOOR_CHECK, "check.sh has changed"),
    ] {
        let repo = door_on_a_branch("exclude = ['spare.py']");
        repo.write("door.py", repo.read("door.py") + NEW_CODE);
        repo.shell("cp door.py door.txt");
        repo.edit(file, old, "cmp door.py door.txt");
        repo.polymut(&GATED).assert_exit(4).assert_says(listed).assert_says("--accept-exclusions");
        repo.polymut(&[&GATED[..], &["--accept-exclusions"]].concat()).assert_exit(0).assert_says(listed);
    }
}

#[test]
fn the_test_script_of_a_package_needs_a_review_and_its_other_fields_do_not() {
    let package = r#"{"version": "1", "scripts": {"test": "npm run check", "check": "grep -q 'b > 1' a.js"}}"#;
    let repo = Repo::with_files(&[("package.json", package), ("a.js", "a = b > 1\n")]);
    repo.branch_off();
    let gated = || repo.polymut(&[&GATED[..], &["--operator=boundary"]].concat());
    repo.write("a.js", "c = b > 1\n");
    repo.edit("package.json", r#""1""#, r#""2""#);
    gated().assert_exit(0);
    repo.edit("package.json", "'b > 1'", "'c = b > 1'");
    gated().assert_exit(4).assert_says("package.json: its test script has changed");
}

#[test]
fn a_task_that_the_tests_depend_on_needs_a_review_and_other_tasks_do_not() {
    let package = r#"{"scripts": {"test": "grep -q 'b > 1' a.js"}}"#;
    let tasks = r#"{"tasks": {"test": {"dependsOn": ["^pack"]}, "pack": {"dependsOn": ["one"]}, "lint": {"dependsOn": ["two"]}}}"#;
    let repo = Repo::with_files(&[("package.json", package), ("turbo.json", tasks), ("a.js", "a = b > 1\n")]);
    repo.branch_off();
    let gated = || repo.polymut(&[&GATED[..], &["--operator=boundary"]].concat());
    repo.write("a.js", "c = b > 1\n");
    repo.edit("turbo.json", "two", "three");
    gated().assert_exit(0);
    repo.edit("turbo.json", "one", "four");
    gated().assert_exit(4).assert_says("turbo.json: its test script has changed");
}

#[test]
fn code_that_moves_into_the_sources_is_new_and_a_source_that_moves_is_not() {
    let repo = Repo::door_judged_by("grep -q 'hour >= 9' *door.py");
    repo.write("vendor/bell.py", "a = b > 1\n");
    repo.branch_off();
    let gated = || repo.polymut(&[&GATED[..], &["--operator=boundary"]].concat());
    repo.shell("git mv door.py front_door.py");
    gated().assert_exit(0);
    repo.shell("git mv vendor/bell.py bell.py");
    assert_eq!(gated().assert_exit(1).mutant("b >= 1").status, "Survived");
}

#[test]
fn a_script_that_the_commands_script_calls_needs_a_review() {
    let repo = Repo::door_judged_by("sh ci/all.sh");
    repo.write("ci/all.sh", "sh \"$(dirname \"$0\")/unit.sh\"\n");
    repo.write("ci/unit.sh", "grep -q hour door.py\n");
    repo.branch_off();
    repo.edit("door.py", "hour > 21", "hour > 22");
    repo.write("ci/unit.sh", "grep -q 'hour > 22' door.py\n");
    repo.polymut(&[&GATED[..], &["--operator=boundary"]].concat()).assert_exit(4).assert_says("ci/unit.sh has changed");
}

#[test]
fn a_project_that_moves_keeps_its_gate() {
    let table = |path: &str| format!("[[project]]\npath = '{path}'\ncommand = 'grep -q b bell.py'\n");
    let (gated, code) = (table("old") + "break = 50", "a = b > 1\n".repeat(9));
    let repo = Repo::with_files(&[("old/bell.py", &code), ("polymut.toml", &gated)]);
    repo.branch_off();
    repo.shell("git mv old new");
    repo.write("new/bell.py", code + "c = b > 2\n");
    repo.write("polymut.toml", table("new"));
    assert_ne!(repo.polymut(&[&GATED[..2], &["--operator=boundary"]].concat()).code, Some(0));
}

#[test]
fn lower_limits_on_trials_are_held_back() {
    let repo = door_on_a_branch("");
    repo.write("polymut.toml", format!("memory = 64\n{}[timeouts]\nfactor = 1\ngrace = 0", repo.read("polymut.toml")));
    let run = repo.polymut(&GATED);
    for limit in ["`memory` is lowered from 4096 to 64", "`factor` is lowered from 3 to 1", "`grace` is lowered"] {
        run.assert_says("not in force").assert_says(limit);
    }
}

#[test]
fn a_narrower_configuration_and_an_eased_gate_are_held_back() {
    let project_gate = "[[project]]\npath = 'fares'\nbreak = 50";
    for (before, after, listed) in [
        ("break = 50", "break = 50\nexclude = ['fare.py']", "`exclude` has gained fare.py"),
        ("break = 50", "break = 50\ninclude = ['other']", "`include` is narrowed to other"),
        (
            "break = 50\noperators = ['boundary', 'bitwise']",
            "break = 50\noperators = ['bitwise']",
            "`operators` has lost boundary",
        ),
        ("break = 50", "break = 0", "`break` is eased from 50 to 0"),
        ("max-crap = 1", "", "`max-crap` is eased from 1 to none"),
        (project_gate, "", "`break` of fares is eased from 50 to none"),
    ] {
        let repo = with_untested_change(before);
        repo.write("polymut.toml", after);
        assert_needs_approval(&repo, &GATED[..2], listed);
    }
}

#[test]
fn a_baseline_shows_how_the_exclusions_have_grown() {
    let repo = Repo::fares();
    repo.judge(&[FEW, "--report=json=../before.json"]);
    repo.edit("fares/fare.py", "age < 12", "age < 12  # polymut: skip");
    repo.judge(&[FEW, "--baseline=../before.json"])
        .assert_says("Exclusions: 2 mutants, 0 by triage and 2 by markers or globs. The baseline had 0 (+2).");
}
