//! Finds the statements that get a probe for line coverage in the baseline.

use tree_sitter::Node;

use super::anchor::StatementAnchor;
use super::constants;
use crate::java::syntax::tree::{self, descendants, parent_is};
use crate::model::Span;
use crate::mutate::{child_nodes, span_of};

/// A statement or a field's initialiser, whose probe shows that its lines have run.
pub struct ProbedStatement {
    pub anchor: StatementAnchor,
    pub span: Span,
    /// The lines that count as covered once it has run, numbered from 1.
    pub lines: Vec<usize>,
}

/// Returns the statements of a file that can have a probe, in source order.
pub fn find(root: Node, text: &str) -> Vec<ProbedStatement> {
    let statement = |node: Node| {
        let anchor = anchor(node, text)?;
        Some(ProbedStatement { anchor, span: span_of(node), lines: lines_of(node) })
    };
    descendants(root).filter(|node| node.is_named() && !node.has_error()).filter_map(statement).collect()
}

fn anchor(node: Node, text: &str) -> Option<StatementAnchor> {
    let initialisers = || child_nodes(node).filter(|part| part.child_by_field_name("value").is_some());
    match node.kind() {
        "field_declaration" => {
            let runs = initialisers().any(|declarator| constants::enclosing_constant(declarator, text).is_none());
            runs.then(|| StatementAnchor::Field { span: span_of(node), is_static: tree::has_modifier(node, "static") })
        }
        // No statement may precede `super(…)` or `this(…)`, so the probe follows it.
        "explicit_constructor_invocation" => Some(StatementAnchor::Before(Span::new(node.end_byte(), node.end_byte()))),
        "expression_statement" if tree::is_value_of_switch(node) => Some(StatementAnchor::Yielded(span_of(node))),
        "local_variable_declaration" => initialisers().next().and_then(|_| StatementAnchor::before(node)),
        "switch_expression" if tree::is_switch_statement(node) => StatementAnchor::before(node),
        "try_statement" | "do_statement" => None,
        kind => kind.ends_with("_statement").then(|| StatementAnchor::before(node)).flatten(),
    }
}

/// Returns a statement's first line, and each later one on which it makes a call. Nested statements have their own
/// probes, so their lines are left out.
fn lines_of(statement: Node) -> Vec<usize> {
    let mut lines = vec![statement.start_position().row + 1];
    let mut unvisited = Vec::from_iter(child_nodes(statement));
    while let Some(node) = unvisited.pop() {
        let is_nested = node.kind().ends_with("_statement") && !parent_is(node, "labeled_statement")
            || matches!(node.kind(), "block" | "switch_block" | "class_body" | "catch_clause" | "lambda_expression");
        if !is_nested {
            lines.extend((node.kind() == "argument_list").then(|| node.start_position().row + 1));
            unvisited.extend(child_nodes(node));
        }
    }
    lines
}
