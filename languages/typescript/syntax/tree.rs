//! Syntax tree queries that mutation and instrumentation share.

use tree_sitter::Node;

use super::components::{SCRIPT_END, is_component};
use crate::model::{Source, Span};
pub use crate::mutate::descendants;
use crate::mutate::{child_nodes, span_of};

/// Returns a node's source text.
pub fn text<'a>(node: Node, source: &'a Source) -> &'a str {
    source.slice(span_of(node))
}

/// Returns the nodes that enclose a node, from its parent to the root.
pub fn ancestors(node: Node) -> impl Iterator<Item = Node> {
    crate::mutate::self_and_ancestors(node).skip(1)
}

/// Returns whether `child` is the named field of `parent`.
pub fn is_field(parent: Node, field: &str, child: Node) -> bool {
    parent.child_by_field_name(field) == Some(child)
}

/// Returns whether a node is a function, method or generator with a body.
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

/// Returns whether a node is a loop statement.
pub fn is_loop(node: Node) -> bool {
    matches!(node.kind(), "while_statement" | "do_statement" | "for_statement" | "for_in_statement")
}

/// Returns whether a node only parenthesises an expression or asserts its type.
pub fn is_wrapper(node: Node) -> bool {
    matches!(node.kind(), "parenthesized_expression" | "as_expression" | "satisfies_expression" | "non_null_expression")
}

/// Returns the expression inside any parentheses and type assertions.
pub fn without_wrappers(mut node: Node) -> Node {
    while let Some(part) = is_wrapper(node).then(|| child_nodes(node).next()).flatten() {
        node = part;
    }
    node
}

/// Returns the object or callee of one link in a chain such as `a.b()[0]`.
pub fn previous_link(node: Node) -> Option<Node> {
    match node.kind() {
        "member_expression" | "subscript_expression" => node.child_by_field_name("object"),
        "call_expression" => node.child_by_field_name("function"),
        "new_expression" => node.child_by_field_name("constructor"),
        "await_expression" => child_nodes(node).next(),
        _ if is_wrapper(node) => child_nodes(node).next(),
        _ => None,
    }
}

/// Returns the start of a chain, such as the `a` of `a.b()[0]`.
pub fn chain_start(node: Node) -> Node {
    std::iter::successors(Some(node), |link| previous_link(*link)).last().unwrap_or(node)
}

/// Returns whether a statement is a call of `super(…)`.
pub fn calls_super(statement: Node) -> bool {
    let callee = child_nodes(statement).next().and_then(|call| call.child_by_field_name("function"));
    statement.kind() == "expression_statement" && callee.is_some_and(|callee| callee.kind() == "super")
}

/// Returns the expression statement that starts with this expression, if there is one.
pub fn statement_starting_with(node: Node) -> Option<Node> {
    ancestors(node)
        .take_while(|outer| outer.start_byte() == node.start_byte())
        .find(|outer| outer.kind() == "expression_statement")
}

/// Returns a node's span without the trailing comment that the tree includes where a semicolon is omitted.
pub fn code_span(node: Node) -> Span {
    Span::new(node.start_byte(), last_token(node).end_byte())
}

/// Returns a statement's [`code_span`], extended over any type syntax at its end that was blanked for parsing.
pub fn statement_span(statement: Node, source: &Source) -> Span {
    let last = last_token(statement);
    let next = std::iter::once(last).chain(ancestors(last)).find_map(|node| node.next_sibling());
    let gap = &source.text[last.end_byte()..next.map_or(source.text.len(), |next| next.start_byte())];
    let gap = gap.split_once(SCRIPT_END).filter(|_| is_component(&source.path)).map_or(gap, |(code, _)| code);
    Span::new(statement.start_byte(), last.end_byte() + gap.trim_end().len())
}

fn last_token(mut node: Node) -> Node {
    while let Some(last) = node.children(&mut node.walk()).filter(|child| child.kind() != "comment").last() {
        node = last;
    }
    node
}

/// Returns the text of what a node calls, if it is a call.
pub(super) fn callee_of<'a>(call: Node, source: &'a Source) -> Option<&'a str> {
    call.child_by_field_name("function").filter(|_| call.kind() == "call_expression").map(|it| text(it, source))
}
