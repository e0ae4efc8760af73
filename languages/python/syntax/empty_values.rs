//! Chooses the empty return values and bodies for a function from its return annotation.

use tree_sitter::Node;

use super::tree::{opens_scope, scope_of, walk};
use crate::model::Span;
use crate::mutate::{Site, child_nodes};

/// Returns the replacements for a returned value.
pub fn empty_values(returned: &Site) -> Vec<String> {
    // The `literal` operator flips these, and `None` in place of `False` is hardly ever a fault.
    if matches!(returned.node.kind(), "true" | "false" | "none") {
        return Vec::new();
    }
    Vec::from_iter(scope_of(returned.node).map(|function| empty_value(returned, function).to_owned()))
}

/// Returns the replacements for a function's body.
pub fn empty_bodies(function: &Site) -> Vec<String> {
    let statements = statements_after_docstring(function.node);
    if function.node.kind() == "lambda" || statements.iter().all(|statement| is_placeholder(function, *statement)) {
        return Vec::new();
    }
    let (mut yields, mut returns_value) = (false, false);
    for statement in statements {
        walk(statement, |node| {
            yields |= node.kind() == "yield";
            returns_value |= node.kind() == "return_statement" && child_nodes(node).any(|value| value.kind() != "none");
            !opens_scope(node)
        });
    }
    // A generator must stay a generator, or every caller would fail for that alone.
    match empty_value(function, function.node) {
        _ if yields && function.text().starts_with("async") => vec!["return; yield".to_owned()],
        _ if yields => vec!["yield from ()".to_owned()],
        _ if !returns_value => vec!["pass".to_owned()],
        "False" => vec!["return False".to_owned(), "return True".to_owned()],
        value => vec![format!("return {value}")],
    }
}

/// Returns the span of a function's body without its docstring, which may hold doctests, and without trailing comments.
pub fn body_span(function: Node) -> Option<Span> {
    let statements = statements_after_docstring(function);
    let last_token = std::iter::successors(statements.last().copied(), |node| {
        node.children(&mut node.walk()).filter(|child| !child.is_extra()).last()
    });
    Some(Span::new(statements.first()?.start_byte(), last_token.last()?.end_byte()))
}

fn statements_after_docstring(function: Node) -> Vec<Node> {
    let is_docstring = |statement: &Node| {
        statement.kind() == "expression_statement"
            && child_nodes(*statement).all(|part| part.kind().ends_with("string"))
    };
    function.child_by_field_name("body").into_iter().flat_map(child_nodes).skip_while(is_docstring).collect()
}

fn is_placeholder(site: &Site, statement: Node) -> bool {
    let text = site.text_of(statement);
    matches!(text, "pass" | "..." | "return" | "return None") || text.starts_with("raise NotImplementedError")
}

fn empty_value(site: &Site, function: Node) -> &'static str {
    let annotation = function.child_by_field_name("return_type").map_or("", |node| site.text_of(node));
    let annotation = annotation.trim_matches(['"', '\'']);
    if annotation.ends_with("None") {
        return "None";
    }
    match annotation.split('[').next().and_then(|name| name.rsplit('.').next()).unwrap_or_default() {
        "bool" => "False",
        "int" => "0",
        "float" => "0.0",
        "str" => "\"\"",
        "bytes" => "b\"\"",
        "list" | "List" | "Sequence" | "Iterable" | "Collection" => "[]",
        "dict" | "Dict" | "Mapping" | "MutableMapping" => "{}",
        "set" | "Set" => "set()",
        "tuple" | "Tuple" => "()",
        _ => "None",
    }
}
