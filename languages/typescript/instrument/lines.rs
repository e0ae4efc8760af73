//! Chooses where line coverage probes go: before the first statement, field value or arrow function body on each line.

use std::collections::HashSet;

use tree_sitter::{Node, Tree};

use crate::model::{Source, Span};
use crate::mutate::{Syntax, child_nodes, span_of};
use crate::typescript::syntax::{TypeScriptSyntax, angular, macros, tree};

const STATEMENT_LISTS: &[&str] = &["program", "statement_block", "switch_case", "switch_default"];

/// The code on one line that gets the probe.
pub(super) struct ProbedCode {
    pub line: usize,
    pub span: Span,
    pub position: ProbedSyntax,
}

/// The syntactic position of probed code, which decides how the probe is written.
pub(super) enum ProbedSyntax {
    /// A statement in a block.
    InBlock,
    /// The body of an `if`, an `else` or a loop that has no braces.
    WithoutBraces,
    Expression,
}

/// Returns the code to probe for each executable line. In-source tests and unparsed code are left out.
pub(super) fn executable_lines(tree: &Tree, source: &Source) -> Vec<ProbedCode> {
    let mut left_out = TypeScriptSyntax.tests(tree, source);
    let (mut lines, mut seen) = (Vec::new(), HashSet::new());
    for node in tree::descendants(tree.root_node()).filter(Node::is_named) {
        if node.kind() == "ambient_declaration" || node.is_error() {
            left_out.push(span_of(node));
        }
        let is_measured = |code: &ProbedCode| !node.has_error() && !left_out.iter().any(|it| it.contains(code.span));
        lines.extend(probed_code(node, source).filter(is_measured).filter(|code| seen.insert(code.line)));
    }
    lines
}

fn probed_code(node: Node, source: &Source) -> Option<ProbedCode> {
    let code = |span: Span, position| ProbedCode { line: source.line_of(span.start), span, position };
    let value = match node.kind() {
        "arrow_function" => node.child_by_field_name("body").filter(|body| body.kind() != "statement_block"),
        // Inside a comma expression, a function or a class would lose the field's name, and no compiler would see a rune or an input.
        "field_definition" | "public_field_definition" => node.child_by_field_name("value").filter(|value| {
            let value = tree::without_wrappers(*value);
            let declares = macros::is_declaring_rune(value, source) || angular::is_declaring_call(value, source);
            !tree::is_function(value) && value.kind() != "class" && !declares
        }),
        _ if is_executable(node) => return Some(code(tree::statement_span(node, source), position_of(node)?)),
        _ => None,
    };
    value.map(|value| code(tree::code_span(value), ProbedSyntax::Expression))
}

/// Returns whether a statement does anything at run time.
fn is_executable(statement: Node) -> bool {
    let has_value = |node: Node| node.child_by_field_name("value").is_some();
    match statement.kind() {
        "lexical_declaration" | "variable_declaration" => child_nodes(statement).any(has_value),
        "export_statement" => {
            has_value(statement) || statement.child_by_field_name("declaration").is_some_and(is_executable)
        }
        // A directive must stay first, and a namespace of types does nothing.
        "expression_statement" => {
            child_nodes(statement).next().is_some_and(|it| !matches!(it.kind(), "string" | "internal_module"))
        }
        "import_statement" | "empty_statement" => false,
        kind => kind.ends_with("_statement"),
    }
}

fn position_of(statement: Node) -> Option<ProbedSyntax> {
    let parent = statement.parent()?;
    let is_body = parent.kind() == "else_clause"
        || tree::is_field(parent, "consequence", statement)
        || tree::is_loop(parent) && tree::is_field(parent, "body", statement);
    if STATEMENT_LISTS.contains(&parent.kind()) {
        Some(ProbedSyntax::InBlock)
    } else {
        is_body.then_some(ProbedSyntax::WithoutBraces)
    }
}
