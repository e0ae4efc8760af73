//! The places at which a probe or a counter can be added to Java code as a statement of its own.

use tree_sitter::Node;

use crate::java::syntax::tree::{self, parent_is};
use crate::model::Span;
use crate::mutate::span_of;

const STATEMENT_LISTS: &[&str] = &["block", "constructor_body", "switch_block_statement_group"];

/// The code before which a statement is added, and what else that takes.
#[derive(Clone, Copy, Debug)]
pub enum StatementAnchor {
    /// Code in a list of statements, where nothing else is needed.
    Before(Span),
    /// A statement that stands alone, such as the body of an `if`, and so needs braces.
    Around(Span),
    /// The value of a `switch` rule, which needs braces and a `yield`.
    Yielded(Span),
    /// A field, which needs an initialiser block.
    Field { span: Span, is_static: bool },
}

impl StatementAnchor {
    /// Returns the place just before a node, if that is a statement which another can precede.
    pub fn before(node: Node) -> Option<Self> {
        let kind = node.kind();
        if node.parent().is_some_and(|parent| STATEMENT_LISTS.contains(&parent.kind())) {
            return (kind != "switch_label").then(|| Self::Before(span_of(node)));
        }
        let is_lone =
            kind.ends_with("_statement") && !parent_is(node, "labeled_statement") && !tree::is_value_of_switch(node);
        (is_lone || kind == "block" && parent_is(node, "switch_rule")).then(|| Self::Around(span_of(node)))
    }
}
