//! Finds arid code, whose mutants are not worth a test, by the API that it calls or by its annotations.

use std::collections::HashMap;

use tree_sitter::Node;

use super::tree::{self, descendants, field_text, joins_strings, text_of};
use crate::model::Skip;
use crate::mutate::{Region, RegionEffect, child_nodes, span_of};

const LOGGERS: &[&str] = &["Logger", "Log", "FluentLogger"];
const METERS: &[&str] =
    &["Counter", "Timer", "Gauge", "Meter", "Histogram", "Summary", "DistributionSummary", "LongCounter"];

/// Each entry holds a kind of arid code, the types whose methods are of that kind, and the packages that hold those types.
const APIS: &[(&str, &[&str], &[&str])] = &[
    (
        "logging",
        LOGGERS,
        &[
            "java.lang.System",
            "java.util.logging",
            "org.slf4j",
            "org.apache.log4j",
            "org.apache.logging.log4j",
            "org.apache.commons.logging",
            "org.jboss.logging",
            "com.google.common.flogger",
        ],
    ),
    (
        "metrics",
        METERS,
        &[
            "io.micrometer.core.instrument",
            "com.codahale.metrics",
            "io.prometheus.client",
            "io.opentelemetry.api.metrics",
        ],
    ),
];
/// The classes whose constructor takes an initial capacity as its only argument.
const CONTAINERS: &[&str] = &[
    "ArrayList",
    "ArrayDeque",
    "HashMap",
    "HashSet",
    "LinkedHashMap",
    "LinkedHashSet",
    "ConcurrentHashMap",
    "StringBuilder",
    "StringBuffer",
    "ByteArrayOutputStream",
];

/// Returns the parts of a file that are arid, generated, or marked by an annotation to be skipped.
pub fn regions(root: Node, text: &str) -> Vec<Region> {
    let receivers = arid_receivers(root, text);
    let mut regions = Vec::new();
    for node in descendants(root) {
        let mut arid =
            |node, kind| regions.push(Region { span: span_of(node), effect: RegionEffect::Skip(Skip::Arid(kind)) });
        match node.kind() {
            "method_invocation" => {
                kind_of_call(node, text, &receivers).into_iter().for_each(|kind| arid(node, kind));
            }
            "object_creation_expression" => capacity(node, text).into_iter().for_each(|hint| arid(hint, "capacity")),
            "method_declaration" | "constructor_declaration" => {
                kind_of_member(node, text).into_iter().for_each(|kind| arid(node, kind));
            }
            "string_literal" if is_message(node, text) => arid(node, "message"),
            "annotation" | "marker_annotation" => regions.extend(annotated(node, text)),
            _ => {}
        }
    }
    regions
}

/// Returns the variables whose declared type belongs to an arid API, each with that API's kind.
fn arid_receivers<'a>(root: Node, text: &'a str) -> HashMap<&'a str, &'static str> {
    let imports = child_nodes(root).filter(|part| part.kind() == "import_declaration");
    let imports: Vec<&str> =
        imports.map(|import| text_of(import, text).trim_start_matches("import").trim_end_matches(';').trim()).collect();
    let kind_of = |written: &str| {
        let name = written.rsplit('.').next()?;
        let is_from = |package: &&str| {
            let full = format!("{package}.{name}");
            let is_imported = |import: &&str| *import == full || import.strip_suffix(".*") == Some(package);
            written == full || written == "System.Logger" || written == name && imports.iter().any(is_imported)
        };
        APIS.iter().find(|(_, types, packages)| types.contains(&name) && packages.iter().any(is_from)).map(|api| api.0)
    };
    let mut receivers = HashMap::new();
    if imports.iter().any(|import| import.starts_with("lombok.extern.") && !import.contains("jackson")) {
        receivers.insert("log", "logging");
    }
    for node in descendants(root).filter(|node| matches!(node.kind(), "variable_declarator" | "formal_parameter")) {
        let written = field_text(node, "type", text).or_else(|| field_text(node.parent()?, "type", text));
        receivers.extend(field_text(node, "name", text).zip(written.and_then(kind_of)));
    }
    receivers
}

