//! Parses a doctored copy of the same length where the grammar would misread valid code.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::{Parser, Tree};

use crate::model::pattern;

static CALL_OF_TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"type[ \t]*\("));
static UNPACKING: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\[({,=\s]\*[ \t]*[A-Za-z_[^\x00-\x7f]]"));

/// What a star must never be a part of, since it unpacks the whole expression.
const OPERATIONS: &[&str] = &[
    "binary_operator",
    "boolean_operator",
    "comparison_operator",
    "conditional_expression",
    "call",
    "attribute",
    "subscript",
];

pub fn parse(parser: &mut Parser, text: &str) -> Tree {
    // The grammar has the precedence of these two the wrong way round.
    let swap = |byte| match byte {
        b'^' => b'&',
        b'&' => b'^',
        other => other,
    };
    let mut doctored: Vec<u8> = text.bytes().map(swap).collect();
    // It takes `type(self).count = 1` for a type alias.
    for call in CALL_OF_TYPE.find_iter(text) {
        doctored[call.start() + 1] = b'_';
    }
    let mut parse = |text: &[u8]| parser.parse(text, None).expect("the parser has a language and no time limit");
    let tree = parse(&doctored);

    // It reads `[*a + b]` as `[(*a) + b]`.
    let stars = UNPACKING.find_iter(text).filter_map(|found| Some(found.start() + found.as_str().find('*')?));
    let misread: Vec<usize> = stars.filter(|&star| binds_too_tightly(&tree, star)).collect();
    if misread.is_empty() {
        return tree;
    }
    misread.into_iter().for_each(|star| doctored[star] = b' ');
    parse(&doctored)
}

fn binds_too_tightly(tree: &Tree, star: usize) -> bool {
    let splat = tree.root_node().named_descendant_for_byte_range(star, star + 1);
    let outer = splat.filter(|splat| splat.kind() == "list_splat").and_then(|splat| splat.parent());
    outer.is_some_and(|outer| outer.start_byte() == star && OPERATIONS.contains(&outer.kind()))
}
