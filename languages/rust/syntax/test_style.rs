//! Recognises Rust's tests and assertions in source text.

use std::sync::LazyLock;

use tree_sitter::Node;

use super::rules::RustSyntax;
use super::{attributes, tree};
use crate::adapter::test_style::{Definition, TestStyle, named_definition};
use crate::model::{Source, pattern};
use crate::mutate::{Syntax, span_of};

/// The patterns of test functions and assertions. Doctests are not analysed.
pub static TEST_STYLE: LazyLock<TestStyle> = LazyLock::new(|| TestStyle {
    definition,
    assertion: pattern(
        r"^(\w+::)*(\w*(assert|check|verify|expect|ensure)\w*!? ?[(\[{]|panic!|unreachable!)|\.(assert\w*|unwrap_err|expect_err|expect_\w+)\(",
    ),
    existence: pattern(r#"^assert! ?\( ?([^=<>&|]*\.is_(some|ok)\(\)|![\w.]+\.is_empty\(\))(, ".*)? ?,? ?\)$"#),
    interaction: pattern(
        r"^(insta::)?assert_(\w+_)?snapshot!|^expect(_file)?!|\.expect_\w+\(\)|\b(call_count|times_called)\b",
    ),
    usual_file: |source| source.to_owned(),
});

/// Returns the text of a file's test code and of the examples in its documentation.
pub fn inline_tests(source: &Source) -> String {
    let tests = RustSyntax.tests(&tree::parse(source), source).into_iter().map(|span| source.slice(span));
    // An attribute such as `#[ignore]` lies outside the span of its function.
    let ignored = source.text.lines().filter(|line| line.trim_start().starts_with("#[ignore"));
    let docs = source.text.lines().map(str::trim).filter(|line| line.starts_with("///") || line.starts_with("//!"));
    let mut is_in_example = false;
    let examples = docs.filter(|line| {
        is_in_example ^= line.contains("```");
        is_in_example
    });
    tests.chain(ignored).chain(examples).collect()
}

fn definition<'a>(node: Node<'a>, source: &Source) -> Option<Definition<'a>> {
    let is_function = node.kind() == "function_item";
    let found = is_function.then(|| named_definition(node, source, &["mod_item"], r"(^|::)NAME(::case_\w+)?"))??;
    let mut attributes = attributes::before(node).into_iter();
    Some(Definition {
        expects_failure: attributes.any(|it| source.slice(span_of(it)).contains("should_panic")),
        ..found
    })
}

#[cfg(test)]
mod tests {
    use crate::adapter::test_style::smells;
    use crate::model::TestSmell::{AssertsNothing, AssertsOnlyExistence, ChangeDetector};

    const TESTS: &str = r#"
mod tests {
    fn agree(a: u8, b: u8) { assert_eq!(a, b); }
    #[test] fn smoke() { fare(1).unwrap(); }
    #[test] fn some() { assert!(fare(1).is_some(), "no fare"); }
    #[test] fn picture() { insta::assert_debug_snapshot!(fare(1)); }
    #[test] fn exact() { agree(fare(1), 3); }
    #[test] #[should_panic] fn refuses() { fare(0); }
}
"#;

    #[test]
    fn each_test_is_found_by_its_runners_name_and_read_with_its_helpers() {
        let names = ["tests::smoke", "tests::some", "tests::picture", "tests::exact", "tests::refuses"];
        assert_eq!(
            smells(&crate::rust::Rust, "a.rs", TESTS, &names),
            [Some(AssertsNothing), Some(AssertsOnlyExistence), Some(ChangeDetector), None, None]
        );
    }
}
