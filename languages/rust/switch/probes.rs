//! Where the trace can watch a mutant without changing what the code means.

use tree_sitter::Node;

use crate::model::{Mutant, Shape, Source, Span};
use crate::mutate::{outwards, parts, span_of};
use crate::rust::syntax::attributes;

/// The nearest place where a statement can note that the mutant's code is about to run.
#[derive(Clone, Copy, Debug)]
pub enum Anchor {
    /// A statement, with its attributes.
    BaselineSummary(Span),
    /// An expression that can become a block.
    Around(Span),
}

pub fn anchor(node: Node, mutant: &Mutant) -> Option<Anchor> {
    // An arm matters once it is taken, unless it has a guard, which may have effects.
    let has_guard =
        || node.child_by_field_name("pattern").is_some_and(|it| it.child_by_field_name("condition").is_some());
    if mutant.shape == Shape::Arm && !has_guard() {
        return node.child_by_field_name("value").map(|value| Anchor::Around(span_of(value)));
    }
    outwards(node).take_while(|node| node.kind() != "function_item").find_map(|node| {
        let parent = node.parent()?;
        let is = |field: &str| parent.child_by_field_name(field) == Some(node);
        let is_lazy = || parent.child_by_field_name("operator").is_some_and(|op| matches!(op.kind(), "&&" | "||"));
        let stands_apart = match parent.kind() {
            "block" => {
                let first = attributes::before(node).pop().unwrap_or(node);
                return Some(Anchor::BaselineSummary(Span::new(first.start_byte(), node.end_byte())));
            }
            "match_arm" => is("value"),
            "closure_expression" => is("body"),
            "binary_expression" => is("right") && is_lazy(),
            "let_chain" => true,
            _ => is("condition"),
        };
        (stands_apart && !node.kind().starts_with("let_")).then(|| Anchor::Around(span_of(node)))
    })
}

/// Whether a comparison's operands can be evaluated once more, with no effect and no lasting borrow.
pub fn has_plain_operands(comparison: Node, source: &Source) -> bool {
    parts(comparison).all(|operand| is_plain(operand, source))
}

fn is_plain(node: Node, source: &Source) -> bool {
    let field_is_plain = |node: Node, name: &str| node.child_by_field_name(name).is_some_and(|it| is_plain(it, source));
    match node.kind() {
        "identifier" | "scoped_identifier" | "self" => true,
        "field_expression" | "type_cast_expression" => field_is_plain(node, "value"),
        "unary_expression" | "binary_expression" | "parenthesized_expression" | "index_expression" => {
            has_plain_operands(node, source)
        }
        "call_expression" => source.slice(span_of(node)).ends_with(".len()") && field_is_plain(node, "function"),
        kind => kind.ends_with("_literal"),
    }
}
