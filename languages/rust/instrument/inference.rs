//! Finds the locals whose type is inferred from their later uses.
//!
//! A mutant that removes such a use may change the type or leave it unknown, which an inline switch would hide.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::model::{Source, pattern};
use crate::mutate::{descendants, span_of};

/// Matches an initialiser that fits many types, such as `0`, `None` or a call of `collect`.
static AMBIGUOUS_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"^[-(\[&\s]*(vec!\[)?(0[xob][\da-fA-F_]+|[\d_]+(\.\d+)?)\b";
    let empty = r"\bNone\b|\[\s*\]|\b[A-Z]\w*::(new\(\)|default\(\)|with_capacity)|channel\(";
    let converted = r"\.(collect|parse|into|try_into|sum|product|unzip)\(";
    pattern(&[number, empty, converted].join("|"))
});

/// The names of a function's locals whose declarations may not determine their types.
pub struct InferredLocals<'a>(HashSet<&'a str>);

impl<'a> InferredLocals<'a> {
    /// Finds such locals in a function.
    pub fn of(function: Node, source: &'a Source) -> Self {
        let mut locals = Self(HashSet::new());
        let binds = |node: &Node| matches!(node.kind(), "let_declaration" | "for_expression");
        for binding in descendants(function).filter(binds).filter(|node| node.child_by_field_name("type").is_none()) {
            let is_ambiguous = binding.child_by_field_name("value").is_none_or(|value| {
                AMBIGUOUS_VALUE.is_match(source.slice(span_of(value))) || locals.are_used_in(value, source)
            });
            if let Some(pattern) = binding.child_by_field_name("pattern").filter(|_| is_ambiguous) {
                locals.0.extend(identifiers(pattern, source));
            }
        }
        locals
    }

    /// Returns whether a node mentions any of the locals.
    pub fn are_used_in(&self, node: Node, source: &Source) -> bool {
        identifiers(node, source).any(|name| self.0.contains(name))
    }
}

fn identifiers<'a>(node: Node, source: &'a Source) -> impl Iterator<Item = &'a str> {
    descendants(node).filter(|part| part.kind() == "identifier").map(|name| source.slice(span_of(name)))
}
