//! Jest, on both engines, with its transformers and environments.

use super::runner_samples::*;
use super::with_packages;
use crate::support::Repo;
use crate::support::samples::ARITHMETIC;

const TOLLS_TEST: &str = "import { rebate, toll } from './tolls'
test('tolls', () => expect([toll(3), rebate(9) > 0]).toEqual([12, true]))
";

fn project(tool: &str, script: &str, config: &str, files: &[(&str, &str)]) -> Repo {
    let manifest = format!(r#"{{ "scripts": {{ "test": "{script}" }}, "jest": {config} }}"#);
    with_packages(Repo::with_files(&[&[("package.json", manifest.as_str())], files].concat()), tool)
}

#[test]
fn mocks_timers_snapshots_set_up_and_a_coverage_threshold_are_judged_fast() {
    let run = with_packages(Repo::fixture("typescript/ferry"), "jest").judge_fast(ARITHMETIC_AND_BOUNDARIES);
    assert!(run.mutant("metres >= 6").advice.contains("metres == 6 (metres was 4 to 18)"));
}

#[test]
#[ignore = "slow"]
fn both_engines_agree_under_jest_30() {
    let repo = with_packages(Repo::fixture("typescript/ferry"), "jest30");
    let snapshots = "src/__snapshots__/loads.test.js.snap";
    repo.write(snapshots, repo.read(snapshots).replace("goo.gl/fbAQLP", "jestjs.io/docs/snapshot-testing"));
    repo.assert_engines_agree(ARITHMETIC_AND_BOUNDARIES);
}

#[test]
#[ignore = "slow"]
fn a_type_error_under_ts_jest_is_a_compile_error_unless_its_code_is_ignored() {
    let test = format!("{SIGNS_IMPORT}test('signs', () => expect([width('ab'), width()]).toEqual([2, 0]))\n");
    let files = [("signs.ts", SIGNS), ("signs.test.ts", &test), ("tsconfig.json", STRICT)];
    project("jest", "jest", r#"{ "preset": "ts-jest" }"#, &files).assert_engines_agree(&[CONDITION]);
    project("jest30", "jest", r#"{ "preset": "ts-jest" }"#, &files).judge_fast(&[CONDITION]);

    let lenient = r#"{ "transform": { "ts$": ["ts-jest", { "diagnostics": { "ignoreCodes": [18048] } }] } }"#;
    let repo = project("jest30", "jest", lenient, &files);
    repo.write("signs.ts", SIGNS.replacen("unviable", "all-detected", 1).replace("unviable", "not-reached"));
    repo.write("tsconfig.json", STRICT.replace("true }", "false }"));
    repo.judge_fast(&[CONDITION]);
}

#[test]
#[ignore = "slow"]
fn projects_with_swc_and_jsdom_are_judged_fast() {
    let swc = r#""transform": { "ts$": "@swc/jest" }"#;
    let config = format!(
        r#"{{ "projects": [{{ {swc}, "testMatch": ["**/tolls.test.ts"] }},
            {{ {swc}, "displayName": "page", "testEnvironment": "jsdom", "testMatch": ["**/*.test.ts"] }}] }}"#
    );
    let board = "export const show = (cars: number) => { document.title = `${cars + 1}` } // is: all-detected\n";
    let test = "import { show } from './board'\ntest('title', () => { show(4); expect(document.title).toBe('5') })\n";
    let files = [("tolls.ts", TOLLS), ("tolls.test.ts", TOLLS_TEST), ("board.ts", board), ("board.test.ts", test)];
    project("jest30", "jest --maxWorkers 50%", &config, &files).assert_engines_agree(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn es_modules_are_judged_fast() {
    let test = "import { jest } from '@jest/globals'
jest.unstable_mockModule('./rates.mjs', () => ({ RATE: 4 }))
const { rebate, toll } = await import('./tolls.mjs')
test('tolls', () => expect([toll(3), rebate(9) > 0]).toEqual([12, true]))\n";
    let source =
        format!("import {{ RATE }} from './rates.mjs'\n{}", TOLLS.replace(": number", "").replace('4', "RATE"));
    let files = [("tolls.mjs", source.as_str()), ("rates.mjs", "export const RATE = 0\n"), ("tolls.test.mjs", test)];
    for tool in ["jest", "jest30"] {
        let config = r#"{ "transform": {}, "testMatch": ["**/*.test.mjs"] }"#;
        project(tool, "NODE_OPTIONS=--experimental-vm-modules jest", config, &files).judge_fast(&[ARITHMETIC]);
    }
}

#[test]
#[ignore = "slow"]
fn a_teardown_an_unused_snapshot_and_a_late_error_detect_a_mutant_on_both_engines() {
    let source = "exports.stops = (quays) => quays - 1 // is: all-detected
exports.fuel = (hours) => hours * 3 // is: all-detected
exports.delay = (minutes) => minutes + 5 // is: all-detected\n";
    let test = "const { delay, fuel, stops } = require('./route')
test('stops', () => { if (stops(3) === 2) expect(1).toMatchSnapshot() })
test('fuel', () => require('fs').writeFileSync('fuel.txt', String(fuel(2))))
test('delay', () => { const wrong = delay(1) !== 6; setTimeout(() => { if (wrong) throw new Error('late') }, 300) })\n";
    let teardown =
        "module.exports = () => { if (require('fs').readFileSync('fuel.txt', 'utf8') !== '6') throw new Error() }";
    let snapshot = "// Jest Snapshot v1, https://goo.gl/fbAQLP\n\nexports[`stops 1`] = `1`;\n";
    let files = [
        ("route.js", source),
        ("route.test.js", test),
        ("close.js", teardown),
        ("__snapshots__/route.test.js.snap", snapshot),
    ];
    project("jest", "jest", r#"{ "globalTeardown": "./close.js" }"#, &files).assert_engines_agree(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn a_reporter_of_the_configuration_and_a_timer_that_is_always_left_detect_a_mutant_on_both_engines() {
    let source = "exports.stops = (quays) => quays - 1 // is: all-detected
exports.delay = (minutes) => minutes + 5 // is: all-detected\n";
    let test = "const { delay, stops } = require('./route')
test(`stops: ${stops(3)}`, () => { setTimeout(() => { if (delay(1) !== 6) throw new Error('late') }, 300) })\n";
    let reporter = "module.exports = class {
        constructor(_, options) { this.title = options.title }
        onTestResult(_, { testResults }) { this.isWrong = testResults[0].title !== this.title }
        getLastError() { if (this.isWrong) return new Error() } }";
    let files = [("route.js", source), ("route.test.js", test), ("audit.js", reporter)];
    let config = r#"{ "reporters": ["default", ["./audit.js", { "title": "stops: 2" }]] }"#;
    for tool in ["jest", "jest30"] {
        project(tool, "jest", config, &files).assert_engines_agree(&[ARITHMETIC]);
    }
    let without_reporter = project("jest", "jest", "{}", &files);
    without_reporter.write("route.js", source.replacen("all-detected", "all-undetected", 1));
    without_reporter.judge(&["--jobs=1", ARITHMETIC, "route.js"]);
}

#[test]
#[ignore = "slow"]
fn an_angular_component_with_inputs_and_a_template_file_is_judged_fast() {
    let component = "import { Component, computed, input } from '@angular/core'
@Component({ selector: 'toll-sign', templateUrl: './sign.html' })
export class Sign {
  axles = input(2, { alias: 'count' }) // is: plain
  toll = computed(() => this.axles() * 4) // is: all-detected, fast
}\n";
    let test = "import { TestBed } from '@angular/core/testing'\nimport { Sign } from './sign'
declare const test: any, expect: any
test('toll', () => {
  const sign = TestBed.createComponent(Sign)
  sign.componentRef.setInput('count', 3); sign.detectChanges()
  expect(sign.nativeElement.textContent).toBe('12')
})\n";
    let types = r#"{ "compilerOptions": { "target": "es2022", "module": "commonjs", "experimentalDecorators": true, "skipLibCheck": true, "types": [] } }"#;
    let set_up = "require('jest-preset-angular/setup-env/zone').setupZoneTestEnv()";
    let files = [
        ("sign.ts", component),
        ("sign.html", "{{ toll() }}"),
        ("sign.spec.ts", test),
        ("tsconfig.spec.json", types),
        ("setup-jest.js", set_up),
    ];
    let config = r#"{ "preset": "jest-preset-angular", "setupFilesAfterEnv": ["./setup-jest.js"] }"#;
    project("angular", "jest", config, &files).judge(&["--jobs=1", "--operator=arithmetic,literal"]);
}

#[test]
#[ignore = "slow"]
fn react_scripts_is_judged_fast() {
    let manifest = r#"{ "scripts": { "test": "react-scripts test" } }"#;
    let files = [("package.json", manifest), ("src/tolls.ts", TOLLS), ("src/tolls.test.ts", TOLLS_TEST)];
    with_packages(Repo::with_files(&files), "react-scripts").assert_engines_agree(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn the_advice_for_failing_tests_leaves_them_out() {
    let test = "const { toll } = require('./tolls')\ntest('toll', () => expect(toll(3)).toBe(12))
describe('a (1) gate', () => test('is stuck', () => expect(1).toBe(2)))\n";
    let source = "exports.toll = (axles) => axles * 4 // is: all-detected\n";
    let files = [
        ("a/tolls.js", source),
        ("a/tolls.test.js", test),
        ("a/crash.test.js", "throw 1"),
        ("a/old.test.js", "throw 2"),
    ];
    for tool in ["jest", "jest30"] {
        follow_advice(&project(tool, "jest", r#"{ "rootDir": "a", "testPathIgnorePatterns": ["old"] }"#, &files));
    }
}

#[test]
#[ignore = "slow"]
fn a_wrapper_in_a_scoped_package_is_started_in_place_of_jest() {
    let source = "exports.toll = (axles) => axles * 4 // is: all-detected\n";
    let test = "test('toll', () => expect(require('./tolls').toll(Number(process.env.AXLES))).toBe(12))\n";
    let repo = project(
        "jest",
        "craco test --reporters default summary",
        "{}",
        &[("tolls.js", source), ("tolls.test.js", test)],
    );
    repo.write(
        "node_modules/@craco/craco/package.json",
        r#"{ "name": "@craco/craco", "version": "7.1.0", "bin": { "craco": "cli.js" } }"#,
    );
    repo.write(
        "node_modules/@craco/craco/cli.js",
        "process.env.AXLES = 3\nrequire('jest').run(process.argv.slice(3))\n",
    );
    repo.assert_engines_agree(&[ARITHMETIC]);
}
