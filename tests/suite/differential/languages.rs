//! The dialects, one for each test runner. Each keeps cells in the project's own objects, in its runtime, and in files.

use super::dialect::Dialect;

pub const PYTHON: Dialect = Dialect {
    fixed: &[("pytest.ini", "")],
    store: ("src/store.py", "import os, pathlib, sqlite3, sys\n\n@BODY@"),
    cells: &[
        "cell@N@ = [0]\ndef get@N@(): return cell@N@[0]\ndef put@N@(x): cell@N@[0] = x\n",
        "def get@N@(): return int(os.environ.get('CELL_@N@', 0))\ndef put@N@(x): os.environ['CELL_@N@'] = str(x)\n",
        "def get@N@(): return getattr(sys, 'cell@N@', 0)\ndef put@N@(x): sys.cell@N@ = x\n",
        "db@N@ = sqlite3.connect(':memory:')\n\
         def get@N@(): return db@N@.execute('pragma user_version').fetchone()[0]\n\
         def put@N@(x): db@N@.execute(f'pragma user_version = {x}')\n",
        "file@N@ = pathlib.Path('cell@N@')\n\
         def get@N@(): return int(file@N@.read_text()) if file@N@.exists() else 0\n\
         def put@N@(x): file@N@.write_text(str(x)) if x else file@N@.unlink(missing_ok=True)\n",
    ],
    inputs: "BASE = @N@\ndef input0(): return BASE\n\
        def input1(): return int(pathlib.Path('datum.txt').read_text())\n\
        def input2(): return int(os.environ['INPUT'])\n",
    source: ("src/steps.py", "import store\n\nOFFSET = 1 + 2\n\n@BODY@"),
    test_file: ("tests/test_part@N@.py", "import steps\nimport store\n\n@BODY@"),
    prefixes: ("store.", "steps.", ""),
    comment: "# A comment.\n",
    function: "def step@N@(x):\n@BODY@\n",
    condition: "@CONDITION@:\n@BODY@",
    test: "def test_@N@():\n@BODY@\n",
    assertion: "assert @ACTUAL@ == @N@",
    statement_end: "",
    isolates_files: false,
};

const SLOW_FIXTURE: &str = "import pytest, steps, store, time

@pytest.fixture(scope='session', autouse=True)
def slow():
    time.sleep(0.15)
    steps.step2(1)
    store.put0(0), store.put1(0), store.put2(0)
";

/// Trials start after the fixture, unless it runs their mutant.
pub const PYTHON_WITH_SLOW_FIXTURE: Dialect =
    Dialect { fixed: &[PYTHON.fixed[0], ("tests/conftest.py", SLOW_FIXTURE)], ..PYTHON };

pub const UNITTEST: Dialect = Dialect {
    fixed: &[("Makefile", "test:\n\tpython -m unittest\n"), ("pyproject.toml", "")],
    store: ("store.py", PYTHON.store.1),
    source: ("steps.py", PYTHON.source.1),
    test_file: (
        "test_part@N@.py",
        "import unittest\nimport steps\nimport store\n\nclass Part(unittest.TestCase):\n@BODY@",
    ),
    test: "  def test_@N@(self):\n@BODY@\n",
    ..PYTHON
};

pub const RUST: Dialect = Dialect {
    fixed: &[
        ("Cargo.toml", "[package]\nname = \"cells\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        (".cargo/config.toml", "[env]\nRUST_TEST_THREADS = \"1\"\n"),
        ("src/lib.rs", "pub mod steps;\npub mod store;\n"),
        ("tests/all/main.rs", "mod part0;\nmod part1;\n"),
    ],
    store: ("src/store.rs", "use std::sync::atomic::{AtomicI64, Ordering::SeqCst};\n\n@BODY@"),
    cells: &[
        "static CELL@N@: AtomicI64 = AtomicI64::new(0);\n\
         pub fn get@N@() -> i64 { CELL@N@.load(SeqCst) }\n\
         pub fn put@N@(x: i64) { CELL@N@.store(x, SeqCst) }\n",
        "pub fn get@N@() -> i64 { std::env::var(\"CELL_@N@\").map_or(0, |it| it.parse().unwrap()) }\n\
         pub fn put@N@(x: i64) { std::env::set_var(\"CELL_@N@\", x.to_string()) }\n",
        "pub fn get@N@() -> i64 { std::fs::read_to_string(\"cell@N@\").map_or(0, |it| it.parse().unwrap()) }\n\
         pub fn put@N@(x: i64) {\n\
             _ = if x == 0 { std::fs::remove_file(\"cell@N@\") } else { std::fs::write(\"cell@N@\", x.to_string()) };\n\
         }\n",
    ],
    inputs: "const BASE: i64 = @N@;\npub fn input0() -> i64 { BASE }\n\
        pub fn input1() -> i64 { std::fs::read_to_string(\"datum.txt\").unwrap().parse().unwrap() }\n\
        pub fn input2() -> i64 { std::env::var(\"INPUT\").unwrap().parse().unwrap() }\n",
    source: ("src/steps.rs", "use crate::store;\n\nconst OFFSET: i64 = 1 + 2;\n\n@BODY@"),
    test_file: ("tests/all/part@N@.rs", "use cells::{steps, store};\n\n@BODY@"),
    prefixes: ("store::", "steps::", ""),
    comment: "// A comment.\n",
    function: "pub fn step@N@(x: i64) -> i64 {\n@BODY@}\n\n",
    condition: "@CONDITION@ {\n@BODY@}",
    test: "#[test]\nfn test_@N@() {\n@BODY@}\n\n",
    assertion: "assert_eq!(@ACTUAL@, @N@)",
    statement_end: ";",
    isolates_files: false,
};

