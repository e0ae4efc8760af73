//! The values that tests get with and without a survivor.

use serde_json::{Value, json};

use crate::support::{Repo, Run};

const PYTHON: &str = "import time

def fee(amount):
    if amount < 0:
        raise ValueError()
    return amount * 3 + 30

def is_due(amount):
    return rate(amount) > 0

def rate(amount):
    return amount + 2

def add(items):
    items.append(7)
    return True

def stamp():
    return time.perf_counter_ns() + 11

def receipt(path):
    return [path, len(path) * 0 + 13]
";
const PYTHON_TEST: &str = "import contextlib, tempfile
from fleet.tariff import add, fee, is_due, receipt, stamp

def test_fee_runs():
    with contextlib.suppress(ValueError):
        fee(-1)
    fee(5)

def test_others():
    assert is_due(9) and add([]) and stamp()

def test_receipt():
    receipt(tempfile.mkdtemp() + '/bill.txt')
";
const TYPESCRIPT: &str = "export function fee(amount: number): number {
  if (amount < 0) throw new RangeError();
  return amount * 3 + 30;
}
export const isDue = async (amount: number) => rate(amount) > 0;
function rate(amount: number): number {
  return amount + 2;
}
";
const TYPESCRIPT_TEST: &str = "import { expect, test } from 'vitest';
import { fee, isDue } from './tariff.js';

test('fee runs', () => {
  try { fee(-1); } catch {}
  // Nothing is asserted.
  fee(5);
});
test('others', async () => expect(await isDue(9)).toBe(true));
";
const RUST: &str = "pub fn fee(amount: i32) -> i32 {
    if amount < 0 { panic!() }
    amount * 3 + 30
}
pub struct Unprintable;
pub fn is_due<T>(amount: i32, _other: T, _more: &Unprintable) -> bool {
    rate(amount) > 0
}
fn rate(amount: i32) -> i32 {
    amount + 2
}
";
const RUST_TEST: &str = "use fares::*;

#[test]
fn fee_runs() {
    let _ = std::panic::catch_unwind(|| fee(-1));
    // Nothing is asserted.
    fee(5);
}
#[test]
fn others() {
    assert!(is_due(9, (), &Unprintable));
}
";
const JAVA: &str = "package bikes;
class Tariff {
  static int fee(int amount) {
    if (amount < 0) { throw new IllegalArgumentException(); }
    return amount * 3 + 30;
  }
  boolean isDue(int amount) { return rate(amount) > 0; }
  private int rate(int amount) { return amount + 2; }
}
";
const JAVA_TEST: &str = "package bikes;
import org.junit.jupiter.api.*;
class TariffTest {
  @Test
  void feeRuns() {
    try { Tariff.fee(-1); } catch (RuntimeException ignored) {}
    Tariff.fee(5);
  }
  @Test
  void others() { Assertions.assertTrue(new Tariff().isDue(9)); }
}
";

fn entry(run: &Run, replacement: &str) -> Value {
    let (mutant, files) = (run.mutant(replacement), &run.report["files"]);
    files[&mutant.file]["mutants"].as_array().unwrap().iter().find(|it| it["id"] == *mutant.id).unwrap().clone()
}

/// Judges a tariff that is written into one project of the example, with its test.
fn judge_tariff([source, test]: [(&str, &str); 2], exception: &str) -> (Repo, Run) {
    let repo = Repo::example();
    repo.write(source.0, source.1);
    repo.write(test.0, test.1);
    let run =
        repo.judge(&["--jobs=1", "--operator=arithmetic", "--operator=condition", "--operator=statement", source.0]);

    let fee = entry(&run, "amount * 3 - 30");
    let [original, mutated, name] = ["original", "mutated", "test"].map(|key| fee["evidence"][key].as_str().unwrap());
    assert!((original, mutated) == ("45", "-15") && name.to_lowercase().ends_with("runs"), "{fee:#}");
    let advice = format!(
        "calls fee(5) and gets 45. With this mutant it gets -15, and still passes. If 45 is right, assert it at {}:7.",
        test.0
    );
    assert!(fee["description"].as_str().unwrap().ends_with(&advice), "{fee:#}");

    let unchecked = run.mutants().into_iter().find(|it| it.replacement.eq_ignore_ascii_case("false")).unwrap();
    assert!(
        unchecked.advice.contains(&format!("calls fee(-1) and gets {exception}. With this mutant it gets 27")),
        "{unchecked:#?}"
    );

    let lost = entry(&run, "amount - 2");
    assert!(lost["evidence"].is_null() && lost["lostIn"].as_str().unwrap().to_lowercase().ends_with("due"), "{lost:#}");
    assert!(lost["description"].as_str().unwrap().contains("rate gives 7 instead of 11"), "{lost:#}");
    (repo, run)
}

