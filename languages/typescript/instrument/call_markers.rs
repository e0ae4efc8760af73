//! Marks where each named function begins, returns and ends. From that, `guest/call_log.cjs` can make the compiled
//! function record its calls. All other trials have the markers removed.

use std::collections::HashMap;

use tree_sitter::Node;

use super::entries::start_of_statements;
use super::layer::TypeScriptLayer;
use crate::adapter::function_key;
use crate::model::{Source, Span};
use crate::mutate::{self, SpanWrapper, child_nodes, span_of};
use crate::typescript::syntax::{TypeScriptSyntax, components, tree};

/// Adds the markers of a file. They must be the first insertions, so that they enclose all others in a function.
pub(super) fn add(wraps: &mut SpanWrapper<TypeScriptLayer>, root: Node, source: &Source) {
    if components::is_component(&source.path) {
        return;
    }
    let functions = mutate::functions(&TypeScriptSyntax, root, source);
    let names: HashMap<Span, &str> = functions.iter().map(|it| (it.span, it.name.as_str())).collect();
    let is_plain = |name: &&str| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "_$#".contains(it));
    // Each node comes with the key of the marked function that a `return` in it would leave.
    let mut unvisited = vec![(root, None)];
    while let Some((node, mut key)) = unvisited.pop() {
        if tree::is_function(node) {
            let name = names.get(&span_of(node)).copied().filter(is_plain);
            key = name.and_then(|name| mark_function(wraps, node, name, source));
        } else if let (Some(key), "return_statement", Some(value)) = (key, node.kind(), child_nodes(node).next()) {
            wraps.wrap(tree::code_span(value), TypeScriptLayer::CallMarker, format!(" __pm.result({key},("), "))");
        }
        if !node.is_error() && !matches!(node.kind(), "decorator" | "ambient_declaration") {
            unvisited.extend(child_nodes(node).map(|child| (child, key)));
        }
    }
}

/// Marks the start and the end of a function, and returns its key. A generator gets no markers.
fn mark_function(wraps: &mut SpanWrapper<TypeScriptLayer>, function: Node, name: &str, source: &Source) -> Option<u32> {
    let is_generator = function.children(&mut function.walk()).any(|part| part.kind() == "*");
    let body = function.child_by_field_name("body").filter(|_| !is_generator && !function.has_error())?;
    let (key, is_method) = (function_key(&source.path, name), u8::from(function.kind() == "method_definition"));
    let parameters: String = parameter_names(function)
        .map(|name| format!(",{}", name.map_or("__pm", |it| tree::text(it, source))))
        .collect();
    let (call, end) = (format!("__pm.call({key},\"{name}\",{is_method}{parameters});"), format!(";__pm.end({key});"));
    if body.kind() == "statement_block" {
        let (first, last) = (start_of_statements(body), body.end_byte() - 1);
        wraps.replace(Span::new(first, first), format!(";{call}"));
        wraps.replace(Span::new(last, last), end);
    } else {
        let (opening, closing) = (format!("{{{call}return __pm.result({key},("), format!(")){end}}}"));
        wraps.wrap(tree::code_span(body), TypeScriptLayer::CallMarker, opening, closing);
    }
    Some(key)
}

/// Returns the name of each parameter, or `None` for one that is destructured.
fn parameter_names(function: Node) -> impl Iterator<Item = Option<Node>> {
    let listed = function.child_by_field_name("parameters").into_iter().flat_map(child_nodes);
    let inner =
        |node: &Node<'_>| ["pattern", "left"].into_iter().find(|field| node.child_by_field_name(field).is_some());
    let patterns = listed.chain(function.child_by_field_name("parameter")).map(move |parameter| {
        let pattern = inner(&parameter).and_then(|field| parameter.child_by_field_name(field)).unwrap_or(parameter);
        child_nodes(pattern).next().filter(|_| pattern.kind() == "rest_pattern").unwrap_or(pattern)
    });
    patterns.filter(|it| it.kind() != "this").map(|it| (it.kind() == "identifier").then_some(it))
}
