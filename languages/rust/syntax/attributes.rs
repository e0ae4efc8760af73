//! Reads attributes, which mark code as a test, as skipped, or as depending on a `cfg`.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::{Node, Tree};

use crate::model::{Skip, Source, Span, pattern};
use crate::mutate::{Region, RegionEffect, child_nodes, self_and_ancestors, span_of};

/// This pattern and [`SKIPPED_PREFIX`] are matched against an attribute's content without its white space.
static TEST_ONLY: LazyLock<Regex> = LazyLock::new(|| {
    let test = r"(\w*::)*(test|bench|rstest|test_case|quickcheck|proptest|wasm_bindgen_test)(\(|$)";
    pattern(&format!(r"^({test}|cfg\(test\)$|cfg\(all\(([^()]*,)?test[,)])"))
});
static SKIPPED_PREFIX: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(cfg_attr\(.*,)?(::)?mutants::skip\b"));

/// Returns the regions of test code, of code that only debug builds have, and those marked `#[mutants::skip]`.
pub fn regions(tree: &Tree, source: &Source) -> Vec<Region> {
    // Searching the text is far quicker than another walk of the tree.
    let hash_signs = source.text.match_indices('#');
    let items = hash_signs.filter_map(|(at, _)| tree.root_node().named_descendant_for_byte_range(at, at + 1));
    let region = |item: Node| {
        let content: String = content(item, source)?.split_whitespace().collect();
        if TEST_ONLY.is_match(&content) {
            Some(Region { span: annotated_span(item)?, effect: RegionEffect::Exclude })
        } else if content == "cfg(debug_assertions)" {
            Some(Region { span: annotated_span(item)?, effect: RegionEffect::Skip(Skip::Arid("debugging")) })
        } else if SKIPPED_PREFIX.is_match(&content) {
            Some(Region::marked(annotated_span(item)?, "#[mutants::skip]", item))
        } else {
            None
        }
    };
    items.filter_map(region).collect()
}

/// Returns the content of every `cfg` attribute that must hold for this node to be compiled, the innermost first.
pub fn cfg_conditions<'a>(node: Node, source: &'a Source) -> Vec<&'a str> {
    let items = self_and_ancestors(node).flat_map(|node| [before(node), within(node)].concat());
    let is_cfg = |content: &&str| content.strip_prefix("cfg").is_some_and(|rest| rest.trim_start().starts_with('('));
    items.filter_map(|item| content(item, source)).filter(is_cfg).collect()
}

/// Returns whether a node is marked `#[mutants::skip]`.
pub fn is_skipped(node: Node, source: &Source) -> bool {
    let mut contents = before(node).into_iter().filter_map(|item| content(item, source));
    contents.any(|content| SKIPPED_PREFIX.is_match(&String::from_iter(content.split_whitespace())))
}

/// Returns the attributes that precede a node as its siblings, the nearest first.
pub fn before(node: Node) -> Vec<Node> {
    let earlier = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    earlier.filter(|sibling| !sibling.is_extra()).take_while(|sibling| sibling.kind() == "attribute_item").collect()
}

/// Returns the attributes that apply to a node and are its first children, such as a block's inner attributes.
pub fn within(node: Node) -> Vec<Node> {
    let mut cursor = node.walk();
    let children = node.named_children(&mut cursor).filter(|child| !child.is_extra());
    children.take_while(|child| applies_to_parent(*child, node)).collect()
}

fn applies_to_parent(item: Node, parent: Node) -> bool {
    item.kind() == "inner_attribute_item"
        || item.kind() == "attribute_item" && matches!(parent.kind(), "match_arm" | "field_initializer")
}

/// Returns the span of the code to which an attribute applies.
fn annotated_span(item: Node) -> Option<Span> {
    let parent = item.parent()?;
    if applies_to_parent(item, parent) {
        return Some(span_of(parent));
    }
    let mut later = std::iter::successors(item.next_named_sibling(), Node::next_named_sibling);
    later.find(|sibling| !sibling.is_extra() && sibling.kind() != "attribute_item").map(span_of)
}

/// Returns the text between an attribute's brackets.
pub fn content<'a>(item: Node, source: &'a Source) -> Option<&'a str> {
    let attribute = item.kind().ends_with("attribute_item").then(|| child_nodes(item).next_back())??;
    Some(source.slice(span_of(attribute)))
}
