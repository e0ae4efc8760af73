//! Recognises compile-time constants. javac copies a constant's value into every class that uses it, so a mutant of
//! one changes all of those classes.

use regex::bytes::Regex;
use tree_sitter::Node;

use crate::java::syntax::tree::{self, FIELDS, descendants, field_text};
use crate::mutate::self_and_ancestors;

/// The kinds of node that cannot be part of a constant expression.
const NON_CONSTANT: &[&str] = &[
    "method_invocation",
    "object_creation_expression",
    "array_creation_expression",
    "array_initializer",
    "lambda_expression",
    "null_literal",
];

/// Returns the name of the constant in whose initialiser this node lies.
pub fn enclosing_constant(node: Node, text: &str) -> Option<String> {
    let declarator = self_and_ancestors(node).find(|outer| outer.kind() == "variable_declarator")?;
    is_constant(declarator, text).then(|| field_text(declarator, "name", text))?.map(str::to_owned)
}

fn is_constant(declarator: Node, text: &str) -> bool {
    let Some(field) = declarator.parent().filter(|field| FIELDS.contains(&field.kind())) else { return false };
    let is_simple =
        |type_: Node| type_.kind().ends_with("_type") && !matches!(type_.kind(), "array_type" | "generic_type");
    let has_fitting_type = field.child_by_field_name("type").is_some_and(is_simple)
        || field_text(field, "type", text).is_some_and(|type_| matches!(type_, "String" | "java.lang.String"));
    (field.kind() == "constant_declaration" || tree::has_modifier(field, "final"))
        && has_fitting_type
        && declarator.child_by_field_name("value").is_some_and(|value| !tree::contains_kind(value, NON_CONSTANT))
}

/// Returns the names of the constants in a file whose initialisers match a pattern.
pub fn with_value_matching(text: &str, word: &Regex) -> Vec<String> {
    let tree = tree::parse(text);
    let uses_it = |node: &Node| field_text(*node, "value", text).is_some_and(|value| word.is_match(value.as_bytes()));
    let declarators = descendants(tree.root_node()).filter(|node| node.kind() == "variable_declarator").filter(uses_it);
    declarators.filter_map(|declarator| enclosing_constant(declarator, text)).collect()
}
