//! Recognises the code that Angular's compiler reads as syntax, also in tests: a component's metadata, and the calls
//! that declare its inputs, outputs and queries.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::tree::{self, callee_of, text};
use crate::model::{Source, pattern};
use crate::mutate::{child_nodes, self_and_ancestors};

static DECLARING_CALL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(input|model|output|outputFromObservable|(view|content)Child(ren)?)(\.required)?$"));
/// The keys of a component's metadata whose files the compiler puts in their place, or leaves out.
const RESOURCE_KEYS: &[&str] = &["templateUrl", "styleUrl", "styleUrls", "styles"];

/// Returns whether a value is a call such as `input(0)`, which must stand directly in its field.
pub fn is_declaring_call(value: Node, source: &Source) -> bool {
    callee_of(value, source).is_some_and(|callee| DECLARING_CALL.is_match(callee))
        && source.text.contains("@angular/core")
}

/// Returns whether the compiler would reject or misread a switch at this node.
pub fn must_be_literal(node: Node, source: &Source) -> bool {
    let key_of = |pair: Node| pair.child_by_field_name("key").map(|key| text(key, source));
    let mut around = self_and_ancestors(node).take_while(|outer| !tree::is_function(*outer));
    let argument = around.find(|outer| outer.parent().is_some_and(|list| list.kind() == "arguments"));
    let Some((argument, call)) = argument.and_then(|it| Some((it, it.parent()?.parent()?))) else { return false };
    if callee_of(call, source) == Some("Component") && source.text.contains("@angular/core") {
        let is_resource = |outer: Node| key_of(outer).is_some_and(|key| RESOURCE_KEYS.contains(&key));
        return node == argument || tree::ancestors(node).any(is_resource);
    }
    // Only the initial value of an optional input is evaluated as usual.
    let is_first = argument.parent().and_then(|list| child_nodes(list).next()) == Some(argument);
    is_declaring_call(call, source) && !(is_first && matches!(callee_of(call, source), Some("input" | "model")))
}
