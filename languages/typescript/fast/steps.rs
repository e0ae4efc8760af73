//! The places where the baseline notes that a line has run: the first statement, field or arrow's value on each line.

use std::collections::HashSet;

use tree_sitter::{Node, Tree};

use crate::model::{Source, Span};
use crate::mutate::{Syntax, parts, span_of};
use crate::typescript::syntax::{TypeScriptSyntax, tree};

const STATEMENT_LISTS: &[&str] = &["program", "statement_block", "switch_case", "switch_default"];

pub(super) struct Step {
    pub line: usize,
    pub span: Span,
    pub form: Form,
}

pub(super) enum Form {
    Listed,
    /// A statement that needs braces before another can join it.
    Lone,
    Value,
}

pub(super) fn of(tree: &Tree, source: &Source) -> Vec<Step> {
    let mut left_out = TypeScriptSyntax.tests(tree, source);
    let (mut steps, mut lines) = (Vec::new(), HashSet::new());
    for node in tree::descendants(tree.root_node()).filter(Node::is_named) {
        if node.kind() == "ambient_declaration" || node.is_error() {
            left_out.push(span_of(node));
        }
        let is_measured = |step: &Step| !node.has_error() && !left_out.iter().any(|it| it.contains(step.span));
        steps.extend(step_of(node, source).filter(is_measured).filter(|step| lines.insert(step.line)));
    }
    steps
}

fn step_of(node: Node, source: &Source) -> Option<Step> {
    let step = |span: Span, form| Step { line: source.line_of(span.start), span, form };
    let value = match node.kind() {
        "arrow_function" => node.child_by_field_name("body").filter(|body| body.kind() != "statement_block"),
        // Behind a comma, a function or a class would lose the field's name.
        "field_definition" | "public_field_definition" => node.child_by_field_name("value").filter(|value| {
            let value = tree::unwrapped(*value);
            !tree::is_function(value) && value.kind() != "class"
        }),
        _ if runs(node) => return Some(step(tree::whole_span(node, source), form_of(node)?)),
        _ => None,
    };
    value.map(|value| step(tree::code_span(value), Form::Value))
}

fn runs(statement: Node) -> bool {
    let has_value = |node: Node| node.child_by_field_name("value").is_some();
    match statement.kind() {
        "lexical_declaration" | "variable_declaration" => parts(statement).any(has_value),
        "export_statement" => has_value(statement) || statement.child_by_field_name("declaration").is_some_and(runs),
        // A directive must stay first, and a namespace of types does nothing.
        "expression_statement" => {
            parts(statement).next().is_some_and(|it| !matches!(it.kind(), "string" | "internal_module"))
        }
        "import_statement" | "empty_statement" => false,
        kind => kind.ends_with("_statement"),
    }
}

fn form_of(statement: Node) -> Option<Form> {
    let parent = statement.parent()?;
    let is_lone = parent.kind() == "else_clause"
        || tree::is_field(parent, "consequence", statement)
        || tree::is_loop(parent) && tree::is_field(parent, "body", statement);
    if STATEMENT_LISTS.contains(&parent.kind()) { Some(Form::Listed) } else { is_lone.then_some(Form::Lone) }
}
