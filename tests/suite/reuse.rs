//! After an edit, only the mutants that it can affect are judged again.

use crate::support::{Repo, Run};

const SHIPPING: &str = "def label(name):
    return name.upper()


def fee(weight):
    if weight > 30:
        return surcharge()
    return 5


def surcharge():
    return int(open('rates/heavy.txt').read())
";
const SHIPPING_TEST: &str = "from shipping import fee, label


def test_fee():
    assert fee(1) == 5


def test_label():
    assert label('a') == 'A'
";
const CONFTEST: &str = "import pytest\n\n\n@pytest.fixture\ndef parcel():\n    return 1\n";
/// The mutant that takes a path which no test takes without it.
const DETOUR: &str = "weight <= 30";

fn shipping() -> Repo {
    Repo::with_files(&[
        ("shipping.py", SHIPPING),
        ("test_shipping.py", SHIPPING_TEST),
        ("conftest.py", CONFTEST),
        ("docs/index.md", "Fees.\n"),
        ("pytest.ini", ""),
        ("rates/heavy.txt", "9"),
        ("rates/old.txt", "7"),
        ("README.md", "Fees.\n"),
    ])
}

fn judged_anew(run: &Run) -> Vec<String> {
    run.mutants().into_iter().filter(|mutant| !mutant.reused).map(|mutant| mutant.replacement).collect()
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_nothing_has_read_starts_no_test_and_one_that_only_a_mutant_has_read_counts() {
    for level in ["overlay", "guarded", "copy"] {
        let repo = shipping();
        let run = || {
            let mut command = repo.command(&["run", "--operator=comparison"]);
            command.env("POLYMUT_SANDBOX", level);
            repo.run(command)
        };
        assert_eq!(run().mutant(DETOUR).status, "Killed");
        ["README.md", "CHANGES.md", "docs/fees.md"].iter().for_each(|file| repo.write(file, "More.\n"));
        assert!(!run().assert_says("reusing 1 verdict").started_a_runner(), "{level}");
        repo.edit("shipping.py", "def label", "# A comment.\ndef label");
        assert_eq!(run().reused(), 1, "{level}");
        repo.write("rates/old.txt", "8");
        assert_eq!(run().reused(), 1, "{level}");
        repo.write("rates/heavy.txt", "5");
        assert_eq!(run().assert_says("since rates/heavy.txt has changed").mutant(DETOUR).status, "Survived");
    }
}

#[test]
fn a_verdict_depends_on_the_functions_that_the_mutants_own_run_has_entered() {
    let repo = shipping();
    let run = || repo.judge(&["--operator=comparison,method", "--jobs=1"]);
    assert_eq!(judged_anew(&run()), ["name.lower()", DETOUR]);

    repo.edit("shipping.py", "int(open('rates/heavy.txt').read())", "5");
    let second = run();
    second.assert_says("1 mutant taken from an earlier run. 1 judged anew: surcharge in shipping.py has changed (1).");
    assert_eq!((judged_anew(&second), second.mutant(DETOUR).status), (vec![DETOUR.to_owned()], "Survived".to_owned()));
    let shown = repo.polymut(&["show", &second.mutant(DETOUR).id]);
    shown.assert_says("reused: no, since surcharge in shipping.py has changed");

    repo.write(
        "test_heavy.py",
        "import shipping\n\n\ndef test_heavy():\n    shipping.surcharge = 0\n    shipping.fee(1)\n",
    );
    let third = run();
    assert_eq!((judged_anew(&third), third.mutant(DETOUR).status), (vec![DETOUR.to_owned()], "Killed".to_owned()));
}

#[test]
fn a_kill_is_lost_when_other_test_files_or_new_data_disarm_its_killer() {
    let base = "import shipping\n\n\nclass Base:\n    def test_it(self):\n        assert shipping.label('a') == 'A'\n";
    let middle = "from base import Base\n\n\nclass Middle(Base):\n    __test__ = False\n";
    let leaf = "from test_a import Middle\n\n\nclass TestLeaf(Middle):\n    __test__ = True\n";
    let first = "import shipping\n\n\ndef test_first():\n    shipping.label('')\n";
    let listing = "import os\nimport shipping\nif len(os.listdir('rates')) > 2:\n    shipping.label = str.upper\n";
    let weaker = "    def test_it(self):\n        pass\n";
    let edits = [
        vec![("test_0.py", format!("{first}    shipping.label = str.upper\n"))],
        vec![("test_a.py", format!("{middle}{weaker}\n\nclass TestOwn:\n{weaker}"))],
        vec![("rates/new.txt", String::new()), ("test_z.py", "def test_z():\n    open('rates/new.txt')\n".to_owned())],
    ];
    for edit in edits {
        let repo = shipping();
        repo.write("test_shipping.py", leaf);
        repo.write("test_a.py", format!("{middle}\n\nclass TestOwn:\n{weaker}"));
        [("base.py", base), ("test_0.py", first), ("conftest.py", listing)]
            .iter()
            .for_each(|it| repo.write(it.0, it.1));
        let is_killed = || repo.judge(&["--operator=method", "shipping.py"]).mutant("name.lower()").status == "Killed";
        assert!(is_killed());
        edit.iter().for_each(|(path, text)| repo.write(path, text));
        assert!(!is_killed(), "{edit:?}");
    }
}

#[test]
fn a_test_whose_name_holds_the_time_is_still_the_same_test() {
    let repo = shipping();
    let timed = "@pytest.mark.parametrize('now', [time.time()])\ndef test_label(now)";
    repo.write(
        "test_shipping.py",
        format!("import pytest, time\n{}", SHIPPING_TEST.replace("def test_label()", timed)),
    );
    repo.judge(&["--operator=method"]);
    repo.edit("shipping.py", "def label", "# A comment.\ndef label");
    assert_eq!(repo.judge(&["--operator=method"]).reused(), 1);
}

#[test]
fn a_survivor_is_not_judged_again_because_an_unchanged_test_now_reaches_it_by_chance() {
    let code = "export const fee = (weight) => weight * 2;\nexport const label = (name) => name + 1;\n";
    let repo = Repo::with_files(&[("package.json", r#"{"type": "module", "scripts": {"test": "vitest run"}}"#)]);
    repo.install_node_modules(".", "vitest4");
    repo.write("fee.js", code);
    let test = |body: &str| {
        format!(
            "import fs from 'fs';\nimport {{ test }} from 'vitest';\nimport {{ fee, label }} from './fee.js';\ntest('it', () => {{ {body} }});\n"
        )
    };
    let coin = repo.shared("coin");
    repo.write("fee.test.js", test("fee(1);"));
    repo.write("label.test.js", test(&format!("label(1); if (fs.existsSync({coin:?})) fee(2);")));
    let run = || judged_anew(&repo.judge(&["--operator=arithmetic", "--jobs=1"]));
    assert_eq!(run().len(), 2);
    std::fs::write(coin, "").unwrap();
    repo.write("fee.js", format!("// A comment.\n{code}"));
    assert_eq!(run(), [""; 0]);
    repo.write("label.test.js", test("label(1); fee(2);"));
    assert_eq!(run(), ["weight / 2", "name - 1"]);
}

#[test]
fn a_former_survivor_runs_only_against_the_test_file_that_has_changed() {
    let repo = Repo::with_files(&[("package.json", r#"{"type": "module", "scripts": {"test": "vitest run"}}"#)]);
    repo.install_node_modules(".", "vitest4");
    repo.write("fee.js", "export const fee = (weight) => weight * 2;\n");
    repo.write("c.test.js", "import { test } from 'vitest';\ntest('it', () => {});\n");
    let log = repo.shared("infected");
    let write_test = |name: &str, weight: u32| {
        let body = format!("if (fee({weight}) !== {weight} + {weight}) fs.appendFileSync({log:?}, '{name}')");
        let imports = "import fs from 'fs';\nimport { test } from 'vitest';\nimport { fee } from './fee.js';";
        repo.write(&format!("{name}.test.js"), format!("{imports}\ntest('{name} runs', () => {{ {body} }});\n"));
    };
    let files_run = || {
        std::fs::write(&log, "").unwrap();
        assert_eq!(repo.judge(&["--operator=arithmetic", "--jobs=1"]).mutant("weight / 2").status, "Survived");
        String::from_iter(std::fs::read_to_string(&log).unwrap().chars().collect::<std::collections::BTreeSet<_>>())
    };
    ["a", "b"].iter().for_each(|name| write_test(name, 1));
    assert_eq!(files_run(), "ab");
    write_test("b", 3);
    assert_eq!(files_run(), "b");
}

#[test]
fn after_an_edit_a_former_survivor_runs_only_the_files_that_enter_the_changed_code_with_it() {
    let repo = Repo::with_files(&[("package.json", r#"{"type": "module", "scripts": {"test": "vitest run"}}"#)]);
    repo.install_node_modules(".", "vitest4");
    let write_code = |label: &str, surcharge: u32| {
        let fee = "export function fee(weight) { return weight > 30 ? surcharge() : 5 }";
        let others =
            format!("export function label() {{ {label} }}\nexport function surcharge() {{ return {surcharge} }}");
        repo.write("fee.js", format!("{fee}\n{others}\n"));
    };
    let log = repo.shared("run");
    for (name, body) in [("a", "expect(fee(30)).toBe(5)"), ("b", "fee(30); label(); surcharge()"), ("c", "")] {
        let imports = "import fs from 'fs';\nimport { expect, test } from 'vitest';\n\
            import { fee, label, surcharge } from './fee.js';";
        let note = format!("fs.appendFileSync({log:?}, '{name}')");
        repo.write(&format!("{name}.test.js"), format!("{imports}\ntest('{name}', () => {{ {note}; {body} }});\n"));
    }
    // Only the baseline runs c.
    let status_and_tries_a = || {
        std::fs::write(&log, "").unwrap();
        let status = repo.judge(&["--operator=boundary", "--jobs=1"]).mutant("weight >= 30").status;
        let runs = std::fs::read_to_string(&log).unwrap();
        (status, runs.matches('a').count() > runs.matches('c').count())
    };
    write_code("", 5);
    assert_eq!(status_and_tries_a(), ("Survived".into(), true));
    write_code("void 0", 5);
    assert_eq!(status_and_tries_a(), ("Survived".into(), false));
    write_code("void 0", 9);
    assert_eq!(status_and_tries_a().0, "Killed");
}

#[test]
fn a_former_survivor_runs_a_file_again_that_no_longer_enters_a_function() {
    let fee = "import * as hooks from './hooks.js';\nconst name = 'on' + 'Save';\n\
        export function fee(weight) { const raw = weight * 2; return hooks[name]?.(raw) ?? raw }\n";
    let test = "import { expect, test } from 'vitest';\nimport { fee } from './fee.js';\n\
        test('it', () => { expect(fee(2)).toBe(4) });\n";
    let repo = Repo::with_files(&[
        ("package.json", r#"{"type": "module", "scripts": {"test": "vitest run"}}"#),
        ("fee.js", fee),
        ("hooks.js", "export function onSave(fee) { return Math.max(fee, 4) }\n"),
        ("fee.test.js", test),
        ("other.test.js", "import { test } from 'vitest';\ntest('it', () => {});\n"),
    ]);
    repo.install_node_modules(".", "vitest4");
    let status = || repo.judge(&["--operator=arithmetic", "--jobs=1", "fee.js:3"]).mutant("weight / 2").status;
    assert_eq!(status(), "Survived");
    repo.edit("hooks.js", "onSave", "onLoad");
    assert_eq!(status(), "Killed");
}

#[test]
fn a_timeout_in_code_that_runs_at_import_is_waited_for_once() {
    let code = "def count(n):\n    while n > 0:\n        n -= 1\n    return n\n\n\nZERO = count(0)\n";
    let test = "from count import count\n\n\ndef test_count():\n    assert count(2) == 0\n";
    let repo = Repo::with_files(&[("count.py", code), ("test_count.py", test), ("pytest.ini", "")]);
    let run = repo.judge(&["--operator=assignment", "--verbose"]);
    assert_eq!(run.mutant("n += 1").status, "Timeout");
    assert_eq!(repo.read(".polymut/debug.log").matches("outcome=TimedOut").count(), 1);
}

#[test]
fn results_that_are_restored_under_another_path_outlive_an_edit() {
    let (main, branch) = (shipping(), shipping());
    let run = |repo: &Repo| judged_anew(&repo.judge(&["--operator=comparison,method", "--jobs=1", "--budget=1h"]));
    assert_eq!(run(&main).len(), 2);
    branch.shell(&format!("cp -r '{}/.polymut' .", main.root.display()));
    branch.edit("shipping.py", "return 5", "return 2 + 3");
    assert_eq!(run(&branch), [DETOUR]);
}

#[test]
fn a_function_that_is_sent_by_value_to_a_new_interpreter_stays_on_the_fast_engine() {
    let test = "import marshal, subprocess, sys\nfrom shipping import label\n\n\ndef test_label():
    label('a')
    load = 'import marshal, sys, types; print(types.FunctionType(marshal.load(sys.stdin.buffer), {})(\"a\"))'
    child = subprocess.run([sys.executable, '-c', 'import shipping; ' + load], input=marshal.dumps(label.__code__), stdout=-1)
    assert child.stdout.strip() == b'A'\n";
    let repo = shipping();
    repo.write("test_shipping.py", test);
    let mutant = repo.judge(&["--operator=method", "--jobs=1"]).mutant("name.lower()");
    assert_eq!((&*mutant.status, &*mutant.engine), ("Killed", "fast"));
}

#[test]
fn when_nothing_can_be_reused_the_last_killer_runs_first() {
    let repo = shipping();
    let slow = "import time\nfrom shipping import label\n\n\ndef test_slow():\n    time.sleep(0.1)\n    assert label('b') == 'B'\n";
    repo.write("test_shipping.py", slow);
    repo.judge(&["--operator=method"]);
    repo.write("test_quick.py", SHIPPING_TEST);
    repo.write("pytest.ini", "[pytest]\n");
    let killer = |flag| {
        let mutant = repo.judge(&["--operator=method", flag]).mutant("name.lower()");
        repo.polymut(&["show", &mutant.id]).stdout.lines().find(|line| line.contains("killed by")).unwrap().to_owned()
    };
    assert_eq!(killer("--jobs=1"), "  killed by: test_shipping.py::test_slow");
    assert_eq!(killer("--no-cache"), "  killed by: test_quick.py::test_label");
}

#[test]
fn a_fixture_that_nothing_uses_does_not_widen_a_change() {
    let repo = shipping();
    repo.branch_off();
    let in_scope = |conftest: &str| {
        repo.write("conftest.py", format!("{CONFTEST}\n\n{conftest}:\n    return 1\n"));
        repo.judge(&["--since=main", "--operator=comparison,method"]).mutants().len()
    };
    let fixtures = [
        "@pytest.fixture\ndef heavy_parcel()",
        "@pytest.fixture\ndef tmp_path()",
        "@pytest.fixture(autouse=True)\ndef a()",
    ];
    assert_eq!(fixtures.map(in_scope), [0, 2, 2]);
}
