//! The empty values that replace a literal, a returned value or a method's body.

use tree_sitter::Node;

use super::tree::{self, FUNCTIONS};
use crate::mutate::{Site, child_nodes};

/// Returns the empty form of a string, array or collection literal.
pub fn literal(site: &Site) -> Option<String> {
    let without = |field: &str, empty: &str| {
        let contents = site.node.child_by_field_name(field)?;
        (child_nodes(contents).next().is_some()).then(|| site.with_part(contents, empty))
    };
    match site.node.kind() {
        "string_literal" => Some("\"\"".to_owned()),
        "array_initializer" => (child_nodes(site.node).next().is_some()).then(|| "{}".to_owned()),
        "array_creation_expression" => without("value", "{}"),
        _ => without("arguments", "()"),
    }
}

/// Returns the values that can replace a returned one. There are none in a lambda, whose type is not written down.
pub fn values(returned: &Site) -> Vec<String> {
    let method = returned.node.parent().and_then(|statement| tree::enclosing(statement, FUNCTIONS));
    let mut values = method.map(|method| values_of(method, returned)).unwrap_or_default();
    values.retain(|value| !is_same_value(returned.text(), value));
    values
}

/// Returns the bodies that can replace a method's: an empty one, or one that only returns an empty value.
pub fn bodies(function: &Site) -> Vec<String> {
    let (Some(result), Some(body)) = (function.node.child_by_field_name("type"), function.part("body")) else {
        return Vec::new();
    };
    // The `return` and `statement` operators already empty a body of one statement.
    let is_covered = |statement: Node| match statement.kind() {
        "return_statement" => true,
        "expression_statement" => statement.named_child(0).is_some_and(|inner| inner.kind() != "update_expression"),
        _ => false,
    };
    match child_nodes(body).as_slice()[..] {
        [] => Vec::new(),
        [only] if is_covered(only) => Vec::new(),
        _ if result.kind() == "void_type" => vec!["{}".to_owned()],
        _ => values_of(function.node, function).iter().map(|value| format!("{{ return {value}; }}")).collect(),
    }
}

/// Returns the empty values of a method's result type.
fn values_of(method: Node, site: &Site) -> Vec<String> {
    let Some(result) = method.child_by_field_name("type") else { return Vec::new() };
    let is_array = result.kind() == "array_type" || method.child_by_field_name("dimensions").is_some();
    let written = site.text_of(result).split('<').next().unwrap_or_default().trim();
    let values: &[&str] = match written.rsplit('.').next().unwrap_or_default() {
        _ if is_array => &["null"],
        "boolean" | "Boolean" => &["true", "false"],
        "byte" | "short" | "int" | "long" | "char" | "float" | "double" | "Byte" | "Short" | "Integer" => &["0"],
        "Long" => &["0L"],
        "Float" => &["0f"],
        "Double" => &["0.0"],
        "String" | "CharSequence" => &["\"\""],
        "List" | "Collection" | "Iterable" => &["java.util.Collections.emptyList()"],
        "Set" => &["java.util.Collections.emptySet()"],
        "Map" => &["java.util.Collections.emptyMap()"],
        "Optional" | "OptionalInt" | "OptionalLong" | "OptionalDouble" | "Stream" | "IntStream" => {
            return vec![format!("{written}.empty()")];
        }
        _ => &["null"],
    };
    values.iter().map(|value| (*value).to_owned()).collect()
}

/// Returns whether `written` is another spelling of an empty value.
fn is_same_value(written: &str, empty: &str) -> bool {
    match empty {
        "true" | "false" => written.strip_prefix("Boolean.").is_some_and(|name| name.eq_ignore_ascii_case(empty)),
        _ if empty.starts_with('0') => written.trim_end_matches(['l', 'L', 'f', 'F', 'd', 'D']).parse() == Ok(0.0),
        _ if empty.ends_with("()") => {
            let is_made_empty = written.starts_with("new ") || written.ends_with(".of()") || written.contains("empty");
            is_made_empty && written.ends_with("()") && written.matches('(').count() == 1
        }
        _ => false,
    }
}
