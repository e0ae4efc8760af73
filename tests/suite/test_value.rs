//! `polymut tests`, and the whole loop from survivor to test in each language.

use serde_json::{Value, json};

use crate::support::Repo;
use crate::support::samples::FEW;

/// The file, what it starts and ends with, and a test of a boundary, one that repeats an older one, and one that checks nothing.
const NEW_TESTS: [(&str, &str, &str); 4] = [
    (
        "fares/tests/limits.rs",
        "use fares::*;",
        "#[test] fn at_the_limit() { assert!(!is_overdue(720)); }
         #[test] fn once_more() { assert!(is_overdue(1440)); }
         #[test] fn lax() { is_overdue(5); }",
    ),
    (
        "fleet/tests/test_limits.py",
        "from fleet.service import *\n",
        "def test_at_the_limit(): assert needs_service(800, False)\ndef test_once_more(): assert needs_service(1200, False)\ndef test_lax(): needs_service(5, False)\n",
    ),
    (
        "booking/src/limits.test.ts",
        "import { expect, it } from 'vitest'; import { canBook } from './station.js'; const pier = { name: '', bikes: 4 };",
        "it('at_the_limit', () => expect(canBook(pier, 4)).toBe(true));
         it('once_more', () => expect(canBook(pier, 2)).toBe(true));
         it('lax', () => { canBook(pier, 1); });",
    ),
    (
        "members/src/test/java/bikes/LimitsTest.java",
        "package bikes; import org.junit.jupiter.api.*;",
        "class LimitsTest {
           Member after(int rides) { Member member = new Member(); while (rides-- > 0) member.finishRide(); return member; }
           @Test void at_the_limit() { Assertions.assertTrue(after(3).isRegular()); }
           @Test void once_more() { Assertions.assertTrue(after(5).isRegular()); }
           @Test void lax() { after(1).isRegular(); }
         }",
    ),
];

fn named<'a>(tests: &'a [Value], file: &str, name: &str) -> &'a Value {
    let is_it = |test: &&Value| test["file"] == file && test["name"].as_str().unwrap().ends_with(name);
    tests.iter().find(is_it).unwrap_or_else(|| panic!("no {name} of {file} in {tests:#?}"))
}

#[test]
#[ignore = "slow"]
fn in_each_language_a_brief_leads_to_a_test_whose_value_is_known() {
    let repo = Repo::example();
    repo.write(".gitignore", "node_modules\n");
    repo.branch_off();
    repo.judge(&[FEW]);
    let briefs = repo.polymut(&["brief", "--json"]).json();
    for test_file in [
        "fares/tests/fares.rs",
        "fleet/tests/test_service.py",
        "booking/src/station.test.ts",
        "members/src/test/java/bikes/MemberTest.java",
    ] {
        assert!(
            briefs.iter().any(|it| it["testFile"] == test_file && it["diagnosis"] == "never-infected"),
            "{briefs:#?}"
        );
    }

    NEW_TESTS.iter().for_each(|(file, start, tests)| repo.write(file, format!("{start}\n{tests}")));
    let again = repo.judge(&["--survivors"]);
    assert_eq!(
        again.assert_says("6 survivors, now 2.").stdout.matches("at_the_limit\n").count(),
        4,
        "{}",
        again.stdout
    );

    let tests = repo.polymut(&["tests", FEW, "--since=main", "--json"]).assert_exit(0).json();
    assert_eq!(tests.len(), 12);
    for (file, ..) in NEW_TESTS {
        let worth = |name| {
            let test = named(&tests, file, name);
            json!([
                test["kills"] != 0,
                test["soleKills"],
                test["funnel"]["newKills"],
                test["funnel"]["stable"],
                test["smell"]
            ])
        };
        assert_eq!(worth("at_the_limit"), json!([true, 1, 1, true, null]), "{file}");
        assert_eq!(worth("once_more"), json!([true, 0, 0, true, null]), "{file}");
        assert_eq!(worth("lax"), json!([false, 0, 0, true, "asserts-nothing"]), "{file}");
    }
}

#[test]
fn the_matrix_counts_every_killer_also_of_endless_mutants_and_of_those_at_import() {
    let code =
        "STEP = 4 - 3\n\n\ndef climb(floor):\n    while floor < 3:\n        floor = floor + STEP\n    return floor\n";
    let tests = "from lift import climb\n\ndef test_low(): assert climb(0) == 3\ndef test_top(): assert climb(5) == 5\ndef test_some(): assert climb(1) is not None\n";
    let repo = Repo::with_files(&[("lift.py", code), ("test_lift.py", tests), ("pytest.ini", "")]);
    let tests = repo.polymut(&["tests", "--operator=arithmetic", "--json"]).json();
    let counts = |it: &Value| json!([it["kills"], it["soleKills"], it["repeatedBy"]]);
    assert_eq!(
        Vec::from_iter(tests.iter().map(counts)),
        [json!([2, 1, null]), json!([0, 0, null]), json!([1, 0, "test_lift.py::test_low"])]
    );
    let run = repo.polymut(&["tests", "--operator=arithmetic,boundary"]);
    run.assert_says("kill none. Assert on the results of the code that they run:\n  test_lift.py::test_top\n")
        .assert_says("that a value exists");
    assert!(run.report.is_null());
}

#[test]
fn a_new_test_that_fails_or_is_flaky_is_named_as_such() {
    let repo = Repo::fares();
    let count = repo.shared("count");
    let tests = format!(
        "from fare import *\n\ndef test_wrong(): assert is_child(40)\n\ndef test_twelve(): assert not is_child(12)\n\n\
         def test_moody():\n    with open({count:?}, 'a') as runs:\n        runs.write('.')\n        assert runs.tell() % 4\n"
    );
    repo.write("fares/test_new.py", tests);
    let run = repo.polymut(&["tests", FEW, "--since=main"]);
    for row in
        ["fails +test_new.py::test_wrong", "flaky +test_new.py::test_moody", "1 +keep it +test_new.py::test_twelve"]
    {
        assert!(regex::Regex::new(row).unwrap().is_match(&run.assert_exit(3).stdout), "{}\n{}", run.stdout, run.stderr);
    }
}
