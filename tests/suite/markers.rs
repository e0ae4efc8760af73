//! Skip markers, in the places where people put them.

use crate::support::Repo;

/// Every sum in the files is marked but `kept + 1`.
#[track_caller]
fn assert_one_sum_is_left(files: &[(&str, &str)]) {
    let listed = Repo::with_files(files).polymut(&["list", "--operator=arithmetic"]).stdout;
    let edits: Vec<&str> = listed.lines().map(|line| line.split_once("arithmetic: ").unwrap().1).collect();
    assert_eq!(edits, ["kept + 1 → kept - 1"]);
}

#[test]
fn after_another_tools_comment() {
    let text = "a = b + 1  # type: ignore  # polymut: skip why\nc = kept + 1\n";
    assert_one_sum_is_left(&[("pyproject.toml", ""), ("a.py", text)]);
}

#[test]
fn above_a_decorator_in_a_doc_comment_in_a_chain_and_in_jsx() {
    let text = "class A {
  // polymut: skip why
  @cached()
  one() {
    return a + 1
  }
  /**
   * Two.
   * polymut: skip why
   */
  two() {
    return a + 2
  }
}
const three = list
  // polymut: skip why
  .map((a) => a + 3)
const four = <div>
  {/* polymut: skip why */}
  <b>
    {a + 4}
  </b>
  <i>{kept + 1}</i>
</div>
";
    assert_one_sum_is_left(&[("package.json", "{}"), ("a.tsx", text)]);
}

#[test]
fn below_an_annotation() {
    let text = "class A {
  @Override
  // polymut: skip why
  public int one() {
    return a + 1;
  }

  @Override
  // polymut: skip why
  int two() {
    return a + 2;
  }

  int three() { return kept + 1; }
}
";
    assert_one_sum_is_left(&[("pom.xml", "<project/>"), ("src/main/java/A.java", text)]);
}

#[test]
fn on_a_module_in_another_file() {
    let sum = "fn f(a: u8) -> u8 { a + 1 }";
    assert_one_sum_is_left(&[
        ("Cargo.toml", "[package]\nname = 'a'"),
        ("src/lib.rs", "#[cfg_attr(test, mutants::skip)]\npub mod one;\nmod ones;"),
        ("src/one.rs", &format!("mod inner;\n{sum}")),
        ("src/one/inner.rs", sum),
        ("src/ones.rs", "fn f(kept: u8) -> u8 { kept + 1 }"),
    ]);
}
