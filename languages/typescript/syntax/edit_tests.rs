//! What counts as changed after an edit.

use crate::reuse::testing::EditedProject;
use crate::typescript::TypeScript;

const SOURCE: &str = "import { ceil } from './math'\nconst RATE = 3\n// Rounds up.
export function fare(km: number) {\n  return ceil(km) * RATE\n}\nexport const label = (km) => `${km} km`\n";
const TESTS: &str = "import { fare } from './fares'\ndescribe('fare', () => {\n  beforeEach(() => reset())
  it('is low', () => { expect(fare(1)).toBe(3) });\n  it('is high', () => { expect(fare(9)).toBe(27) })\n})\n";

#[test]
fn a_test_is_apart_from_the_suite_around_it() {
    let sample = EditedProject {
        language: &TypeScript,
        files: &[("fares.ts", SOURCE), ("a.test.ts", TESTS), ("data.js", "f() // one")],
        tests: &[("a.test.ts", "a > fare > is low"), ("a.test.ts", "a > fare > is high")],
    };
    sample.check(&[
        ("// Rounds up.", "/* Rounds. */", ""),
        ("// Rounds up.", "// @jsx h", "top level"),
        ("return ceil", "return\n ceil", "fare"),
        ("} km`", "}  km`", "label"),
        ("RATE = 3", "RATE = 4", "top level"),
        ("./math", "./exact", "fare, top level"),
        ("const RATE", "import { floor } from './other'\nfunction low() { floor() }\nconst RATE", "low"),
        ("import { ceil } from './math'\nconst RATE = 3", "const RATE = 3\nimport { ceil } from './math'", "top level"),
        ("describe(", "import { toBe } from './data'\ndescribe(", "a > fare > is high, a > fare > is low"),
        ("toBe(27)", "toBe(28)", "a > fare > is high"),
        ("reset()", "clear()", "a > fare > is high, a > fare > is low"),
        ("// one", "// two", "all tests"),
    ]);
    let component = EditedProject {
        language: &TypeScript,
        files: &[(
            "A.vue",
            "<template><b>Hi</b></template>\n<script>\nfunction f() { return 1 }\n</script>\n<style>b {}</style>",
        )],
        tests: &[],
    };
    component.check(&[("Hi", "Ho", "top level"), ("b {}", "i {}", "top level"), ("return 1", "return 2", "f")]);
}