#[test]
fn a_python_survivor_has_the_values_that_repeat_in_every_output_and_after_an_edit() {
    let (source, test) = ("fleet/src/fleet/tariff.py", "fleet/tests/test_tariff.py");
    let (repo, run) = judge_tariff([(source, PYTHON), (test, PYTHON_TEST)], "exception ValueError()");
    assert!(entry(&run, "time.perf_counter_ns() - 11")["evidence"].is_null());
    let varying = run.mutant("len(path) * 0 - 13").advice;
    assert!(varying.contains("calls receipt('…/bill.txt') and gets ['…/bill.txt', 13]"), "{varying}");
    run.assert_says("After add([]), test_others has [7]. With this mutant it has [], and still passes.");

    let brief = repo.polymut(&["brief", "--json", &run.mutant("amount * 3 - 30").id]).json();
    assert_eq!(brief[0]["evidence"]["mutated"], json!("-15"));
    for format in ["text", "markdown", "github", "gitlab", "sarif", "sonar", "junit", "html"] {
        repo.polymut(&["report", "--format", format]).assert_says("and gets 45.");
    }
    let text = repo.polymut(&["report", "--format=text"]).stdout;
    assert_eq!(text.matches("calls fee(5)").count(), 1, "one assertion kills both mutants of that line:\n{text}");

    repo.write(test, format!("# A comment.\n{PYTHON_TEST}"));
    let again = repo.judge(&["--operator=arithmetic", source]).mutant("amount * 3 - 30");
    assert!(again.reused && again.advice.ends_with("test_tariff.py:8."), "{again:#?}");
}

#[test]
fn a_typescript_survivor_has_its_values() {
    let files = [("booking/src/tariff.ts", TYPESCRIPT), ("booking/src/tariff.test.ts", TYPESCRIPT_TEST)];
    judge_tariff(files, "exception RangeError(\"\")");
}

#[test]
fn a_rust_survivor_has_its_values() {
    judge_tariff([("fares/src/lib.rs", RUST), ("fares/tests/fares.rs", RUST_TEST)], "a panic");
}

#[test]
fn a_java_survivor_has_its_values() {
    let (source, test) = ("members/src/main/java/bikes/Tariff.java", "members/src/test/java/bikes/TariffTest.java");
    judge_tariff([(source, JAVA), (test, JAVA_TEST)], "exception IllegalArgumentException(null)");
}

#[test]
fn no_value_is_shown_that_may_derive_from_a_variable_or_an_ignored_file() {
    let repo = Repo::with_files(&[
        (".gitignore", "*.key\n"),
        ("door.key", "3141"),
        ("pytest.ini", ""),
        ("secret.py", "import os\nCODE = int(os.environ['DOOR_CODE'])\n"),
        ("door.py", "from secret import CODE\n\ndef code():\n    return CODE * 2\n"),
        ("key.py", "def key():\n    return int(open('door.key').read()) * 3\n"),
        ("scale.py", "def scale(value):\n    return value * 4\n"),
        ("test_door.py", "from door import code\n\ndef test_code():\n    code()\n"),
        ("test_key.py", "from key import key\n\ndef test_key():\n    key()\n"),
        ("test_scale.py", "from scale import scale\n\ndef test_scale():\n    scale(6)\n"),
    ]);
    let mut command = repo.command(&["run", "--operator=arithmetic"]);
    command.env("DOOR_CODE", "4711");
    let run = repo.run(command);
    run.assert_says("In test_code, code gives another value").assert_says("In test_key, key gives another value");
    run.assert_says("calls scale(6) and gets 24");
    let advice: String = run.mutants().into_iter().map(|mutant| mutant.advice).collect();
    assert!(!advice.contains("9422") && !advice.contains("9423"), "{advice}");
    assert!(entry(&run, "CODE / 2")["evidence"].is_null());
}