/// Returns the kind of arid code that a call is, if it is any.
fn kind_of_call(call: Node, text: &str, receivers: &HashMap<&str, &'static str>) -> Option<&'static str> {
    let (receiver, name) = (field_text(call, "object", text)?, field_text(call, "name", text)?);
    match name {
        "sleep" if receiver == "Thread" || receiver.starts_with("TimeUnit.") => Some("sleep"),
        "parkNanos" if receiver == "LockSupport" => Some("sleep"),
        "ensureCapacity" | "trimToSize" if receiver != "this" => Some("capacity"),
        "print" | "println" | "printf" if receiver == "System.err" => Some("logging"),
        "printStackTrace" if child_nodes(call.child_by_field_name("arguments")?).next().is_none() => Some("logging"),
        // A timer's `record` and `time` run the user's own code.
        "record" | "recordCallable" | "time" if text_of(call, text).contains("->") => None,
        _ => {
            let chain = std::iter::successors(Some(call), |link| {
                link.child_by_field_name("object").filter(|_| link.kind() == "method_invocation")
            });
            receivers.get(text_of(chain.last()?, text).trim_start_matches("this.")).copied()
        }
    }
}

/// Code that puts the name of a class into the result of `toString`.
const CLASS_NAME_SOURCES: &[&str] = &["getClass()", "ToStringBuilder", "ToStringCreator", "toStringHelper"];

/// Returns the kind of arid code that a whole method or constructor is, if it is any.
fn kind_of_member(member: Node, text: &str) -> Option<&'static str> {
    if field_text(member, "type", text) == Some("String") && is_named_for_a_message(member, text) {
        return Some("message");
    }
    let body = field_text(member, "body", text).filter(|_| field_text(member, "parameters", text) == Some("()"))?;
    let class = field_text(member.parent()?.parent()?, "name", text).unwrap_or("getClass()");
    // A `toString` that names its class is for debugging. Any other may be part of the class's contract.
    let names_its_class = || {
        CLASS_NAME_SOURCES.iter().any(|it| body.contains(it))
            || body.split('"').skip(1).step_by(2).any(|it| it.contains(class))
    };
    let forbids_instances = || tree::has_modifier(member, "private") && body[1..].trim_start().starts_with("throw ");
    match field_text(member, "name", text)? {
        "hashCode" => Some("hash"),
        "toString" if names_its_class() => Some("debugging"),
        name => (name == class && forbids_instances()).then_some("assertion"),
    }
}

/// Returns the argument of `new` that is only an initial capacity.
fn capacity<'a>(creation: Node<'a>, text: &str) -> Option<Node<'a>> {
    let name = field_text(creation, "type", text)?.split('<').next()?.rsplit('.').next()?;
    let [hint] = child_nodes(creation.child_by_field_name("arguments")?).as_slice()[..] else { return None };
    let is_number = match hint.kind() {
        "decimal_integer_literal" => true,
        "binary_expression" if name.starts_with("String") && field_text(hint, "operator", text) == Some("+") => {
            !joins_strings(hint) && text_of(hint, text).contains(".length()")
        }
        kind => kind == "binary_expression",
    };
    (is_number && CONTAINERS.contains(&name)).then_some(hint)
}

fn is_exception(name: &str) -> bool {
    name.ends_with("Exception") || name.ends_with("Error")
}

/// Returns whether a method of an exception class is named for its message, as `createMessage` is.
fn is_named_for_a_message(method: Node, text: &str) -> bool {
    let class = || field_text(tree::enclosing(method, &["class_declaration"])?, "name", text);
    field_text(method, "name", text).is_some_and(|name| name.ends_with("Message")) && class().is_some_and(is_exception)
}

/// Returns whether this string is, or is joined or formatted into, the message of an exception or a precondition.
fn is_message(string: Node, text: &str) -> bool {
    if tree::enclosing(string, &["method_declaration"]).is_some_and(|it| is_named_for_a_message(it, text)) {
        return true;
    }
    let mut part = string;
    while let Some(whole) = part.parent() {
        let is_first = || child_nodes(whole).next() == Some(part);
        let call = whole.parent().filter(|_| whole.kind() == "argument_list");
        match (whole.kind(), call.map(|call| call.kind())) {
            ("throw_statement", _) => return true,
            ("object_creation_expression", _) if field_text(whole, "type", text).is_some_and(is_exception) => {
                return true;
            }
            ("binary_expression", _) if joins_strings(whole) => {}
            ("parenthesized_expression" | "ternary_expression" | "object_creation_expression", _) => {}
            ("method_invocation", _) if matches!(field_text(whole, "name", text), Some("format" | "formatted")) => {}
            (_, Some("explicit_constructor_invocation")) => {
                let class = tree::enclosing(whole, &["class_declaration"]);
                return class.and_then(|class| field_text(class, "superclass", text)).is_some_and(is_exception);
            }
            (_, Some("method_invocation")) => {
                let name = call.and_then(|call| field_text(call, "name", text));
                if matches!(name, Some("requireNonNull" | "checkNotNull" | "checkArgument" | "checkState")) {
                    return !is_first();
                }
            }
            (_, Some(_)) => {}
            _ => return false,
        }
        part = whole;
    }
    false
}

/// Returns the declaration that an annotation keeps from being mutated. As in PIT, `DoNotMutate` and `CoverageIgnore`
/// count whatever their package.
fn annotated(annotation: Node, text: &str) -> Option<Region> {
    let span = span_of(annotation.parent().filter(|parent| parent.kind() == "modifiers")?.parent()?);
    match field_text(annotation, "name", text)?.rsplit('.').next()? {
        "Generated" => Some(Region { span, effect: RegionEffect::Exclude }),
        name @ ("DoNotMutate" | "CoverageIgnore") => Some(Region::marked(span, format!("@{name}"), annotation)),
        _ => None,
    }
}
