//! Questions about Java's syntax tree.

use tree_sitter::{Node, Parser, Tree};

use crate::mutate::outwards;

pub use crate::mutate::descendants;

pub const FUNCTIONS: &[&str] =
    &["method_declaration", "constructor_declaration", "compact_constructor_declaration", "lambda_expression"];
pub const LOOPS: &[&str] = &["while_statement", "do_statement", "for_statement", "enhanced_for_statement"];
pub const FIELDS: &[&str] = &["field_declaration", "constant_declaration"];

pub fn parse(text: &str) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_java::LANGUAGE.into()).expect("the grammar is built with this tree-sitter");
    parse_with(&mut parser, text)
}

/// The grammar may read `(a) - b` as a cast of `-b`, so each such `a` is parsed again as a number.
pub fn parse_with(parser: &mut Parser, text: &str) -> Tree {
    let mut parse = |text: &[u8]| parser.parse(text, None).expect("the parser has a language and no time limit");
    let tree = parse(text.as_bytes());
    let mut doctored = None;
    for cast in descendants(tree.root_node()).filter(|node| node.kind() == "cast_expression") {
        let (Some(name), Some(value)) = (cast.child_by_field_name("type"), cast.child_by_field_name("value")) else {
            continue;
        };
        let value = text_of(value, text);
        let is_signed = value.starts_with(['+', '-']) && !value.starts_with("++") && !value.starts_with("--");
        if is_signed && name.kind().ends_with("type_identifier") {
            doctored.get_or_insert_with(|| text.as_bytes().to_vec())[name.byte_range()].fill(b'1');
        }
    }
    doctored.map_or(tree, |doctored| parse(&doctored))
}

pub fn text_of<'a>(node: Node, text: &'a str) -> &'a str {
    &text[node.byte_range()]
}

pub fn field_text<'a>(node: Node, field: &str, text: &'a str) -> Option<&'a str> {
    node.child_by_field_name(field).map(|child| text_of(child, text))
}

pub fn enclosing<'a>(node: Node<'a>, kinds: &[&str]) -> Option<Node<'a>> {
    outwards(node).find(|node| kinds.contains(&node.kind()))
}

pub fn holds(node: Node, kinds: &[&str]) -> bool {
    descendants(node).any(|node| kinds.contains(&node.kind()))
}

pub fn parent_is(node: Node, kind: &str) -> bool {
    node.parent().is_some_and(|parent| parent.kind() == kind)
}

pub fn has_modifier(declaration: Node, modifier: &str) -> bool {
    let modifiers = declaration.child(0).filter(|first| first.kind() == "modifiers");
    modifiers.is_some_and(|all| all.children(&mut all.walk()).any(|child| child.kind() == modifier))
}

/// Whether this `expression_statement` gives a `switch` expression its value, and so is no statement.
pub fn is_value_of_switch(statement: Node) -> bool {
    let switch =
        statement.parent().filter(|rule| rule.kind() == "switch_rule").and_then(|rule| rule.parent()?.parent());
    switch.is_some_and(|switch| !is_switch_statement(switch))
}

/// The grammar has one kind of node for the `switch` statement and the `switch` expression.
pub fn is_switch_statement(switch: Node) -> bool {
    let takes_statements = |parent: Node| match parent.kind() {
        "block" | "constructor_body" | "switch_block_statement_group" | "labeled_statement" | "if_statement" => true,
        "expression_statement" => !is_value_of_switch(parent),
        kind => kind.ends_with("_statement") && parent.child_by_field_name("body") == Some(switch),
    };
    switch.parent().is_some_and(takes_statements)
}
