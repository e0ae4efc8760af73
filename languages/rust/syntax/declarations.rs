//! Finds the Rust items that matter only where they are named, and tells documentation from other comments.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::attributes;
use crate::model::{NameScope, Source, pattern};
use crate::mutate::{Declaration, TextRole, child_nodes, descendants, self_and_ancestors, span_of};

/// Matches the content of the attributes that make an item do nothing by itself.
static PASSIVE_ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    let names = "allow|cfg|clippy|cold|deny|deprecated|derive|doc|expect|inline|macro_export|must_use|non_exhaustive";
    pattern(&format!(r"^({names}|repr|rustfmt|serde|track_caller|warn)\b"))
});
/// Matches the content of a `derive` attribute whose macros do not read documentation.
static PLAIN_DERIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^derive\((\s*(\w+::)*(Clone|Copy|Debug|Default|(Partial)?(Eq|Ord)|Hash|Serialize|Deserialize)\s*,?\s*)*\)$",
    )
});

/// Returns the declarations in a file, a module or an `impl`.
pub(super) fn find<'a>(items: Node<'a>, source: &'a Source) -> Vec<Declaration<'a>> {
    let text = |node: Node| source.slice(span_of(node));
    let mut found = Vec::new();
    for item in child_nodes(items).filter(|item| attributes_of(*item, source).all(|it| PASSIVE_ATTRIBUTE.is_match(it)))
    {
        let body = item.child_by_field_name("body");
        match item.kind() {
            "mod_item" if body.is_some() => found.extend(body.into_iter().flat_map(|body| find(body, source))),
            "impl_item" => {
                let parts = item.child_by_field_name("type").into_iter().flat_map(descendants);
                let types = parts.filter(|part| matches!(part.kind(), "type_identifier" | "primitive_type"));
                let origin = item.child_by_field_name("trait").map_or("", text);
                // Generic code uses a trait's constants and types without naming the type that has them.
                let members = body.into_iter().filter(|_| !origin.is_empty()).flat_map(child_nodes);
                let associated =
                    members.filter(|it| it.kind() != "function_item").filter_map(|it| it.child_by_field_name("name"));
                let own = Declaration::new(item, types.chain(associated).map(text), NameScope::Project);
                if !own.names.is_empty() {
                    found.push(Declaration { origin, ..own });
                    // A method of a trait may be called by an operator, or by code that only knows the trait.
                    found.extend(body.into_iter().filter(|_| origin.is_empty()).flat_map(|body| find(body, source)));
                }
            }
            "use_declaration" if !descendants(item).any(|part| part.kind() == "use_wildcard") => {
                let is_bound =
                    |part: &Node| part.kind() == "identifier" && !source.text[part.end_byte()..].starts_with("::");
                let (names, has_self) = (descendants(item).filter(is_bound), text(item).contains("self"));
                let modules = descendants(item).filter(|part| has_self && part.kind() == "identifier");
                found.push(Declaration::new(item, names.chain(modules).map(text), NameScope::Implicit));
            }
            "const_item" | "enum_item" | "function_item" | "macro_definition" | "mod_item" | "static_item"
            | "struct_item" | "type_item" | "union_item" => {
                let name = item.child_by_field_name("name").map(text).filter(|name| *name != "_");
                found.extend(name.map(|name| Declaration::new(item, [name], NameScope::Project)));
            }
            _ => {}
        }
    }
    found
}

fn attributes_of<'a>(item: Node, source: &'a Source) -> impl Iterator<Item = &'a str> {
    attributes::before(item).into_iter().filter_map(|attribute| attributes::content(attribute, source))
}

/// Returns what a change to a node's text can affect.
pub(super) fn text_role(node: Node, source: &Source) -> TextRole {
    if !matches!(node.kind(), "line_comment" | "block_comment") {
        return TextRole::Code;
    } else if node.child_by_field_name("doc").is_none() {
        return TextRole::Comment;
    }
    // A macro may turn documentation into help texts or messages.
    let is_plain = |attribute: &str| match attribute.starts_with("derive") {
        true => PLAIN_DERIVE.is_match(attribute),
        false => PASSIVE_ATTRIBUTE.is_match(attribute) || attribute == "test" || attribute == "default",
    };
    let mut later = std::iter::successors(node.next_named_sibling(), Node::next_named_sibling);
    let documented = later.find(|item| !item.is_extra() && item.kind() != "attribute_item");
    let mut items = documented.into_iter().chain(self_and_ancestors(node).skip(1));
    let is_read_by_macro = items.any(|item| item.kind() == "token_tree" || !attributes_of(item, source).all(is_plain));
    if is_read_by_macro { TextRole::Docstring } else { TextRole::Documentation }
}
