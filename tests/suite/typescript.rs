//! TypeScript and JavaScript, end to end, against the real vitest and Jest.

use crate::support::Repo;
use crate::support::samples::ARITHMETIC;

const VITEST: &str = r#"{ "type": "module", "scripts": { "test": "vitest" } }"#;
/// The test notices the mutant of the first function alone.
const SCALES: &str = "export const net = (gross) => gross - 2 // is: all-detected
export const tare = (gross) => gross + 3 // is: all-undetected
";
const SCALES_TEST: &str = "import { expect, test } from 'vitest'
import { net, tare } from './scales.js'
test('weights', () => expect([net(10), tare(10) > 0]).toEqual([8, true]))
";

fn with_packages(repo: Repo, tool: &str) -> Repo {
    repo.install_node_modules(".", tool);
    repo
}

/// A project of [`SCALES`], with these files added or put in the place of its own.
fn scales(files: &[(&str, &str)]) -> Repo {
    let own = [("package.json", VITEST), ("scales.js", SCALES), ("scales.test.js", SCALES_TEST)];
    Repo::with_files(&[&own, files].concat())
}

#[test]
fn module_state_mocks_timers_and_snapshots_are_judged_alike_by_vitest_3_and_4_and_the_plain_engine() {
    let repo = with_packages(Repo::fixture("typescript/harbour"), "vitest4");
    let run = repo.judge_fast(&[]);
    assert!(run.mutant("metres <= 30").advice.contains("metres == 30 (metres was 12 to 45)"));
    run.assert_agrees_with(repo.polymut(&["run", "--engine=plain", "src/berths.ts:1-18", ARITHMETIC]).assert_exit(0));
    run.assert_agrees_with(&with_packages(Repo::fixture("typescript/harbour"), "vitest3").judge(&["--jobs=2"]));
}

#[test]
fn hostile_mutants_get_true_verdicts_and_spoil_no_later_trial() {
    let repo = with_packages(Repo::fixture("typescript/wreck"), "vitest4");
    repo.write("polymut.toml", "[timeouts]\ngrace = 2\n");
    let run = repo.judge_fast(&["--operator=condition"]);
    assert_eq!(run.statuses_of("true"), ["Timeout", "Timeout", "Killed", "Killed", "Killed", "Survived", "Survived"]);
    assert!(run.mutants().iter().all(|mutant| mutant.replacement == "true" || mutant.status == "Survived"));
}

#[test]
fn a_member_of_a_workspace_is_judged_through_its_link_by_a_sibling() {
    let repo = Repo::with_files(&[
        ("package.json", r#"{ "workspaces": ["scales", "shop"], "scripts": { "test": "vitest" } }"#),
        ("scales/package.json", r#"{ "name": "scales", "type": "module", "exports": "./scales.js" }"#),
        ("scales/scales.js", SCALES),
        ("shop/package.json", r#"{ "name": "shop", "type": "module" }"#),
        ("shop/shop.test.js", &SCALES_TEST.replace("./scales.js", "scales")),
    ]);
    let repo = with_packages(repo, "vitest4");
    repo.shell("ln -s ../scales node_modules/scales");
    repo.assert_engines_agree(&[ARITHMETIC]);
}

#[test]
fn a_coverage_threshold_of_jest_kills_nothing() {
    let jest = r#"{ "collectCoverage": true, "coverageThreshold": { "global": { "lines": 100 } } }"#;
    let repo = Repo::with_files(&[
        ("package.json", &format!(r#"{{ "scripts": {{ "test": "jest" }}, "jest": {jest} }}"#)),
        ("scales.js", &(SCALES.replace("export const ", "exports.") + "exports.idle = () => null\n")),
        ("scales.test.js", "const { net } = require('./scales')\ntest('net', () => expect(net(10)).toBe(8))\n"),
    ]);
    with_packages(repo, "jest").judge(&[ARITHMETIC]).assert_says("this is Jest");
}

#[test]
fn any_test_script_is_run_by_the_plain_engine() {
    let test = "import assert from 'node:assert'\nimport { net } from './scales.js'\nassert.equal(net(10), 8)\n";
    let manifest = VITEST.replace("vitest", "node --test");
    let run = scales(&[("package.json", &manifest), ("scales.test.js", test)]).judge(&[ARITHMETIC]);
    assert!(run.mutants().iter().all(|mutant| mutant.engine == "plain"));
}

#[test]
fn a_failing_test_stops_the_project_and_is_shown() {
    let test = format!("{SCALES_TEST}test('broken', () => {{ throw new Error('the spring is bent') }})\n");
    let run = with_packages(scales(&[("scales.test.js", &test)]), "vitest4").polymut(&["run"]);
    run.assert_exit(3).assert_says("the spring is bent").assert_says("args = ");
}

#[test]
fn odd_text_in_an_odd_folder_is_judged_as_clean_text_is() {
    let repo = Repo::named("l'été [a] 1");
    let odd = SCALES.replace("=> ", "=>\t/* 😀 */ ").replace("gross", "größe").replace('\n', "\r\n");
    repo.write("package.json", VITEST);
    repo.write("scales.js", format!("\u{feff}{}", odd.trim_end()));
    repo.write("scales.test.js", SCALES_TEST);
    with_packages(repo, "vitest4").assert_engines_agree(&[ARITHMETIC]);
}
