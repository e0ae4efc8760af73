//! Finds the locals whose type only their later uses settle. Removing such a use may change that type, or leave none.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::model::{Source, pattern};
use crate::mutate::{descendants, span_of};

/// A value that fits many types.
static OPEN_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"^[-(\[&\s]*(vec!\[)?(0[xob][\da-fA-F_]+|[\d_]+(\.\d+)?)\b";
    let empty = r"\bNone\b|\[\s*\]|\b[A-Z]\w*::(new\(\)|default\(\)|with_capacity)|channel\(";
    let converted = r"\.(collect|parse|into|try_into|sum|product|unzip)\(";
    pattern(&[number, empty, converted].join("|"))
});

pub struct OpenLocals<'a>(HashSet<&'a str>);

impl<'a> OpenLocals<'a> {
    pub fn of(function: Node, source: &'a Source) -> Self {
        let mut locals = Self(HashSet::new());
        let binds = |node: &Node| matches!(node.kind(), "let_declaration" | "for_expression");
        for binding in descendants(function).filter(binds).filter(|node| node.child_by_field_name("type").is_none()) {
            let is_open = binding.child_by_field_name("value").is_none_or(|value| {
                OPEN_VALUE.is_match(source.slice(span_of(value))) || locals.are_named_in(value, source)
            });
            if let Some(pattern) = binding.child_by_field_name("pattern").filter(|_| is_open) {
                locals.0.extend(names(pattern, source));
            }
        }
        locals
    }

    pub fn are_named_in(&self, node: Node, source: &Source) -> bool {
        names(node, source).any(|name| self.0.contains(name))
    }
}

fn names<'a>(node: Node, source: &'a Source) -> impl Iterator<Item = &'a str> {
    descendants(node).filter(|part| part.kind() == "identifier").map(|name| source.slice(span_of(name)))
}
