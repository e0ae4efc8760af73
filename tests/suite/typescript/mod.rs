//! TypeScript and JavaScript, end to end, against the real vitest and Jest.

mod builds;
mod components;
mod jest;
mod mocha;
#[cfg(unix)]
mod node_test;
mod runner_samples;
mod scripts;
mod shared_state;
mod versions;

use crate::support::Repo;
use crate::support::samples::ARITHMETIC;

const VITEST: &str = r#"{ "type": "module", "scripts": { "test": "vitest" } }"#;
/// [`SCALES_TEST`] kills only the first function's mutant.
const SCALES: &str = "export const net = (gross) => gross - 2 // is: all-detected
export const tare = (gross) => gross + 3 // is: all-undetected
";
const SCALES_TEST: &str = "import { expect, test } from 'vitest'
import { net, tare } from './scales.js'
test('weights', () => expect([net(10), tare(10) > 0]).toEqual([8, true]))
";

pub fn with_packages(repo: Repo, tool: &str) -> Repo {
    repo.install_node_modules(".", tool);
    repo
}

/// A project of [`SCALES`], in which these files are added or replaced.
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
fn hostile_mutants_get_true_verdicts_and_affect_no_later_trial() {
    let repo = with_packages(Repo::fixture("typescript/wreck"), "vitest4");
    repo.write("polymut.toml", "[timeouts]\ngrace = 2\n");
    let run = repo.judge(&["--jobs=1", "--operator=condition"]);
    assert!(run.mutants().iter().all(|mutant| mutant.engine == "fast"));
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
fn any_test_script_is_run_by_the_plain_engine() {
    let test = "import assert from 'node:assert'\nimport { net } from './scales.js'\nassert.equal(net(10), 8)\n";
    let manifest = VITEST.replace("vitest", "node scales.test.js");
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
#[ignore = "slow"]
fn the_plain_engine_names_failing_tests_and_files_as_their_runner_does() {
    let test = "describe('net', () => test('is bent', () => { throw new Error('the spring is bent') }))\n";
    let vitest_config = "export default { test: { name: 'shop', globals: true } }";
    for (tool, runner, names) in [
        ("vitest3", "vitest", ["  |shop| scales.test.js > net > is bent\n", "  |shop| crash.test.js\n"]),
        ("vitest4", "vitest", ["  |shop| scales.test.js > net > is bent\n", "  |shop| crash.test.js\n"]),
        ("jest", "jest", ["  scales.test.js > net > is bent\n", "  crash.test.js\n"]),
    ] {
        let repo = scales(&[
            ("package.json", &format!(r#"{{ "scripts": {{ "test": "{runner}" }} }}"#)),
            ("vitest.config.mjs", vitest_config),
            ("scales.test.js", test),
            ("crash.test.js", "throw new Error('no pan')\n"),
        ]);
        let run = with_packages(repo, tool).polymut(&["run", "--engine=plain"]);
        run.assert_exit(3).assert_says("the spring is bent").assert_says(names[0]).assert_says(names[1]);
    }
}

#[test]
fn a_runner_that_finds_no_test_files_leaves_every_mutant_uncovered() {
    for (tool, runner) in [("vitest3", "vitest"), ("vitest4", "vitest"), ("jest", "jest")] {
        let repo = Repo::with_files(&[("package.json", &VITEST.replace("vitest", runner)), ("a.js", "a = b + c\n")]);
        let run = with_packages(repo, tool).polymut(&["run", "--engine=plain", ARITHMETIC]);
        assert_eq!(run.statuses_of("b - c"), ["NoCoverage"], "{tool}: {}", run.stderr);
    }
}

#[test]
fn each_member_of_a_workspace_keeps_its_own_suite_and_set_up() {
    let repo = Repo::with_files(&[
        ("package.json", r#"{ "workspaces": ["scales", "shop"] }"#),
        ("scales/package.json", VITEST),
        ("scales/scales.js", &SCALES.replace("all-undetected", "all-detected")),
        ("scales/scales.test.js", SCALES_TEST),
        ("shop/package.json", VITEST),
        ("shop/vitest.config.js", "export default { test: { setupFiles: Array.of('./open.js') } }"),
        ("shop/open.js", "globalThis.crate = 2 * 5\n"),
        (
            "shop/shop.test.js",
            "import { expect, test } from 'vitest'\nimport { tare } from '../scales/scales.js'
            test('tare', () => expect(tare(crate)).toBe(13))\n",
        ),
    ]);
    let run = with_packages(repo, "vitest4").judge_fast(&[ARITHMETIC]);
    assert_eq!(run.mutant("2 / 5").status, "Ignored");
}

#[test]
fn only_a_file_that_fails_a_test_when_instrumented_goes_to_the_plain_engine() {
    let test = "import { readFileSync } from 'node:fs'\nimport { expect, test } from 'vitest'
        test('is short', () => expect(readFileSync('label.js', 'utf8').length).toBeLessThan(40))\n";
    let repo = scales(&[("label.js", "export const width = (a) => a * 2\n"), ("label.test.js", test)]);
    let run = with_packages(repo, "vitest4").judge(&["--jobs=1", ARITHMETIC]);
    let engines = ["a / 2", "gross + 2", "gross - 3"].map(|replacement| run.mutant(replacement).engine);
    assert_eq!(engines, ["plain", "fast", "fast"]);
}

#[test]
fn state_in_an_installed_package_hides_no_mutant_in_a_reused_worker() {
    let shop = "import { cached } from 'memory'
        export const price = (a) => cached('price', () => a * 2) // is: all-detected
        export const fee = (a) => cached(a, () => a + 1) // is: all-detected\n";
    let test = |check: &str| {
        format!(
            "import {{ expect, test }} from 'vitest'\nimport * as shop from './shop.js'\ntest('a', () => {check})\n"
        )
    };
    let repo = scales(&[
        ("shop.js", shop),
        ("price.test.js", &test("expect(shop.price(4)).toBe(8)")),
        ("fee.test.js", &test("expect([shop.fee(Math.random()) > -2, shop.fee(5)]).toEqual([true, 6])")),
    ]);
    let repo = with_packages(repo, "vitest4");
    repo.write("node_modules/memory/package.json", r#"{ "type": "module", "exports": "./index.js" }"#);
    repo.write(
        "node_modules/memory/index.js",
        "const all = {}\nexport const cached = (key, f) => (all[key] ??= f())\n",
    );
    repo.judge_fast(&[ARITHMETIC]);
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

#[test]
fn a_mutant_that_breaks_the_global_set_up_is_killed() {
    let set_up =
        "import { net } from './scales.js'\nexport default () => { if (net(10) !== 8) throw new Error('off') }\n";
    let config = "export default { test: { globalSetup: './prepare.js' } }";
    for tool in ["vitest3", "vitest4"] {
        let repo = with_packages(scales(&[("prepare.js", set_up), ("vitest.config.js", config)]), tool);
        assert_eq!(repo.judge_plain(&[ARITHMETIC]).mutant("gross + 2").status, "Killed");
    }
}

#[test]
#[ignore = "slow"]
fn a_plugins_module_whose_id_lies_below_a_file_stays_on_the_fast_engine() {
    let config = "export default { plugins: [{
        name: 'units',
        resolveId: (id, importer) => (id === 'virtual:units' ? `${importer}/units.js` : null),
        load: (id) => (id.endsWith('/units.js') ? 'export default 1' : null) }] }";
    let repo = scales(&[("vitest.config.js", config), ("scales.js", &format!("import 'virtual:units'\n{SCALES}"))]);
    with_packages(repo, "vitest4").judge_fast(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn a_hook_that_reads_sources_to_format_a_stack_stays_on_the_fast_engine() {
    let test = format!(
        "{SCALES_TEST}import {{ readFileSync }} from 'node:fs'
        test('stack', () => {{
          const usual = Error.prepareStackTrace
          Error.prepareStackTrace = () => typeof readFileSync('scales.test.js', 'utf8')
          try {{ expect(new Error().stack).toBe('string') }} finally {{ Error.prepareStackTrace = usual }}
        }})\n"
    );
    with_packages(scales(&[("scales.test.js", &test)]), "vitest4").judge_fast(&[ARITHMETIC]);
}
