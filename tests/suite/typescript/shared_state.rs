//! What test files share under the project's own command, and what only a reused worker would share.

use super::{VITEST, with_packages};
use crate::support::Repo;

fn test_file(imports: &str, body: &str) -> String {
    format!("import {{ expect, test }} from 'vitest'\n{imports}\ntest('a', () => {{ {body} }})\n")
}

#[test]
fn files_without_isolation_share_their_state_in_vitests_order() {
    let till = "export const open = () => { globalThis.isOpen = true }
        export const close = () => { globalThis.isOpen = false }
        export const lock = () => { globalThis.isLocked = true }\n";
    let import = "import * as till from './till.js'";
    // The larger file runs first. It needs no `close`, and makes up for a `lock` that does nothing.
    let first = "till.open(); expect(globalThis.isOpen).toBe(true); till.close(); globalThis.isLocked = true; void 0";
    let second = "expect(isOpen).toBe(false); till.lock(); expect(isLocked).toBe(true)";
    for (tool, flag, lines, expected) in [
        ("vitest4", "--no-isolate --maxWorkers=1", "till.js:2-3", "fast Killed, fast Survived"),
        ("vitest3", "--poolOptions.forks.singleFork", "till.js:2", "fast Killed"),
    ] {
        let repo = Repo::with_files(&[
            ("package.json", &VITEST.replace("vitest", &format!("vitest {flag}"))),
            ("till.js", till),
            ("z.test.js", &test_file(import, first)),
            ("a.test.js", &test_file(import, second)),
        ]);
        let run = with_packages(repo, tool).polymut(&["run", "--jobs=1", "--operator=statement", lines]);
        let verdicts = Vec::from_iter(run.mutants().into_iter().map(|it| format!("{} {}", it.engine, it.status)));
        assert_eq!(verdicts.join(", "), expected, "{}", run.stderr);
    }
}

#[test]
fn a_survivor_must_pass_the_global_teardown_and_the_projects_reporter() {
    let desk = "import { rmSync } from 'node:fs'
        export const tidy = () => { rmSync('draft.txt') } // is: all-detected
        export const sign = (meta) => { meta.isSigned = true } // is: all-detected\n";
    let test =
        "import { writeFileSync } from 'node:fs'\nimport { test } from 'vitest'\nimport * as desk from './desk.js'
        test('a', ({ task }) => { writeFileSync('draft.txt', ''); desk.tidy(); desk.sign(task.meta) })\n";
    let teardown = "import { existsSync } from 'node:fs'
        export const teardown = () => { if (existsSync('draft.txt')) process.exitCode = 1 }\n";
    let reporter = "{ onTestCaseResult(test) { if (!test.meta().isSigned) process.exitCode = 1 } }";
    let config = format!("export default {{ test: {{ globalSetup: './audit.js', reporters: [{reporter}] }} }}");
    let files = [("desk.js", desk), ("desk.test.js", test), ("audit.js", teardown), ("vitest.config.js", &config)];
    let repo = Repo::with_files(&[&files[..], &[("package.json", VITEST)]].concat());
    with_packages(repo, "vitest4").judge_fast(&["--operator=statement"]);
}

