//! Parses Java, and answers questions about its syntax tree.

use tree_sitter::{Node, Parser, Tree};

use crate::mutate::{child_nodes, self_and_ancestors};

pub use crate::mutate::descendants;

/// The kinds of node that have a body of their own to return from.
pub const FUNCTIONS: &[&str] =
    &["method_declaration", "constructor_declaration", "compact_constructor_declaration", "lambda_expression"];
/// The kinds of node that are loops.
pub const LOOPS: &[&str] = &["while_statement", "do_statement", "for_statement", "enhanced_for_statement"];
/// The kinds of node that declare fields, in a class or in an interface.
pub const FIELDS: &[&str] = &["field_declaration", "constant_declaration"];

/// Parses a file with a new parser.
pub fn parse(text: &str) -> Tree {
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_java_orchard::LANGUAGE.into())
        .expect("the grammar is built with this tree-sitter");
    parser.parse(text, None).expect("the parser has a language and no time limit")
}

/// Returns a node's source text.
pub fn text_of<'a>(node: Node, text: &'a str) -> &'a str {
    &text[node.byte_range()]
}

/// Returns the source text of a node's child in this field of the grammar.
pub fn field_text<'a>(node: Node, field: &str, text: &'a str) -> Option<&'a str> {
    node.child_by_field_name(field).map(|child| text_of(child, text))
}

/// Returns the nearest node of one of these kinds, going outwards from this node itself.
pub fn enclosing<'a>(node: Node<'a>, kinds: &[&str]) -> Option<Node<'a>> {
    self_and_ancestors(node).find(|node| kinds.contains(&node.kind()))
}

/// Returns whether this node or any inside it is of one of these kinds.
pub fn contains_kind(node: Node, kinds: &[&str]) -> bool {
    descendants(node).any(|node| kinds.contains(&node.kind()))
}

/// Returns whether a node's parent is of this kind.
pub fn parent_is(node: Node, kind: &str) -> bool {
    node.parent().is_some_and(|parent| parent.kind() == kind)
}

/// Returns whether a declaration has a modifier such as `final`.
pub fn has_modifier(declaration: Node, modifier: &str) -> bool {
    let modifiers = declaration.child(0).filter(|first| first.kind() == "modifiers");
    modifiers.is_some_and(|all| child_nodes(all).filter_map(|it| it.child(0)).any(|word| word.kind() == modifier))
}

/// Returns whether this `expression_statement` is the value of a `switch` expression, and so not really a statement.
pub fn is_value_of_switch(statement: Node) -> bool {
    let switch =
        statement.parent().filter(|rule| rule.kind() == "switch_rule").and_then(|rule| rule.parent()?.parent());
    switch.is_some_and(|switch| !is_switch_statement(switch))
}

/// Returns whether a `switch` is a statement and not an expression. The grammar has one kind of node for both.
pub fn is_switch_statement(switch: Node) -> bool {
    let takes_statements = |parent: Node| match parent.kind() {
        "block" | "constructor_body" | "switch_block_statement_group" | "labeled_statement" | "if_statement" => true,
        "expression_statement" => !is_value_of_switch(parent),
        kind => kind.ends_with("_statement") && parent.child_by_field_name("body") == Some(switch),
    };
    switch.parent().is_some_and(takes_statements)
}

/// Returns whether this is a `+` or `+=` that has a string literal among its terms.
pub fn joins_strings(node: Node) -> bool {
    let is_string = |term: Node| match term.kind() {
        "string_literal" => true,
        "parenthesized_expression" => child_nodes(term).any(joins_strings),
        _ => joins_strings(term),
    };
    node.child_by_field_name("operator").is_some_and(|operator| matches!(operator.kind(), "+" | "+="))
        && ["right", "left"].iter().filter_map(|side| node.child_by_field_name(side)).any(is_string)
}

/// Returns the full names of a file's top-level classes.
pub fn top_level_classes(text: &str) -> Vec<String> {
    let tree = parse(text);
    let parts = || child_nodes(tree.root_node());
    let package = parts().find(|part| part.kind() == "package_declaration");
    let package = package.and_then(|it| child_nodes(it).find(|name| name.kind().ends_with("identifier")));
    let prefix = package.map_or(String::new(), |name| format!("{}.", text_of(name, text)));
    parts().filter_map(|part| field_text(part, "name", text)).map(|name| format!("{prefix}{name}")).collect()
}
