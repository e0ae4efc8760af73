//! Works around the grammar's errors on valid code, by parsing a patched copy of the same length.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::{Parser, Tree};

use crate::model::pattern;

static CALL_OF_TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"type[ \t]*\("));
static UNPACKING: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\[({,=\s]\*[ \t]*[A-Za-z_[^\x00-\x7f]]"));
static LAZY_IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)(?:^|[;:])[ \t]*(lazy[ \t]+(import|from))[ \t.]"));
static TYPE_PARAMETERS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]*(?:async def|def|class|type) +\w+ *\["));
static LEADING_STARS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\[({](?:\s|#.*\n)*(\*\*?)"));

const COMPREHENSIONS: &[&str] = &["list_comprehension", "set_comprehension", "generator_expression"];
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
    let mut tree = parse(&patched);
    if tree.root_node().has_error() {
        hide_lazy_keywords(text, &mut patched);
        hide_type_parameters(text, &mut patched);
        // The grammar lacks `[*a for a in b]` and `{**a for a in b}`.
        let stars = LEADING_STARS.captures_iter(text).filter_map(|it| Some((it.get(0)?.start(), it.get(1)?.range())));
        let (stars, mut without_stars) = (Vec::from_iter(stars), patched.clone());
        stars.iter().for_each(|(_, stars)| without_stars[stars.clone()].fill(b' '));
        let tentative = parse(&without_stars);
        for (_, stars) in stars.into_iter().filter(|(bracket, _)| opens_comprehension(&tentative, *bracket)) {
            patched[stars].fill(b' ');
        }
        tree = parse(&patched);
    }

    // The grammar reads `[*a + b]` as `[(*a) + b]`.
    let stars = UNPACKING.find_iter(text).filter_map(|found| Some(found.start() + found.as_str().find('*')?));
    let misread: Vec<usize> = stars.filter(|&star| binds_too_tightly(&tree, star)).collect();
    if misread.is_empty() {
        return tree;
    }
    misread.into_iter().for_each(|star| patched[star] = b' ');
    parse(&patched)
}

/// Turns `lazy import` and `lazy from`, which the grammar lacks, into plain imports with the same indentation.
fn hide_lazy_keywords(text: &str, patched: &mut [u8]) {
    for (words, keyword) in LAZY_IMPORT.captures_iter(text).filter_map(|found| found.get(1).zip(found.get(2))) {
        patched[words.range()].fill(b' ');
        patched[words.start()..][..keyword.len()].copy_from_slice(keyword.as_str().as_bytes());
    }
}

/// Reduces each list of type parameters to one name, since the grammar lacks their defaults. Types get no mutants.
fn hide_type_parameters(text: &str, patched: &mut [u8]) {
    for start in TYPE_PARAMETERS.find_iter(text).map(|found| found.end()) {
        let mut depth = 1;
        let closes = |byte: u8| {
            depth += i32::from(byte == b'[') - i32::from(byte == b']');
            depth == 0
        };
        if let Some(length) = text[start..].bytes().position(closes).filter(|&length| length > 0) {
            patched[start..start + length].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            if let Some(first) = patched[start..start + length].iter_mut().find(|byte| **byte == b' ') {
                *first = b'T';
            }
        }
    }
}

fn opens_comprehension(tree: &Tree, bracket: usize) -> bool {
    let node = tree.root_node().named_descendant_for_byte_range(bracket, bracket + 1);
    node.is_some_and(|node| node.start_byte() == bracket && COMPREHENSIONS.contains(&node.kind()))
}

fn binds_too_tightly(tree: &Tree, star: usize) -> bool {
    let splat = tree.root_node().named_descendant_for_byte_range(star, star + 1);
    let outer = splat.filter(|splat| splat.kind() == "list_splat").and_then(|splat| splat.parent());
    outer.is_some_and(|outer| outer.start_byte() == star && OPERATIONS.contains(&outer.kind()))
}
