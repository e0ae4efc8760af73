//! Splits functions into blocks of lines that run together, for line coverage.
//!
//! One probe at the start of a block stands for all of its lines, so a panic in the middle of a block goes unseen.

use tree_sitter::Node;

use super::probes::ProbePosition;
use crate::model::Span;
use crate::mutate::{child_nodes, descendants, span_of};
use crate::rust::syntax::{LOOPS, attributes, block_contents, is_const_context};

/// Lines of one function that share a coverage probe.
pub struct CoverageBlock {
    /// An index into the functions of the file's plan.
    pub function: usize,
    pub position: ProbePosition,
    /// The node that it starts with, whose `cfg` attributes say whether it is compiled.
    pub first_node: Span,
    pub lines: Vec<usize>,
}

const EXITS: &[&str] = &["return_expression", "try_expression", "break_expression", "continue_expression"];

/// Returns the blocks of a function's `node`. `function` is its index in the file's plan.
pub fn split(node: Node, function: usize) -> Vec<CoverageBlock> {
    let mut splitter = BlockSplitter { function, blocks: Vec::new(), current: 0, last_line: 0 };
    let Some(body) = node.child_by_field_name("body") else { return Vec::new() };
    splitter.start_block(ProbePosition::Before(block_contents(body)), body);
    node.child_by_field_name("name").inspect(|name| splitter.walk(*name));
    splitter.walk_statements(body);
    // The closing brace counts with the first block.
    splitter.current = 0;
    splitter.add_line(body.end_position().row);
    splitter.blocks.retain(|block| !block.lines.is_empty());
    splitter.blocks
}

/// Walks a function in source order, and assigns each line to a block.
struct BlockSplitter {
    function: usize,
    blocks: Vec<CoverageBlock>,
    /// The index of the block that gets the next lines.
    current: usize,
    last_line: usize,
}

impl BlockSplitter {
    fn start_block(&mut self, position: ProbePosition, first_node: Node) {
        self.current = self.blocks.len();
        self.blocks.push(CoverageBlock {
            function: self.function,
            position,
            first_node: span_of(first_node),
            lines: Vec::new(),
        });
    }

    /// Adds a line to the current block, unless earlier code on that line has put it into a block.
    fn add_line(&mut self, row: usize) {
        if row >= self.last_line {
            self.last_line = row + 1;
            self.blocks[self.current].lines.push(row + 1);
        }
    }

    fn walk_statements(&mut self, block: Node) {
        let mut needs_new_block = false;
        for statement in child_nodes(block).filter(|part| is_code(*part)) {
            let attributes = attributes::before(statement);
            if needs_new_block || !attributes.is_empty() {
                let first = attributes.last().unwrap_or(&statement);
                self.start_block(ProbePosition::Before(Span::new(first.start_byte(), statement.end_byte())), statement);
            }
            self.walk(statement);
            needs_new_block =
                !attributes.is_empty() || descendants(statement).any(|inner| EXITS.contains(&inner.kind()));
        }
    }

    /// Walks code that may not run when the code around it does. The first line of `lead` counts as part of it.
    fn walk_branch(&mut self, code: Node, lead: Option<Node>) {
        let outer = self.current;
        let is_block = code.kind() == "block";
        self.start_block(
            if is_block { ProbePosition::Before(block_contents(code)) } else { ProbePosition::Around(span_of(code)) },
            code,
        );
        lead.inspect(|lead| self.add_line(lead.start_position().row));
        self.walk(code);
        self.current = outer;
    }

    fn walk(&mut self, node: Node) {
        if node.kind() == "block" {
            return self.walk_statements(node);
        }
        if node.named_child_count() == 0 || EXITS.contains(&node.kind()) && node.kind() != "try_expression" {
            self.add_line(node.start_position().row);
        }
        if let Some(value) = node.child_by_field_name("value").filter(|_| node.kind() == "match_arm") {
            return self.walk_branch(value, (value.kind() != "block").then_some(node));
        }
        for part in child_nodes(node).filter(|part| is_code(*part)) {
            let is = |field: &str| node.child_by_field_name(field) == Some(part);
            let is_branch = match node.kind() {
                "if_expression" => is("consequence"),
                "let_declaration" => is("alternative"),
                "else_clause" | "async_block" => true,
                kind => is("body") && (LOOPS.contains(&kind) || kind == "closure_expression"),
            };
            if is_branch { self.walk_branch(part, None) } else { self.walk(part) }
        }
    }
}

fn is_code(node: Node) -> bool {
    let is_declared = matches!(node.kind(), "use_declaration" | "macro_definition" | "label" | "empty_statement");
    let is_type = node.kind().ends_with("_type") || node.kind() == "type_arguments";
    !(node.kind().ends_with("_item") || is_declared || is_type || is_const_context(node))
}
