//! Finds the arid calls that only a file's imports reveal: those into well-known packages for logs, metrics, assertions and timers.

use std::collections::HashMap;

use tree_sitter::Node;

use super::imports::{ModuleImport, imports, top_level_variables};
use super::tree::{self, text};
use crate::model::{Skip, Source};
use crate::mutate::{Region, RegionEffect, span_of};

/// Returns the kind of arid code that calls of an imported name are, if any.
fn arid_kind(import: &ModuleImport) -> Option<&'static str> {
    match import.module.trim_start_matches("node:") {
        "bunyan" | "consola" | "debug" | "log4js" | "loglevel" | "npmlog" | "pino" | "signale" | "tslog"
        | "winston" => Some("logging"),
        "util" if import.name == "debuglog" => Some("logging"),
        "hot-shots" | "node-statsd" | "prom-client" => Some("metrics"),
        "@opentelemetry/api" if import.name == "metrics" => Some("metrics"),
        "assert" | "assert/strict" | "invariant" | "tiny-invariant" => Some("assertion"),
        "timers/promises" | "delay" => Some("sleep"),
        _ => None,
    }
}

/// Returns a region to skip for each call into such a package.
pub(super) fn regions(program: Node, source: &Source) -> Vec<Region> {
    let mut apis: HashMap<&str, &'static str> =
        imports(program, source).iter().filter_map(|import| Some((import.name, arid_kind(import)?))).collect();
    if apis.is_empty() {
        return Vec::new();
    }
    // An object that such an API creates, as in `const log = pino()`, counts as part of the API.
    for (name, value) in top_level_variables(program) {
        if let Some(&kind) = apis.get(text(tree::chain_start(value), source)) {
            apis.insert(text(name, source), kind);
        }
    }
    let region = |call: Node| {
        let kind = apis.get(text(tree::chain_start(call), source))?;
        Some(Region { span: span_of(call), effect: RegionEffect::Skip(Skip::Arid(kind)) })
    };
    let is_call = |node: &Node| matches!(node.kind(), "call_expression" | "new_expression" | "await_expression");
    tree::descendants(program).filter(is_call).filter_map(region).collect()
}
