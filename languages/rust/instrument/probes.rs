//! Finds where a probe can observe a mutant's code without changing what that code means.

use tree_sitter::Node;

use crate::model::{Mutant, Shape, Source, Span};
use crate::mutate::{child_nodes, self_and_ancestors, span_of};
use crate::rust::syntax::attributes;

/// A place for a probe, which is a statement.
#[derive(Clone, Copy, Debug)]
pub enum ProbePosition {
    /// Before these statements. The span includes their attributes.
    Before(Span),
    /// In a new block around this expression.
    Around(Span),
}

/// Returns the nearest place that always runs before a mutant's `node` does.
pub fn position_for(node: Node, mutant: &Mutant) -> Option<ProbePosition> {
    // Deleting an arm matters only where the arm is taken, unless it has a guard, which may have side effects.
    let has_guard =
        || node.child_by_field_name("pattern").is_some_and(|it| it.child_by_field_name("condition").is_some());
    if mutant.shape == Shape::Arm && node.kind() == "match_arm" && !has_guard() {
        return node.child_by_field_name("value").map(|value| ProbePosition::Around(span_of(value)));
    }
    self_and_ancestors(node).take_while(|node| node.kind() != "function_item").find_map(|node| {
        let parent = node.parent()?;
        let is = |field: &str| parent.child_by_field_name(field) == Some(node);
        let short_circuits =
            || parent.child_by_field_name("operator").is_some_and(|op| matches!(op.kind(), "&&" | "||"));
        let can_be_wrapped = match parent.kind() {
            "block" => {
                let first = attributes::before(node).pop().unwrap_or(node);
                return Some(ProbePosition::Before(Span::new(first.start_byte(), node.end_byte())));
            }
            "match_arm" => is("value"),
            "closure_expression" => is("body"),
            "binary_expression" => is("right") && short_circuits(),
            "let_chain" => true,
            _ => is("condition"),
        };
        (can_be_wrapped && !node.kind().starts_with("let_")).then(|| ProbePosition::Around(span_of(node)))
    })
}

/// Returns whether a comparison's operands can be evaluated once more, with no side effect and no lasting borrow.
pub fn has_pure_operands(comparison: Node, source: &Source) -> bool {
    child_nodes(comparison).all(|operand| is_pure(operand, source))
}

fn is_pure(node: Node, source: &Source) -> bool {
    let field_is_pure = |node: Node, name: &str| node.child_by_field_name(name).is_some_and(|it| is_pure(it, source));
    match node.kind() {
        "identifier" | "scoped_identifier" | "self" => true,
        "field_expression" | "type_cast_expression" => field_is_pure(node, "value"),
        "unary_expression" | "binary_expression" | "parenthesized_expression" | "index_expression" => {
            has_pure_operands(node, source)
        }
        "call_expression" => source.slice(span_of(node)).ends_with(".len()") && field_is_pure(node, "function"),
        kind => kind.ends_with("_literal"),
    }
}