#[test]
fn neither_instrumentation_nor_another_files_change_to_a_package_gives_a_verdict() {
    let shop = "import { settings } from 'units'
        export const price = (a) => a * settings.scale // is: all-undetected
        export const depth = (n) => (n ? ((((depth(n - 1) || 0) || 0) || 0) || 0) : 0)
        export const stairs = (n) => depth(3000 - n) // is: all-undetected
        export const spin = (n) => { let x = 0; for (let i = 0; i < n; i++) x ^= i >> 1 & 3; return x }
        export const rounds = (n) => spin(n / 10000) // is: all-undetected
        export const formula = (a) => a + 1 // is: all-detected, plain\n";
    let import = "import * as shop from './shop.js'";
    let checks = "expect(shop.price(8)).toBeGreaterThan(7)
        shop.stairs(2900); shop.rounds(10000); expect(String(shop.formula)).toContain('a + 1')";
    let repo = Repo::with_files(&[
        ("package.json", VITEST),
        ("shop.js", shop),
        ("a.test.js", &test_file("import { settings } from 'units'", "settings.scale = 1.5")),
        ("b.test.js", &test_file(import, checks)),
    ]);
    let repo = with_packages(repo, "vitest4");
    repo.write("node_modules/units/package.json", r#"{ "type": "module", "exports": "./index.js" }"#);
    repo.write("node_modules/units/index.js", "export const settings = { scale: 1 }\n");
    repo.judge(&["--jobs=1", "--operator=arithmetic", "shop.js:2", "shop.js:4", "shop.js:6-7"]);
}

#[test]
fn a_package_keeps_nothing_from_another_run_and_a_child_process_gets_the_mutant() {
    let shop = "import { ticket } from 'queue'
        export const join = (name, isNew) => (isNew ? ticket(name) : 0) // is: detected
        export const half = (a) => (a > 0 ? a / 2 : 0) // is: detected\n";
    let imports = "import { isWaiting, ticket } from 'queue'\nimport { join } from './shop.js'";
    let child = "const script = `import('./shop.js').then((shop) => console.log(String(shop.half(8))))`
        expect(String(execFileSync(process.execPath, ['-e', script], { env: {} }))).toBe('4\\n')";
    let repo = Repo::with_files(&[
        ("package.json", VITEST),
        ("shop.js", shop),
        ("a.test.js", &test_file(imports, "join('Ann', true); expect(ticket('Ann')).toBe(1)")),
        ("b.test.js", &test_file(imports, "join('Ann', true); expect(isWaiting('Ann')).toBe(true)")),
        ("c.test.js", &test_file("import { execFileSync } from 'node:child_process'", child)),
    ]);
    let repo = with_packages(repo, "vitest4");
    repo.write("node_modules/queue/package.json", r#"{ "type": "module", "exports": "./index.js" }"#);
    let queue = "const all = new Set()
        export const ticket = (name) => all.add(name).size
        export const isWaiting = (name) => all.has(name)\n";
    repo.write("node_modules/queue/index.js", queue);
    assert_eq!(repo.judge_fast(&["--operator=condition"]).statuses_of("false"), ["Killed", "Killed"]);
}

#[test]
fn only_the_code_that_a_lingering_process_runs_goes_to_the_plain_engine() {
    let shop = "export const half = (a) => (a > 0 ? a / 2 : 0)\nexport const twice = (a) => (a > 0 ? a * 2 : 0)\n";
    let service = "import { twice } from './shop.js'\nprocess.send(twice(8))\nsetTimeout(() => {}, 3000)\n";
    let launcher = "import { fork } from 'node:child_process'
        const service = fork('service.test-helper.js', { stdio: 'ignore' })
        service.once('message', (it) => process.stdout.write(String(it), () => process.exit()))\n";
    let body = "const node = (...all) => String(execFileSync(process.execPath, all)).trim()
        expect(node('launcher.test-helper.js')).toBe('16')
        expect(node('-e', `import('./shop.js').then((shop) => console.log(String(shop.half(8))))`)).toBe('4')";
    let repo = Repo::with_files(&[
        ("package.json", VITEST),
        ("shop.js", shop),
        ("service.test-helper.js", service),
        ("launcher.test-helper.js", launcher),
        ("a.test.js", &test_file("import { execFileSync } from 'node:child_process'", body)),
    ]);
    let mutants = with_packages(repo, "vitest4").polymut(&["run", "--operator=arithmetic", "shop.js"]).mutants();
    let verdicts = Vec::from_iter(mutants.iter().map(|it| format!("{} {}", it.engine, it.status)));
    assert_eq!(verdicts, ["fast Killed", "plain Killed"]);
}

#[test]
fn a_test_file_in_which_a_mutant_changes_no_value_is_not_run() {
    let repo =
        Repo::with_files(&[("package.json", VITEST), ("door.js", "export const isOpen = (hour) => hour >= 9\n")]);
    let log = repo.shared("runs");
    let imports = "import fs from 'node:fs'\nimport { isOpen } from './door.js'";
    repo.write("noon.test.js", test_file(imports, &format!("isOpen(12); fs.appendFileSync({log:?}, 'x')")));
    repo.write("nine.test.js", test_file(imports, "isOpen(9)"));
    let repo = with_packages(repo, "vitest4");
    assert_eq!(repo.judge(&["--jobs=1", "--operator=boundary"]).mutant("hour > 9").status, "Survived");
    assert_eq!(std::fs::read_to_string(log).unwrap(), "xx", "only the baseline and its repeat run it");
    repo.edit("door.js", "export", "// A comment.\nexport");
    assert_eq!(repo.judge(&["--jobs=1", "--operator=boundary"]).reused(), 1);
}
