//! The operators that are off by default, and an operator that a baseline's version did not have.

use crate::support::Repo;

const OPTIONAL: [&str; 5] =
    ["--operator=operand", "--operator=argument", "--operator=range", "--operator=jump", "--operator=regex"];

/// Judges a source in one project of the example, and checks each mutant's status by its replacement.
fn assert_statuses([source, test]: [(&str, &str); 2], killed: &[&str], survived: &[&str]) {
    let repo = Repo::example();
    repo.write(source.0, source.1);
    repo.write(test.0, test.1);
    let run = repo.judge(&[&[source.0][..], &OPTIONAL].concat());
    assert!(run.mutants().iter().all(|mutant| mutant.engine == "fast"), "{}", run.stdout);
    for (status, replacements) in [("Killed", killed), ("Survived", survived)] {
        replacements.iter().for_each(|it| assert_eq!(run.mutant(it).status, status, "{it}"));
    }
    assert_eq!(run.mutants().len(), killed.len() + survived.len(), "{:#?}", run.mutants());
}

#[test]
fn they_are_switched_in_python() {
    let source = "import re
def head(words, n):
    found = []
    for word in sorted(words, reverse=True)[:n]:
        if not re.search('^a', word) or n > 9:
            break
        found.append(word)
    return found
";
    let test = "from fleet.words import head
def test_head():
    assert head(['a', 'ab'], 2) == ['ab', 'a'] and head(['a', 'b'], 2) == []
";
    let killed = ["sorted(words)", "n - 1", "n > 9", "continue"];
    let files = [("fleet/src/fleet/words.py", source), ("fleet/tests/test_words.py", test)];
    assert_statuses(files, &killed, &["'a'", "not re.search('^a', word)"]);
}

#[test]
fn they_are_switched_in_typescript() {
    let source = "export function head(words: string[], n: number) {
  const found = []
  for (const word of words.slice(0, n)) {
    if (!/^a/.test(word) || n > 9) break
    found.push(word)
  }
  return found
}
";
    let test = "import { expect, test } from 'vitest';
import { head } from './words.js';
test('head', () => expect([head(['a', 'ab'], 2), head(['b', 'a'], 2)]).toEqual([['a', 'ab'], []]));
";
    let files = [("booking/src/words.ts", source), ("booking/src/words.test.ts", test)];
    assert_statuses(files, &["n - 1", "n > 9", "continue"], &["words.slice(0)", "/a/", "!/^a/.test(word)"]);
}

#[test]
fn they_are_switched_in_rust() {
    let source = "pub fn sum(values: &[i32], n: usize) -> i32 {
    let mut sum = 0;
    for &value in &values[..n] {
        if value < 0 || n > 9 { break; }
        sum += value;
    }
    sum
}
";
    let test = "#[test]\nfn sums() { assert_eq!([fares::sum(&[1, 2], 2), fares::sum(&[-1, 2], 2)], [3, 0]); }\n";
    let files = [("fares/src/lib.rs", source), ("fares/tests/fares.rs", test)];
    assert_statuses(files, &["n - 1", "n > 9", "continue"], &["value < 0"]);
}

#[test]
fn they_are_switched_in_java() {
    let source = r#"package bikes;
class Words {
  static String head(String text, int n) {
    String found = "";
    for (char letter : text.substring(0, n).toCharArray()) {
      if (!("" + letter).matches("[ab]+") || n > 9) break;
      found += letter;
    }
    return found;
  }
}
"#;
    let test = r#"package bikes;
class WordsTest {
  @org.junit.jupiter.api.Test
  void head() { org.junit.jupiter.api.Assertions.assertEquals("ab", Words.head("ab", 2) + Words.head("ca", 2)); }
}
"#;
    let files =
        [("members/src/main/java/bikes/Words.java", source), ("members/src/test/java/bikes/WordsTest.java", test)];
    let survived = ["text.substring(0)", r#""[ab]""#, r#"!("" + letter).matches("[ab]+")"#];
    assert_statuses(files, &["n - 1", "n > 9", "continue;"], &survived);
}

#[test]
fn an_operator_has_new_survivors_only_against_a_baseline_that_knew_it() {
    let test = "from door import may_enter\ndef test_door():\n    assert may_enter(1, 1) and not may_enter(0, 1)\n";
    let repo = Repo::with_files(&[("pytest.ini", ""), ("test_door.py", test)]);
    repo.write("door.py", "def may_enter(a, b):\n    return a\n");
    let mut baseline = repo.judge(&[]).report;
    repo.write("door.py", "def may_enter(a, b):\n    return a and b\n");
    let gate = |baseline: &serde_json::Value| {
        repo.write("baseline.json", baseline.to_string());
        repo.polymut(&["run", "--baseline=baseline.json", "--fail-on-new-survivors"])
    };
    assert_eq!(gate(&baseline).assert_exit(1).mutant("a").change, "new");
    baseline["polymut"].as_object_mut().unwrap().remove("defaultOperators").unwrap();
    assert_eq!(gate(&baseline).assert_exit(0).mutant("a").status, "Survived");
}
