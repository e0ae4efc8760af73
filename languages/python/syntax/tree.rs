//! Walks Python's syntax tree and its scopes.

use tree_sitter::Node;

use crate::mutate::self_and_ancestors;

/// Returns the function, lambda or class in whose scope a node runs.
pub fn scope_of(node: Node) -> Option<Node> {
    self_and_ancestors(node).skip(1).find(|outer| opens_scope(*outer))
}

/// Returns whether a node is a function, a lambda or a class.
pub fn opens_scope(node: Node) -> bool {
    matches!(node.kind(), "function_definition" | "lambda" | "class_definition")
}

/// Visits nodes in source order, and descends into those for which `visit` returns true.
pub fn walk<'a>(root: Node<'a>, mut visit: impl FnMut(Node<'a>) -> bool) {
    let mut cursor = root.walk();
    loop {
        if visit(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}