const VITEST_CONFIG: &str = "import { BaseSequencer } from 'vitest/node'
class ByName extends BaseSequencer {
  sort = async (files) => files.toSorted((one, other) => one.moduleId.localeCompare(other.moduleId))
}
export default { test: { isolate: false, fileParallelism: false, sequence: { sequencer: ByName } } }
";

pub const TYPESCRIPT: Dialect = Dialect {
    fixed: &[
        ("package.json", r#"{ "type": "module", "scripts": { "test": "vitest run" } }"#),
        ("vitest.config.js", VITEST_CONFIG),
    ],
    store: ("src/store.ts", "import fs from 'node:fs'\n\n@BODY@"),
    cells: &[
        "let cell@N@ = 0\nexport const get@N@ = () => cell@N@\nexport const put@N@ = (x) => { cell@N@ = x }\n",
        "export const get@N@ = () => Number(process.env.CELL_@N@ ?? 0)\n\
         export const put@N@ = (x) => { process.env.CELL_@N@ = x }\n",
        "export const get@N@ = () => fs.cell@N@ ?? 0\nexport const put@N@ = (x) => { fs.cell@N@ = x }\n",
        "export const get@N@ = () => (fs.existsSync('cell@N@') ? Number(fs.readFileSync('cell@N@')) : 0)\n\
         export const put@N@ = (x) => (x ? fs.writeFileSync('cell@N@', `${x}`) : fs.rmSync('cell@N@', { force: true }))\n",
    ],
    inputs: "const BASE = @N@\nexport const input0 = () => BASE\n\
        export const input1 = () => Number(fs.readFileSync('datum.txt'))\n\
        export const input2 = () => Number(process.env.INPUT)\n",
    source: ("src/steps.ts", "import * as store from './store'\n\nconst OFFSET = 1 + 2\n\n@BODY@"),
    test_file: (
        "test/part@N@.test.ts",
        "import { expect, test } from 'vitest'\nimport * as steps from '../src/steps'\n\
         import * as store from '../src/store'\n\n@BODY@",
    ),
    prefixes: ("store.", "steps.", ""),
    comment: "// A comment.\n",
    function: "export function step@N@(x: number): number {\n@BODY@}\n\n",
    condition: "(@CONDITION@) {\n@BODY@}",
    test: "test('@N@', () => {\n@BODY@})\n\n",
    assertion: "expect(@ACTUAL@).toBe(@N@)",
    statement_end: ";",
    isolates_files: false,
};

pub const MOCHA: Dialect = Dialect {
    fixed: &[("package.json", r#"{ "scripts": { "test": "mocha" } }"#)],
    store: ("src/store.js", "const fs = require('node:fs')\n\n@BODY@"),
    cells: &[
        "let cell@N@ = 0\nexports.get@N@ = () => cell@N@\nexports.put@N@ = (x) => { cell@N@ = x }\n",
        "exports.get@N@ = () => Number(process.env.CELL_@N@ ?? 0)\nexports.put@N@ = (x) => { process.env.CELL_@N@ = x }\n",
        "exports.get@N@ = () => fs.cell@N@ ?? 0\nexports.put@N@ = (x) => { fs.cell@N@ = x }\n",
        "exports.get@N@ = () => (fs.existsSync('cell@N@') ? Number(fs.readFileSync('cell@N@')) : 0)\n\
         exports.put@N@ = (x) => (x ? fs.writeFileSync('cell@N@', `${x}`) : fs.rmSync('cell@N@', { force: true }))\n",
    ],
    inputs: "const BASE = @N@\nexports.input0 = () => BASE\n\
        exports.input1 = () => Number(fs.readFileSync('datum.txt'))\n\
        exports.input2 = () => Number(process.env.INPUT)\n",
    prefixes: ("store.", "steps.", "exports."),
    source: ("src/steps.js", "const store = require('./store')\n\nconst OFFSET = 1 + 2\n\n@BODY@"),
    test_file: (
        "test/part@N@.test.js",
        "const assert = require('node:assert')\nconst steps = require('../src/steps')\n\
         const store = require('../src/store')\n\n@BODY@",
    ),
    function: "exports.step@N@ = function (x) {\n@BODY@}\n\n",
    test: "it('@N@', () => {\n@BODY@})\n\n",
    assertion: "assert.strictEqual(@ACTUAL@, @N@)",
    ..TYPESCRIPT
};

pub const ISOLATED_VITEST: Dialect = Dialect {
    fixed: &[TYPESCRIPT.fixed[0]],
    cells: TYPESCRIPT.cells.split_at(2).0,
    isolates_files: true,
    ..TYPESCRIPT
};

pub const JEST: Dialect = Dialect {
    fixed: &[("package.json", r#"{ "scripts": { "test": "jest" } }"#)],
    cells: MOCHA.cells.split_at(2).0,
    isolates_files: true,
    ..MOCHA
};

pub const JAVA: Dialect = Dialect {
    fixed: &[
        ("pom.xml", include_str!("../../../fixtures/example/members/pom.xml")),
        (".mvn/maven.config", "-Dsurefire.runOrder=alphabetical\n"),
    ],
    store: ("src/main/java/Store.java", "import java.io.*;\n\nclass Store {\n@BODY@}\n"),
    cells: &[
        "static int cell@N@;\nstatic int get@N@() { return cell@N@; }\nstatic void put@N@(int x) { cell@N@ = x; }\n",
        "static int get@N@() { return Integer.getInteger(\"cell@N@\", 0); }\n\
         static void put@N@(int x) { System.setProperty(\"cell@N@\", \"\" + x); }\n",
        "static final java.util.logging.Logger LOG@N@ = java.util.logging.Logger.getGlobal();\n\
         static int get@N@() {\n\
             for (var it : LOG@N@.getHandlers()) if (\"@N@\".equals(it.getLevel().getName())) return it.getLevel().intValue();\n\
             return 0;\n\
         }\n\
         static void put@N@(int x) {\n\
             for (var it : LOG@N@.getHandlers()) if (\"@N@\".equals(it.getLevel().getName())) LOG@N@.removeHandler(it);\n\
             var handler = new java.util.logging.StreamHandler();\n\
             handler.setLevel(new java.util.logging.Level(\"@N@\", x) {});\n\
             LOG@N@.addHandler(handler);\n\
         }\n",
        "static int get@N@() {\n\
             for (var it : java.beans.Introspector.getBeanInfoSearchPath()) if (it.startsWith(\"c@N@\")) return Integer.parseInt(it.substring(2));\n\
             return 0;\n\
         }\n\
         static void put@N@(int x) {\n\
             var path = new java.util.ArrayList<>(java.util.List.of(java.beans.Introspector.getBeanInfoSearchPath()));\n\
             path.add(0, \"c@N@\" + x);\n\
             java.beans.Introspector.setBeanInfoSearchPath(path.toArray(new String[0]));\n\
         }\n",
        "static int get@N@() { String[] it = new File(\"cell@N@\").list(); return it == null ? 0 : Integer.parseInt(it[0]); }\n\
         static void put@N@(int x) {\n\
             new File(\"cell@N@/\" + get@N@()).delete();\n\
             if (x == 0) new File(\"cell@N@\").delete(); else new File(\"cell@N@/\" + x).mkdirs();\n\
         }\n",
    ],
    inputs: "static final int BASE = @N@;\nstatic int input0() { return BASE; }\n\
        static int input1() {\n\
            try (var in = new FileReader(\"datum.txt\")) { return in.read() - '0'; }\n\
            catch (IOException e) { throw new UncheckedIOException(e); }\n\
        }\n\
        static int input2() { return Integer.parseInt(System.getenv(\"INPUT\")); }\n",
    source: ("src/main/java/Steps.java", "class Steps {\nstatic final int OFFSET = 1 + 2;\n\n@BODY@}\n"),
    test_file: (
        "src/test/java/Part@N@Test.java",
        "import org.junit.jupiter.api.*;\n\n@TestMethodOrder(MethodOrderer.MethodName.class)\nclass Part@N@Test {\n@BODY@}\n",
    ),
    prefixes: ("Store.", "Steps.", ""),
    comment: "// A comment.\n",
    function: "static int step@N@(int x) {\n@BODY@}\n\n",
    condition: "(@CONDITION@) {\n@BODY@}",
    test: "@Test\nvoid test@N@() {\n@BODY@}\n\n",
    assertion: "Assertions.assertEquals(@N@, @ACTUAL@)",
    statement_end: ";",
    isolates_files: false,
};
