//! Parses Rust, and answers general questions about its syntax trees.

use tree_sitter::{Node, Tree};

use super::attributes;
use super::rules::RustSyntax;
use crate::model::{Source, Span};
use crate::mutate;

/// The node kinds of Rust's loops.
pub const LOOPS: &[&str] = &["loop_expression", "while_expression", "for_expression"];

/// Parses a Rust source file.
pub fn parse(source: &Source) -> Tree {
    mutate::parse(&RustSyntax, source)
}

/// Returns the smallest named node that covers a span.
pub fn node_at(tree: &Tree, span: Span) -> Node<'_> {
    tree.root_node().named_descendant_for_byte_range(span.start, span.end).unwrap_or(tree.root_node())
}

/// Returns the span of a block's statements, without its label, braces and inner attributes.
pub fn block_contents(block: Node) -> Span {
    let opening = block.children(&mut block.walk()).find(|part| part.kind() == "{");
    let start = attributes::within(block).last().or(opening.as_ref()).map_or(block.start_byte(), Node::end_byte);
    Span::new(start, block.end_byte() - 1)
}

/// Returns whether the compiler evaluates this node, as it does a constant or an array's length.
pub fn is_const_context(node: Node) -> bool {
    matches!(node.kind(), "const_item" | "static_item" | "enum_variant" | "const_block")
        || node.parent().is_some_and(|parent| parent.child_by_field_name("length") == Some(node))
}

/// Returns the last name in a path: `Stack` for `store::Stack<T>`, and `new` for `Stack::<T>::new`.
pub fn last_segment(path: &str) -> &str {
    let mut depth = 0;
    let outside_arguments = path.split_inclusive(['<', '>']).filter(|piece| {
        let is_outside = depth == 0;
        depth += i32::from(piece.ends_with('<')) - i32::from(piece.ends_with('>'));
        is_outside
    });
    let pieces: Vec<&str> = outside_arguments.flat_map(|piece| piece.split([':', '<'])).collect();
    pieces.into_iter().rfind(|name| !name.is_empty()).unwrap_or(path)
}
