//! Finds the Java declarations that matter only where they are named.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::tree::{self, descendants};
use crate::model::{NameScope, Source, pattern};
use crate::mutate::{Declaration, child_nodes};

const CLASSES: &[&str] = &["class_declaration", "enum_declaration", "interface_declaration", "record_declaration"];
/// The annotations that no framework looks for.
const COMPILER_ANNOTATIONS: &[&str] =
    &["Deprecated", "FunctionalInterface", "Override", "SafeVarargs", "SuppressWarnings"];

/// Matches the names of the members that the JDK or a framework finds by convention.
static CONVENTIONAL_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let of_object = "clone|equals|finalize|hashCode|toString";
    pattern(&format!(r"^({of_object}|(get|is|set)[A-Z].*|(read|write)(Object\w*|Replace|Resolve)|serial\w+|valueOf)$"))
});

/// Returns a file's declarations.
pub(super) fn find<'a>(root: Node<'a>, source: &'a Source, is_test_code: bool) -> Vec<Declaration<'a>> {
    let (text, mut found) = (source.text.as_str(), Vec::new());
    for node in child_nodes(root) {
        match node.kind() {
            "package_declaration" if !tree::contains_kind(node, &["annotation", "marker_annotation"]) => {
                found.push(Declaration::new(node, [], NameScope::File));
            }
            "import_declaration" if !tree::contains_kind(node, &["asterisk"]) => {
                let name = descendants(node).filter(|part| part.kind() == "identifier").last();
                found.push(Declaration::new(node, name.map(|name| tree::text_of(name, text)), NameScope::File));
            }
            kind if CLASSES.contains(&kind) => {
                let name = tree::field_text(node, "name", text);
                found.extend(
                    (is_test_code || is_unannotated(node, text))
                        .then(|| Declaration::new(node, name, NameScope::Project)),
                );
                found.extend((!is_test_code).then(|| members(node, text)).into_iter().flatten());
            }
            _ => {}
        }
    }
    found
}

/// Returns the methods of a class that override nothing, and its constants.
fn members<'a>(class: Node<'a>, text: &'a str) -> Vec<Declaration<'a>> {
    let inherits = ["superclass", "interfaces"].iter().any(|field| class.child_by_field_name(field).is_some());
    let is_closed = class.kind() == "class_declaration" && !inherits;
    let declaration = |member: Node<'a>| {
        let has = |modifier| tree::has_modifier(member, modifier);
        let (named, scope) = match member.kind() {
            "method_declaration" if is_closed || has("private") || has("static") => (member, NameScope::Implicit),
            "field_declaration" if has("static") && has("final") && is_one_plain_value(member) => {
                (member.child_by_field_name("declarator")?, NameScope::Project)
            }
            _ => return None,
        };
        let name = tree::field_text(named, "name", text).filter(|name| !CONVENTIONAL_NAME.is_match(name))?;
        let modifiers = child_nodes(member).find(|part| part.kind() == "modifiers");
        modifiers.is_none_or(|it| is_unannotated(it, text)).then(|| Declaration::new(member, [name], scope))
    };
    class.child_by_field_name("body").into_iter().flat_map(child_nodes).filter_map(declaration).collect()
}

fn is_one_plain_value(field: Node) -> bool {
    let runs_code = ["method_invocation", "object_creation_expression", "lambda_expression", "assignment_expression"];
    field.children_by_field_name("declarator", &mut field.walk()).count() == 1
        && !tree::contains_kind(field, &runs_code)
}

fn is_unannotated(node: Node, text: &str) -> bool {
    let mut annotations = descendants(node).filter(|part| matches!(part.kind(), "annotation" | "marker_annotation"));
    annotations.all(|it| tree::field_text(it, "name", text).is_some_and(|name| COMPILER_ANNOTATIONS.contains(&name)))
}
