//! Recognises the tests and assertions of pytest and unittest, and doctests.

use std::sync::LazyLock;

use tree_sitter::Node;

use crate::adapter::test_style::{Definition, TestStyle, named_definition};
use crate::model::{Source, pattern};

/// The patterns by which Python's tests and assertions are recognised.
pub static TEST_STYLE: LazyLock<TestStyle> = LazyLock::new(|| TestStyle {
    definition,
    assertion: pattern(r"^assert\b|^([\w.]+\.)?_?(assert|check|verify|expect|raises|warns|deprecated_call|fail)\w*\("),
    existence: pattern(
        r#"^assert (\w+|[^=<>]* (is not|!=) None|len\(\w+\)( > 0)?|(isinstance|hasattr|callable)\([^=<>]*\))(, f?["'].*)?$|^\w+\.(assert(IsNotNone|IsInstance)\(|assertTrue\(\w+\))"#,
    ),
    interaction: pattern(
        r"\.assert_(not_|any_|has_)?(call|await)|\.(call_count|await_count|called|call_args\w*|mock_calls)\b|\bsnapshot\b",
    ),
    usual_file,
});

fn definition<'a>(node: Node<'a>, source: &Source) -> Option<Definition<'a>> {
    (node.kind() == "function_definition")
        .then(|| named_definition(node, source, &["class_definition"], r"::NAME(\[.*)?"))?
}

fn usual_file(source: &str) -> String {
    let mut names = source.trim_end_matches(".py").rsplit('/').filter(|name| *name != "__init__");
    format!("tests/test_{}.py", names.next().unwrap_or("package").trim_start_matches('_'))
}

/// Returns the text of a file's doctests. Each ends at an empty line or with its docstring.
pub fn doctests(source: &Source) -> String {
    let examples = source.text.split(">>> ").skip(1);
    examples.flat_map(|rest| rest.lines().take_while(|line| !matches!(line.trim(), "" | "\"\"\"" | "'''"))).collect()
}

#[cfg(test)]
mod tests {
    use crate::adapter::test_style::smells;
    use crate::model::TestSmell::{AssertsNothing, AssertsOnlyExistence, ChangeDetector};

    const TESTS: &str = r#"
def agree(a, b): assert a == b
def test_smoke(): fare(1)
def test_some():
    ticket = buy()
    assert ticket is not None, "no ticket"
    assert ticket
def test_spy(till):
    till.ring.assert_called_once_with(3)
    assert till.ring.call_count == 1
class TestFare:
    def test_smoke(self, x): agree(fare(x), 3)
    def test_error(self):
        with pytest.raises(ValueError): fare(-1)
    def test_truth(self): assert is_open(9)
"#;

    #[test]
    fn each_test_is_found_by_its_runners_name_and_read_with_its_helpers() {
        let names = [
            "test_a.py::test_smoke",
            "test_a.py::test_some",
            "test_a.py::test_spy",
            "test_a.py::TestFare::test_smoke[1]",
            "test_a.py::TestFare::test_error",
            "test_a.py::TestFare::test_truth",
        ];
        assert_eq!(
            smells(&crate::python::Python, "test_a.py", TESTS, &names),
            [Some(AssertsNothing), Some(AssertsOnlyExistence), Some(ChangeDetector), None, None, None]
        );
    }
}
