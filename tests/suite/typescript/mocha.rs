//! mocha, on both engines, with both module systems and the TypeScript loaders.

use super::runner_samples::*;
use super::with_packages;
use crate::support::Repo;
use crate::support::samples::ARITHMETIC;

const TOLLS_TEST: &str = "import { rebate, toll } from '../tolls.js'
it('tolls', () => { if (toll(3) !== 12 || rebate(9) <= 0) throw new Error('wrong toll') })
";

fn project(tool: &str, module_type: &str, script: &str, files: &[(&str, &str)]) -> Repo {
    let manifest = format!(r#"{{ "type": "{module_type}", "scripts": {{ "test": "{script}" }} }}"#);
    with_packages(Repo::with_files(&[&[("package.json", manifest.as_str())], files].concat()), tool)
}

#[test]
fn root_hooks_and_state_that_files_share_are_judged_fast() {
    let run = with_packages(Repo::fixture("typescript/lighthouse"), "mocha").judge_fast(ARITHMETIC_AND_BOUNDARIES);
    assert!(run.mutant("lux <= 10").advice.contains("lux == 10 (lux was 2 to 90)"));
}

#[test]
#[ignore = "slow"]
fn both_engines_agree_under_mocha_10_and_12() {
    for tool in ["mocha10", "mocha12"] {
        with_packages(Repo::fixture("typescript/lighthouse"), tool).assert_engines_agree(ARITHMETIC_AND_BOUNDARIES);
    }
}

#[test]
#[ignore = "slow"]
fn es_modules_are_judged_fast_in_one_process_or_in_parallel() {
    let files = [
        ("tolls.js", &*TOLLS.replace(": number", "")),
        ("test/tolls.js", TOLLS_TEST),
        ("test/idle.js", "it('idles', () => {})"),
    ];
    for (tool, script) in [("mocha10", "mocha"), ("mocha", "mocha --parallel"), ("mocha12", "mocha test/*.js")] {
        project(tool, "module", script, &files).judge_fast(&[ARITHMETIC]);
    }
}

#[test]
#[ignore = "slow"]
fn tsx_is_judged_fast_in_both_module_systems() {
    for (module_type, loader) in [("module", "import"), ("commonjs", "require")] {
        let config = format!(r#"{{ "{loader}": "tsx", "extension": ["ts"] }}"#);
        let files = [("tolls.ts", TOLLS), ("test/tolls.ts", TOLLS_TEST), (".mocharc.json", &config)];
        project("mocha", module_type, "mocha", &files).judge_fast(&[ARITHMETIC]);
    }
}

#[test]
#[ignore = "slow"]
fn a_type_error_under_ts_node_is_a_compile_error() {
    let test = format!("{SIGNS_IMPORT}it('signs', () => {{ if (width('ab') !== 2 || width()) throw new Error() }})\n");
    let files = [("signs.ts", SIGNS), ("signs.spec.ts", &test), ("tsconfig.json", STRICT)];
    project("mocha", "commonjs", "mocha -r ts-node/register '*.spec.ts'", &files).assert_engines_agree(&[CONDITION]);
}

#[test]
#[ignore = "slow"]
fn the_advice_for_a_failing_test_leaves_it_out() {
    let test =
        format!("{TOLLS_TEST}describe('a (1) gate', () => it('is stuck', () => {{ throw new Error('rust') }}))\n");
    let files = [("tolls.js", &*TOLLS.replace(": number", "")), ("test/tolls.js", &test)];
    follow_advice(&project("mocha", "module", "mocha", &files));
}
