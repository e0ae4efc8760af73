//! Finds the arid code that the query cannot: calls that have no path, such as `warn!` or `sleep`, which it cannot tell
//! from the user's own, and the messages and assertions inside macro calls.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::{Node, Tree};

use super::macro_forms::{MacroCall, MacroForm};
use crate::model::{Skip, Source, Span, pattern};
use crate::mutate::{Region, RegionEffect, child_nodes, self_and_ancestors, span_of};

static CALL: LazyLock<Regex> = LazyLock::new(|| {
    let logging = "trace|debug|info|warn|error|event|dbg|eprintln|eprint";
    pattern(&format!(r"(?-u:\b)(?:({logging})!|((?:debug_)?assert(?:_eq|_ne)?)!|(sleep)\()"))
});
static SEVERAL_WORDS: LazyLock<Regex> = LazyLock::new(|| pattern(r#""\w+ [^"\n]+""#));
static IMPORTED_SLEEP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"use\s+(std|tokio|async_std)::[^;]*(thread|time|task)::[^;]*sleep[,;}\s]"));

/// The macros whose arguments only make up the message of an error.
const MESSAGE_MACROS: &[&str] =
    &["anyhow", "bail", "eyre", "format_err", "panic", "todo", "unimplemented", "unreachable"];
/// Matches the functions and methods that take the message of an error.
static TAKES_MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let methods = "expect|expect_err|context|with_context|wrap_err|wrap_err_with|ok_or|ok_or_else|map_err";
    pattern(&format!(r"^Err$|(^|::)Error::(new|other|msg|custom)$|\.\s*({methods})$"))
});

/// Returns the regions among the arguments of a macro call, which is open in `tree`.
pub fn regions_in_macro(call: &MacroCall, tree: &Tree, source: &Source) -> Vec<Region> {
    let node = tree.root_node().named_descendant_for_byte_range(call.tokens.start, call.tokens.end);
    let Some(arguments) = node.filter(|_| call.form == MacroForm::Expressions) else { return Vec::new() };
    let arid = match call.name() {
        "assert" | "assert_eq" | "assert_ne" | "assert_matches" => Some((call.tokens, "assertion")),
        "ensure" => child_nodes(arguments).next().map(|it| (Span::new(it.end_byte(), call.tokens.end), "message")),
        "format" | "format_args" if is_part_of_error(arguments, source) => Some((call.tokens, "message")),
        name => MESSAGE_MACROS.contains(&name).then_some((call.tokens, "message")),
    };
    // A string that a macro takes as it stands is a format, a key or a query, which seldom compiles when it is empty.
    let is_format = |argument: &Node| argument.kind().ends_with("string_literal") && call.name() != "vec";
    let formats = child_nodes(arguments).filter(is_format);
    let excluded = formats.map(|format| Region { span: span_of(format), effect: RegionEffect::Exclude });
    excluded.chain(arid.map(|(span, kind)| Region { span, effect: RegionEffect::Skip(Skip::Arid(kind)) })).collect()
}

/// Returns whether a node lies among the arguments of a call that takes an error or its message.
fn is_part_of_error(node: Node, source: &Source) -> bool {
    let outer_lists = self_and_ancestors(node).skip(1).filter(|outer| outer.kind() == "arguments");
    let mut callees = outer_lists.filter_map(|list| list.parent()?.child_by_field_name("function"));
    callees.any(|callee| TAKES_MESSAGE.is_match(source.slice(span_of(callee))))
}

/// Returns whether a node lies in a function that only its own module can call, so that no caller can break its rules.
fn is_in_private_function(node: Node) -> bool {
    self_and_ancestors(node).find(|outer| outer.kind() == "function_item").is_some_and(|function| {
        let owner = function.parent().and_then(|list| list.parent());
        child_nodes(function).all(|child| child.kind() != "visibility_modifier")
            && owner.is_none_or(|it| it.kind() != "trait_item" && it.child_by_field_name("trait").is_none())
    })
}

/// Returns the strings of several words from which an error is made.
fn messages(tree: &Tree, source: &Source) -> Vec<Region> {
    let region = |found: regex::Match| {
        let node = tree.root_node().named_descendant_for_byte_range(found.start(), found.end())?;
        let effect = RegionEffect::Skip(Skip::Arid("message"));
        (node.kind() == "string_literal" && is_part_of_error(node, source))
            .then(|| Region { span: span_of(node), effect })
    };
    SEVERAL_WORDS.find_iter(&source.text).filter_map(region).collect()
}

/// Returns the arid calls and messages in a file, leaving out macros that it defines and a `sleep` that no known crate provides.
pub fn regions(tree: &Tree, source: &Source) -> Vec<Region> {
    let region = |call: regex::Captures| {
        let (kind, name) = [("logging", 1), ("assertion", 2), ("sleep", 3)]
            .into_iter()
            .find_map(|(kind, group)| Some((kind, call.get(group)?)))?;
        let is_library_call = match kind {
            "sleep" => IMPORTED_SLEEP.is_match(&source.text),
            _ => !source.text.contains(&format!("macro_rules! {} ", name.as_str())),
        };
        let callee = tree.root_node().named_descendant_for_byte_range(name.start(), name.end())?;
        let call = callee.parent().filter(|call| matches!(call.kind(), "macro_invocation" | "call_expression"))?;
        // A public function's assertion is part of its contract, which a test can check.
        if name.as_str().starts_with("assert") && !is_in_private_function(call) {
            return None;
        }
        let awaited = call.parent().filter(|parent| parent.kind() == "await_expression").unwrap_or(call);
        is_library_call.then(|| Region { span: span_of(awaited), effect: RegionEffect::Skip(Skip::Arid(kind)) })
    };
    CALL.captures_iter(&source.text).filter_map(region).chain(messages(tree, source)).collect()
}
