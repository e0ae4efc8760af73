//! Parts each function into stretches that run as one, for line coverage. A probe at the start of one speaks for
//! all its lines, so a panic in the middle of a stretch goes unseen.

use tree_sitter::Node;

use super::outline::{LOOPS, inside, is_const_context};
use super::probes::Anchor;
use crate::model::Span;
use crate::mutate::{descendants, parts, span_of};
use crate::rust::syntax::attributes;

pub struct Step {
    /// An index into the outline's functions.
    pub function: usize,
    pub anchor: Anchor,
    /// The node that it starts with, whose `cfg` attributes say whether it is compiled.
    pub start: Span,
    pub lines: Vec<usize>,
}

const EXITS: &[&str] = &["return_expression", "try_expression", "break_expression", "continue_expression"];

pub fn of(node: Node, function: usize) -> Vec<Step> {
    let mut walker = Walker { function, steps: Vec::new(), current: 0, last_line: 0 };
    let Some(body) = node.child_by_field_name("body") else { return Vec::new() };
    walker.begin(Anchor::BaselineSummary(inside(body)), body);
    node.child_by_field_name("name").inspect(|name| walker.walk(*name));
    walker.statements(body);
    walker.current = 0;
    walker.claim(body.end_position().row);
    walker.steps.retain(|step| !step.lines.is_empty());
    walker.steps
}

struct Walker {
    function: usize,
    steps: Vec<Step>,
    current: usize,
    last_line: usize,
}

impl Walker {
    fn begin(&mut self, anchor: Anchor, start: Node) {
        self.current = self.steps.len();
        self.steps.push(Step { function: self.function, anchor, start: span_of(start), lines: Vec::new() });
    }

    /// A line belongs to the stretch of its first code.
    fn claim(&mut self, row: usize) {
        if row >= self.last_line {
            self.last_line = row + 1;
            self.steps[self.current].lines.push(row + 1);
        }
    }

    fn statements(&mut self, block: Node) {
        let mut is_apart = false;
        for statement in parts(block).filter(|part| is_code(*part)) {
            let attributes = attributes::before(statement);
            if is_apart || !attributes.is_empty() {
                let first = attributes.last().unwrap_or(&statement);
                self.begin(Anchor::BaselineSummary(Span::new(first.start_byte(), statement.end_byte())), statement);
            }
            self.walk(statement);
            is_apart = !attributes.is_empty() || descendants(statement).any(|inner| EXITS.contains(&inner.kind()));
        }
    }

    /// Code that may not run when the code around it does. `lead` is what counts with it.
    fn branch(&mut self, code: Node, lead: Option<Node>) {
        let outer = self.current;
        let is_block = code.kind() == "block";
        self.begin(if is_block { Anchor::BaselineSummary(inside(code)) } else { Anchor::Around(span_of(code)) }, code);
        lead.inspect(|lead| self.claim(lead.start_position().row));
        self.walk(code);
        self.current = outer;
    }

    fn walk(&mut self, node: Node) {
        if node.kind() == "block" {
            return self.statements(node);
        }
        if node.named_child_count() == 0 || EXITS.contains(&node.kind()) && node.kind() != "try_expression" {
            self.claim(node.start_position().row);
        }
        if let Some(value) = node.child_by_field_name("value").filter(|_| node.kind() == "match_arm") {
            return self.branch(value, (value.kind() != "block").then_some(node));
        }
        for part in parts(node).filter(|part| is_code(*part)) {
            let is = |field: &str| node.child_by_field_name(field) == Some(part);
            let is_branch = match node.kind() {
                "if_expression" => is("consequence"),
                "let_declaration" => is("alternative"),
                "else_clause" | "async_block" => true,
                kind => is("body") && (LOOPS.contains(&kind) || kind == "closure_expression"),
            };
            if is_branch { self.branch(part, None) } else { self.walk(part) }
        }
    }
}

fn is_code(node: Node) -> bool {
    let is_declared = matches!(node.kind(), "use_declaration" | "macro_definition" | "label" | "empty_statement");
    let is_type = node.kind().ends_with("_type") || node.kind() == "type_arguments";
    !(node.kind().ends_with("_item") || is_declared || is_type || is_const_context(node))
}
