//! Chooses where the probes go that show which functions run, and which modules are loaded.

use tree_sitter::Node;

use crate::model::{Source, Span};
use crate::mutate::child_nodes;
use crate::typescript::syntax::{components, tree};

/// The place of one such probe.
pub(super) struct FunctionEntry {
    /// The start of the function, or `None` for the module.
    pub offset: Option<usize>,
    /// The expression that is the function's body, or else the empty span at which its statements begin.
    pub span: Span,
}

/// Returns the entries of a module and of its outermost functions.
pub(super) fn find(root: Node, source: &Source) -> Vec<FunctionEntry> {
    // A component's statements run for each instance, and its markup is compiled apart from them.
    let first = first_statement(root).filter(|it| !components::is_component(&source.path) && !it.has_error());
    let module =
        first.map(|first| FunctionEntry { offset: None, span: Span::new(first.start_byte(), first.start_byte()) });
    let (mut entries, mut unvisited) = (Vec::from_iter(module), vec![root]);
    while let Some(node) = unvisited.pop() {
        if tree::is_function(node) {
            entries.extend(entry_of(node));
        } else if !node.is_error() && !matches!(node.kind(), "decorator" | "ambient_declaration") {
            // A compiler may evaluate a decorator's arguments itself.
            unvisited.extend(child_nodes(node).rev());
        }
    }
    entries
}

fn entry_of(function: Node) -> Option<FunctionEntry> {
    let body = function.child_by_field_name("body").filter(|_| !function.has_error())?;
    let span = if body.kind() == "statement_block" {
        let start = start_of_statements(body);
        Span::new(start, start)
    } else {
        tree::code_span(body)
    };
    Some(FunctionEntry { offset: Some(function.start_byte()), span })
}

/// Returns the offset in a function's body after any directives.
pub(super) fn start_of_statements(body: Node) -> usize {
    let directives = child_nodes(body).take_while(|statement| is_directive(*statement));
    directives.last().map_or(body.start_byte() + 1, |last| tree::code_span(last).end)
}

/// Returns the first statement that a probe can precede. Tools look for directives and imports at the top.
fn first_statement(root: Node) -> Option<Node> {
    child_nodes(root).find(|it| !is_directive(*it) && !matches!(it.kind(), "hash_bang_line" | "import_statement"))
}

/// Returns whether a statement is a directive such as `"use strict"`.
fn is_directive(statement: Node) -> bool {
    statement.kind() == "expression_statement" && statement.named_child(0).is_some_and(|part| part.kind() == "string")
}
