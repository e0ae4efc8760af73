//! `node --test`, on both engines and in several versions of Node.

use super::runner_samples::*;
use super::with_packages;
use crate::support::samples::ARITHMETIC;
use crate::support::{Repo, tools};

const TOLLS_TEST: &str = "import assert from 'node:assert'\nimport { test } from 'node:test'
import { rebate, toll } from './tolls.js'
test('tolls', () => assert.deepEqual([toll(3), rebate(9) > 0], [12, true]))
";

/// Makes a project use the Node that `tests/tools/slow/node-runners.sh` has installed under this name.
fn with_node(repo: Repo, name: &str) -> Repo {
    std::fs::create_dir_all(repo.root.join("node_modules/.bin")).unwrap();
    std::os::unix::fs::symlink(tools(name).join("bin/node"), repo.root.join("node_modules/.bin/node")).unwrap();
    repo
}

#[test]
fn subtests_mocks_and_unhandled_rejections_are_judged_fast() {
    let run = Repo::fixture("typescript/buoys").judge_fast(ARITHMETIC_AND_BOUNDARIES);
    assert!(run.mutant("metres >= 50").advice.contains("metres == 50 (metres was 5 to 400)"));
}

#[test]
#[ignore = "slow"]
fn both_engines_agree_in_node_20_22_and_24() {
    Repo::fixture("typescript/buoys").assert_engines_agree(ARITHMETIC_AND_BOUNDARIES);
    for node in ["node22", "node24"] {
        with_node(Repo::fixture("typescript/buoys"), node).assert_engines_agree(ARITHMETIC_AND_BOUNDARIES);
    }
}

#[test]
#[ignore = "slow"]
fn typescript_is_judged_fast_with_tsx_and_with_the_type_stripping_of_node() {
    let project = |script: &str| {
        let manifest = format!(r#"{{ "type": "module", "scripts": {{ "test": "{script}" }} }}"#);
        let test = TOLLS_TEST.replace("tolls.js", "tolls.ts");
        Repo::with_files(&[("package.json", &manifest), ("tolls.ts", TOLLS), ("tolls.test.ts", &test)])
    };
    with_packages(project("node --import tsx --test *.test.ts"), "mocha").judge_fast(&[ARITHMETIC]);
    with_node(project("node --test"), "node24").judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn the_advice_for_a_failing_test_leaves_it_out() {
    let project = || {
        Repo::with_files(&[
            ("package.json", r#"{ "type": "module", "scripts": { "test": "node --test tolls.test.js" } }"#),
            ("tolls.js", &TOLLS.replace(": number", "")),
            ("tolls.test.js", &format!("{TOLLS_TEST}test('a (1) gate is stuck', () => assert.fail())\n")),
        ])
    };
    follow_advice(&project());
    follow_advice(&with_node(project(), "node24"));
}
