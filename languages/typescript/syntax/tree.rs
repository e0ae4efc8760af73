//! Questions about a syntax tree that the operators and the switches both ask.

use tree_sitter::Node;

use crate::model::{Source, Span};
pub use crate::mutate::descendants;
use crate::mutate::{parts, span_of};

pub fn text<'a>(node: Node, source: &'a Source) -> &'a str {
    source.slice(span_of(node))
}

pub fn ancestors(node: Node) -> impl Iterator<Item = Node> {
    crate::mutate::outwards(node).skip(1)
}

pub fn is_field(parent: Node, field: &str, child: Node) -> bool {
    parent.child_by_field_name(field) == Some(child)
}

pub fn is_function(node: Node) -> bool {
    matches!(
        node.kind(),
        "arrow_function"
            | "function_declaration"
            | "function_expression"
            | "generator_function"
            | "generator_function_declaration"
            | "method_definition"
    )
}

pub fn is_loop(node: Node) -> bool {
    matches!(node.kind(), "while_statement" | "do_statement" | "for_statement" | "for_in_statement")
}

/// Whether it only groups its first part, or says something of that part's type.
pub fn is_wrapper(node: Node) -> bool {
    matches!(node.kind(), "parenthesized_expression" | "as_expression" | "satisfies_expression" | "non_null_expression")
}

pub fn unwrapped(mut node: Node) -> Node {
    while let Some(part) = is_wrapper(node).then(|| parts(node).next()).flatten() {
        node = part;
    }
    node
}

/// The left part of a link in a chain such as `a.b()[0]`.
pub fn previous_link(node: Node) -> Option<Node> {
    match node.kind() {
        "member_expression" | "subscript_expression" => node.child_by_field_name("object"),
        "call_expression" => node.child_by_field_name("function"),
        "new_expression" => node.child_by_field_name("constructor"),
        "await_expression" => parts(node).next(),
        _ if is_wrapper(node) => parts(node).next(),
        _ => None,
    }
}

/// Where such a chain starts.
pub fn first_link(node: Node) -> Node {
    std::iter::successors(Some(node), |link| previous_link(*link)).last().unwrap_or(node)
}

pub fn calls_super(statement: Node) -> bool {
    let callee = parts(statement).next().and_then(|call| call.child_by_field_name("function"));
    statement.kind() == "expression_statement" && callee.is_some_and(|callee| callee.kind() == "super")
}

/// The statement whose first token is this expression's.
pub fn statement_led_by(node: Node) -> Option<Node> {
    ancestors(node)
        .take_while(|outer| outer.start_byte() == node.start_byte())
        .find(|outer| outer.kind() == "expression_statement")
}

/// A node's span without the comment that the tree counts in where a semicolon is left out.
pub fn code_span(node: Node) -> Span {
    Span::new(node.start_byte(), last_token(node).end_byte())
}

/// A statement's [`code_span`] with the type syntax at its end, which the tree lacks where a misparse was mended.
pub fn whole_span(statement: Node, source: &Source) -> Span {
    let last = last_token(statement);
    let next = std::iter::once(last).chain(ancestors(last)).find_map(|node| node.next_sibling());
    let gap = &source.text[last.end_byte()..next.map_or(source.text.len(), |next| next.start_byte())];
    Span::new(statement.start_byte(), last.end_byte() + gap.trim_end().len())
}

fn last_token(mut node: Node) -> Node {
    while let Some(last) = node.children(&mut node.walk()).filter(|child| child.kind() != "comment").last() {
        node = last;
    }
    node
}
