//! What differs between the versions of vitest. Version 5 needs a newer Node than the other tests use.

use super::{SCALES_TEST, scales, with_packages};
use crate::support::samples::ARITHMETIC;
use crate::support::{Repo, Run, tools};

fn run_on_node_22(repo: &Repo, arguments: &[&str]) -> Run {
    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::iter::once(tools("node22/bin")).chain(std::env::split_paths(&inherited));
    let mut command = repo.command(&[&["run", "--jobs=1"], arguments].concat());
    command.env("PATH", std::env::join_paths(path).unwrap());
    repo.run(command)
}

#[test]
#[ignore = "slow"]
fn vitest_5_judges_module_state_mocks_timers_and_snapshots_on_both_engines() {
    let repo = with_packages(Repo::fixture("typescript/harbour"), "vitest5");
    let run = run_on_node_22(&repo, &[]);
    run.assert_exit(0).assert_marks();
    assert!(run.mutants().iter().all(|mutant| mutant.engine == "fast"), "{}", run.stderr);
    run.assert_agrees_with(run_on_node_22(&repo, &["--engine=plain", "src/berths.ts:1-18", ARITHMETIC]).assert_exit(0));
}

#[test]
#[ignore = "slow"]
fn vitest_1_and_2_judge_module_state_mocks_timers_and_snapshots_on_both_engines() {
    for tool in ["vitest1", "vitest2"] {
        let repo = with_packages(Repo::fixture("typescript/harbour"), tool);
        let run = repo.judge_fast(&[]);
        run.assert_agrees_with(
            repo.polymut(&["run", "--engine=plain", "src/berths.ts:1-18", ARITHMETIC]).assert_exit(0),
        );
    }
}

#[test]
#[ignore = "slow"]
fn vitest_1_and_2_keep_the_projects_reporter_and_files_that_share_a_process() {
    let test = "import { test } from 'vitest'\nimport { net } from './scales.js'
        test('a', ({ task }) => { task.meta.net = net(10) })\n";
    let reporter = "export default class { onFinished(files) {
        if (!files.some((file) => file.tasks[0].meta.net === 8)) process.exitCode = 1 } }";
    let config = "export default { test: { reporters: ['./audit.js'], isolate: false, fileParallelism: false } }";
    let other = "import { test } from 'vitest'\nimport { tare } from './scales.js'\ntest('b', () => { tare(1) })\n";
    let files = [("scales.test.js", test), ("b.test.js", other), ("audit.js", reporter), ("vitest.config.js", config)];
    for tool in ["vitest1", "vitest2"] {
        with_packages(scales(&files), tool).assert_engines_agree(&[ARITHMETIC, "scales.js"]);
    }
}

#[test]
#[ignore = "slow"]
fn a_module_that_a_plugin_supplies_is_loaded_by_the_executor_of_vitest_3() {
    let config = "export default { plugins: [{
        name: 'units', resolveId: (id) => (id === 'units' ? '\\0units' : null), load: (id) => (id === '\\0units' ? '' : null) }] }";
    let test = format!("import 'units'\n{SCALES_TEST}");
    with_packages(scales(&[("scales.test.js", &test), ("vitest.config.js", config)]), "vitest3")
        .judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn the_advice_for_leaving_out_a_test_works_with_each_version() {
    let failing = "describe('net', () => test('is 1.5 > 2', () => { throw new Error('bent') }))";
    let test = format!("import {{ describe }} from 'vitest'\n{SCALES_TEST}{failing}\n");
    for tool in ["vitest2", "vitest3", "vitest4", "vitest5"] {
        let repo = with_packages(scales(&[("scales.test.js", &test), ("crash.test.js", "throw 1\n")]), tool);
        let refusal = run_on_node_22(&repo, &["--engine=plain", ARITHMETIC]);
        let said = [&*refusal.assert_exit(3).stdout, &refusal.stderr].concat();
        let args = said.lines().find(|line| line.trim_start().starts_with("args = ")).unwrap();
        repo.write("polymut.toml", format!("[[project]]\npath = '.'\n{args}\n"));
        run_on_node_22(&repo, &[ARITHMETIC]).assert_exit(0).assert_marks();
    }
}

#[test]
#[ignore = "slow"]
fn a_projects_own_reporter_can_fail_a_run_of_vitest_5() {
    let test = "import { test } from 'vitest'\nimport { net } from './scales.js'
        test('a', ({ task }) => { task.meta.net = net(10) })\n";
    let reporter = "{ onTestCaseResult(test) { if (test.meta().net !== 8) process.exitCode = 1 } }";
    let config = format!("export default {{ test: {{ reporters: [{reporter}] }} }}");
    let repo = with_packages(scales(&[("scales.test.js", test), ("vitest.config.js", &config)]), "vitest5");
    let run = run_on_node_22(&repo, &[ARITHMETIC]);
    run.assert_exit(0).assert_marks();
    assert_eq!(run.mutant("gross + 2").engine, "fast");
}
