//! Recognises the tests and assertions of vitest and Jest, for `polymut tests`.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::tree;
use crate::adapter::test_style::{Definition, TestStyle};
use crate::model::{Source, pattern};
use crate::mutate::child_nodes;

/// The patterns of tests that are written with `it` or `test`, and `expect` or `assert`.
pub static STYLE: LazyLock<TestStyle> = LazyLock::new(|| TestStyle {
    definition,
    assertion: pattern(
        r"^(\w+\.)?(expect|assert|check|verify)\w*(\.\w+)* ?[(<]|\.should\b|^screen\.(get|find)(All)?By",
    ),
    existence: pattern(
        r"\.(toBe(Defined|Truthy)\(\)|not ?\.(toBe(Null|Undefined)\(\)|toBe\((null|undefined)\)|toThrow\w*\(\))|toBe(InstanceOf|TypeOf)\([^()]*\))$|^assert(\.\w+)?\(\w+\)$|^expect\.(has)?[aA]ssertions",
    ),
    interaction: pattern(
        r"\.to(HaveBeen|Be)\w*Called|\.toHave\w*Returned|\.mock\.(calls|results|lastCall)\b|\.to\w*Snapshot\(",
    ),
    usual_file: |source| {
        source.rsplit_once('.').map_or(source.to_owned(), |(stem, ending)| format!("{stem}.test.{ending}"))
    },
});

/// A placeholder in a title, which `each` or a template string fills in.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"%[a-zA-Z#$]|\$\{[^}]*\}|\$[\w.]+|\\."));

fn definition<'a>(node: Node<'a>, source: &Source) -> Option<Definition<'a>> {
    let parts = PLACEHOLDER.split(title(node, source, &["it", "test"])?).map(regex::escape);
    let suites = tree::ancestors(node).filter_map(|outer| title(outer, source, &["describe", "suite"]));
    let scopes = suites.flat_map(|suite| PLACEHOLDER.split(suite)).map(str::to_owned).collect();
    let expects_failure = tree::text(node.child_by_field_name("function")?, source).ends_with(".fails");
    Some(Definition { node, name: format!("> {}", parts.collect::<Vec<_>>().join(".*")), scopes, expects_failure })
}

/// Returns the first argument of a call such as `it.each(cases)("title", …)`, without its quotes.
fn title<'a>(call: Node, source: &'a Source, names: &[&str]) -> Option<&'a str> {
    let arguments = call.child_by_field_name("arguments").filter(|_| call.kind() == "call_expression")?;
    let first = child_nodes(arguments).next().filter(|first| matches!(first.kind(), "string" | "template_string"))?;
    let quoted = tree::text(first, source);
    names.contains(&tree::text(tree::chain_start(call), source)).then(|| quoted.get(1..quoted.len() - 1))?
}