#[test]
fn no_value_is_shown_that_comes_by_a_computed_or_lower_case_name() {
    let sources = [
        "DATA = int(pathlib.Path(__file__).with_suffix('.key').read_text())",
        "DATA = int(os.environ['door_code'])",
        "DATA = int(os.environ['DOOR_' + 'pin'.upper()])",
    ];
    for source in sources {
        let repo = Repo::with_files(&[
            (".gitignore", "*.key\n"),
            ("door.key", "4711"),
            ("pytest.ini", ""),
            ("door.py", &format!("import os, pathlib\n{source}\n\ndef code():\n    return DATA * 2\n")),
            ("test_door.py", "from door import code\n\ndef test_code():\n    code()\n"),
        ]);
        let mut command = repo.command(&["run", "--operator=arithmetic"]);
        command.env("door_code", "4711").env("DOOR_PIN", "4711");
        let advice = repo.run(command).mutant("DATA / 2").advice;
        assert!(advice.starts_with("In test_code, code gives another value"), "{source}: {advice}");
    }
}

#[test]
fn a_coroutine_is_shown_with_the_arguments_that_it_began_with() {
    let net = "import asyncio\n\nasync def net(amount):\n    amount //= 2\n    await asyncio.sleep(0)\n    return amount + 3\n";
    let test = "import asyncio\nfrom net import net\n\ndef test_net():\n    asyncio.run(net(100))\n";
    let repo = Repo::with_files(&[("net.py", net), ("test_net.py", test), ("pytest.ini", "")]);
    repo.judge(&["--operator=arithmetic"]).assert_says("calls net(100) and gets 53");
}

#[test]
fn nothing_is_called_lost_where_calls_overlap_or_a_name_is_shadowed() {
    let repo = Repo::example();
    let test = "import { test } from 'vitest';\nimport { fee } from './fee.js';\n\
        test('both', () => Promise.all([fee(0), fee(4)]));\n";
    repo.write("booking/src/fee.ts", "export async function fee(n: number) {\n  await null;\n  return 10 + n;\n}\n");
    repo.write("booking/src/fee.test.ts", test);
    repo.write("fares/src/lib.rs", "pub fn max(a: i32) -> i32 {\n    use std::cmp::max;\n    max(a, 2) + 100\n}\n");
    repo.write("fares/tests/fares.rs", "#[test]\nfn runs() {\n    fares::max(1);\n}\n");
    let run = repo.judge(&["--operator=arithmetic", "booking/src/fee.ts", "fares/src/lib.rs"]);
    for replacement in ["10 - n", "max(a, 2) - 100"] {
        let survivor = entry(&run, replacement);
        assert!(survivor["status"] == "Survived" && survivor["lostIn"].is_null(), "{survivor:#}");
    }
}

#[test]
fn a_result_that_follows_a_varying_argument_is_no_evidence() {
    let source = "def parity(n):\n    _ = 1 + 2\n    return n % 2\n";
    let repo = Repo::with_files(&[("pytest.ini", ""), ("dice.py", source)]);
    let test = format!(
        "from dice import parity\n\ndef test_parity():\n    with open({:?}, 'a') as runs:\n        runs.write('x')\n        parity(runs.tell())\n",
        repo.shared("runs")
    );
    repo.write("test_dice.py", test);
    let unused = entry(&repo.judge(&["--operator=arithmetic", "--jobs=1", "dice.py:2"]), "1 - 2");
    assert!(unused["diagnosis"] == "unnoticed" && unused["evidence"].is_null(), "{unused:#}");
    assert!(repo.read(".polymut/debug.log").matches("recorded calls").count() > 4);
}
