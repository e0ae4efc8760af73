//! The places where the baseline notes that a line has run.

use tree_sitter::Node;

use super::constants;
use super::outline::{Anchor, anchor_at};
use crate::java::tree::{self, descendants, parent_is};
use crate::model::Span;
use crate::mutate::{parts, span_of};

pub struct Step {
    pub anchor: Anchor,
    pub span: Span,
    pub lines: Vec<usize>,
}

pub fn of(root: Node, text: &str) -> Vec<Step> {
    let step = |node: Node| {
        let anchor = anchor(node, text)?;
        Some(Step { anchor, span: span_of(node), lines: lines_of(node) })
    };
    descendants(root).filter(|node| node.is_named() && !node.has_error()).filter_map(step).collect()
}

fn anchor(node: Node, text: &str) -> Option<Anchor> {
    let initialisers = || parts(node).filter(|part| part.child_by_field_name("value").is_some());
    match node.kind() {
        "field_declaration" => {
            let runs = initialisers().any(|declarator| constants::changed_by(declarator, text).is_none());
            runs.then(|| Anchor::Field { span: span_of(node), is_static: tree::has_modifier(node, "static") })
        }
        // Nothing may come before it.
        "explicit_constructor_invocation" => Some(Anchor::BaselineSummary(Span::new(node.end_byte(), node.end_byte()))),
        "expression_statement" if tree::is_value_of_switch(node) => Some(Anchor::Yielded(span_of(node))),
        "local_variable_declaration" => initialisers().next().and_then(|_| anchor_at(node)),
        "switch_expression" if tree::is_switch_statement(node) => anchor_at(node),
        "try_statement" | "do_statement" => None,
        kind => kind.ends_with("_statement").then(|| anchor_at(node)).flatten(),
    }
}

/// Its first line, and those on which it goes on with a call. Statements inside it have their own steps.
fn lines_of(statement: Node) -> Vec<usize> {
    let mut lines = vec![statement.start_position().row + 1];
    let mut unvisited = Vec::from_iter(parts(statement));
    while let Some(node) = unvisited.pop() {
        let is_apart = node.kind().ends_with("_statement") && !parent_is(node, "labeled_statement")
            || matches!(node.kind(), "block" | "switch_block" | "class_body" | "catch_clause" | "lambda_expression");
        if !is_apart {
            lines.extend((node.kind() == "argument_list").then(|| node.start_position().row + 1));
            unvisited.extend(parts(node));
        }
    }
    lines
}
