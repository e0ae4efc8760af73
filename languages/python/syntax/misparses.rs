//! Works around the grammar's errors on valid code, by parsing a patched copy of the same length.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::{Parser, Tree};

use crate::model::pattern;

static CALL_OF_TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"type[ \t]*\("));
static UNPACKING: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\[({,=\s]\*[ \t]*[A-Za-z_[^\x00-\x7f]]"));

/// The nodes that cannot start with an unpacking star, since the star applies to the whole expression.
const OPERATIONS: &[&str] = &[
    "binary_operator",
    "boolean_operator",
    "comparison_operator",
    "conditional_expression",
    "call",
    "attribute",
    "subscript",
];

/// Parses a file as Python itself reads it. The tree's positions are valid for the original text.
pub fn parse(parser: &mut Parser, text: &str) -> Tree {
    // The grammar has the precedence of `^` and `&` the wrong way round.
    let swap = |byte| match byte {
        b'^' => b'&',
        b'&' => b'^',
        other => other,
    };
    let mut patched: Vec<u8> = text.bytes().map(swap).collect();
    // The grammar takes `type(self).count = 1` for a type alias.
    for call in CALL_OF_TYPE.find_iter(text) {
        patched[call.start() + 1] = b'_';
    }
    let mut parse = |text: &[u8]| parser.parse(text, None).expect("the parser has a language and no time limit");
    let tree = parse(&patched);

    // The grammar reads `[*a + b]` as `[(*a) + b]`.
    let stars = UNPACKING.find_iter(text).filter_map(|found| Some(found.start() + found.as_str().find('*')?));
    let misread: Vec<usize> = stars.filter(|&star| binds_too_tightly(&tree, star)).collect();
    if misread.is_empty() {
        return tree;
    }
    misread.into_iter().for_each(|star| patched[star] = b' ');
    parse(&patched)
}

fn binds_too_tightly(tree: &Tree, star: usize) -> bool {
    let splat = tree.root_node().named_descendant_for_byte_range(star, star + 1);
    let outer = splat.filter(|splat| splat.kind() == "list_splat").and_then(|splat| splat.parent());
    outer.is_some_and(|outer| outer.start_byte() == star && OPERATIONS.contains(&outer.kind()))
}
