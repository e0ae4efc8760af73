//! Functions for walking the syntax tree of any language.

use tree_sitter::Node;

use super::node_kinds::NodeKinds;
use crate::model::Span;

/// Returns the bytes that a node covers.
pub fn span_of(node: Node) -> Span {
    node.byte_range().into()
}

/// Returns a node's named children, without comments.
pub fn child_nodes(node: Node) -> std::vec::IntoIter<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect::<Vec<_>>().into_iter()
}

/// Returns the node itself, and then its ancestors up to the root.
pub fn self_and_ancestors(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(Some(node), Node::parent)
}

/// Returns the nearest ancestor that is more than a pair of parentheses.
pub(super) fn parent_beyond_parentheses<'a>(node: Node<'a>, kinds: &NodeKinds) -> Option<Node<'a>> {
    self_and_ancestors(node).skip(1).find(|outer| !kinds.parentheses.contains(*outer))
}

/// Returns the node and all nodes and tokens inside it, in source order. It does not recurse.
pub fn descendants(node: Node) -> impl Iterator<Item = Node> {
    let mut cursor = node.walk();
    std::iter::successors(Some(node), move |_| {
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                cursor.goto_parent().then_some(())?;
            }
        }
        Some(cursor.node())
    })
}

/// Returns the span of an `if` up to the end of its first branch, if that branch ends in a node that `fails`.
/// It is for the languages whose grammar calls that branch `consequence`.
pub fn error_guard(conditional: Node, fails: impl Fn(Node) -> bool) -> Option<Span> {
    let branch = conditional.child_by_field_name("consequence")?;
    let last = child_nodes(branch).next_back();
    (fails(branch) || last.is_some_and(fails)).then(|| Span::new(conditional.start_byte(), branch.end_byte()))
}
