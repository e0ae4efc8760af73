//! Finds arid calls that have no path, such as `warn!` or `sleep`. The query cannot tell those from the user's own.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Tree;

use crate::model::{Skip, Source, pattern};
use crate::mutate::{Region, RegionEffect, span_of};

static CALL: LazyLock<Regex> = LazyLock::new(|| {
    let logging = "trace|debug|info|warn|error|event|dbg|eprintln|eprint";
    pattern(&format!(r"(?-u:\b)(?:({logging})!|(debug_assert(?:_eq|_ne)?)!|(sleep)\()"))
});
static IMPORTED_SLEEP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"use\s+(std|tokio|async_std)::[^;]*(thread|time|task)::[^;]*sleep[,;}\s]"));

/// Returns the arid calls in a file, leaving out macros that it defines and a `sleep` that no known crate provides.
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
        let awaited = call.parent().filter(|parent| parent.kind() == "await_expression").unwrap_or(call);
        is_library_call.then(|| Region { span: span_of(awaited), effect: RegionEffect::Skip(Skip::Arid(kind)) })
    };
    CALL.captures_iter(&source.text).filter_map(region).collect()
}
