//! Parses valid Rust that the grammar does not know, by hiding a few characters of it from the parser.

use std::sync::LazyLock;

use regex::bytes::Regex;
use tree_sitter::{Node, Parser, Tree};

use crate::model::{Span, byte_pattern};
use crate::mutate::span_of;

/// The syntax that the grammar rejects. The first group of each pattern is overwritten with the byte beside it.
static GAPS: LazyLock<Vec<(Regex, u8)>> = LazyLock::new(|| {
    let gaps = [
        // The items of an `unsafe extern` block.
        (r"\b(safe)\s+(?:fn|static)\b", b' '),
        (r"\b(unsafe)\s+static\b", b' '),
        (r"\b(\w+\s*:)\s*\.\.\.\s*[,)]", b' '),
        // An inferred length.
        (r";\s*(_)\s*\]", b'N'),
        // A closure with a binder, and a raw lifetime.
        (r"\b(for\s*<[\w\s',]*>)\s*(?:move\b|async\b|\|)", b' '),
        (r"'r(#)\w", b'_'),
        // Macros that are named like a keyword or a primitive type, and a token that only macros take.
        (r"\b(try|str|bool|char|[uif](?:8|16|32|64|128|size))!\s*[(\[{]", b'm'),
        (r"(~)", b'?'),
        // Bounds on a unit struct or on `()`, and a trait object that starts with its lifetime.
        (r"\bstruct\s+\w+\s*(?:<[^;{(]*>)?\s*(where\b[^;{]*);", b' '),
        (r"(?:\bwhere|,)\s*(\(\))\s*:[^:]", b'T'),
        (r"\bdyn\s+('\w+\s*\+)", b' '),
        // Type arguments in a pattern.
        (r"\w(::<[\w\s',:]*>)\s*\{", b' '),
        (r"(<\w+\s+as\s+[\w:]+>)::\w+\s*(?:=>|\|)", b'T'),
    ];
    gaps.map(|(gap, byte)| (byte_pattern(&format!("(?-u){gap}")), byte)).into()
});
/// Matches an attribute. The grammar allows none in patterns, in tuples or on closures.
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r"(?-u)#\[[^\]]*\]"));

/// Parses a text into a tree whose spans fit it.
pub fn parse(parser: &mut Parser, text: &[u8]) -> Tree {
    let mut parse = |text: &[u8]| parser.parse(text, None).expect("the parser has a language and no time limit");
    let mut tree = parse(text);
    if !tree.root_node().has_error() {
        return tree;
    }
    let mut masked = text.to_vec();
    for (gap, byte) in GAPS.iter() {
        let parts = gap.captures_iter(text).filter_map(|found| found.get(1));
        parts.for_each(|part| overwrite(&mut masked, part.range().into(), *byte));
    }
    if masked != text {
        tree = with_fewer_errors(tree, parse(&masked));
    }
    // A file for `include!` may be one expression, which the grammar takes only as a statement.
    if tree.root_node().has_error()
        && let [code @ .., b'\n'] = &masked[..]
    {
        tree = with_fewer_errors(tree, parse(&[code, b";"].concat()));
    }
    // A `cfg` decides what is compiled, so only the attributes beside an error are hidden.
    let (errors, length) = (errors(&tree), masked.len());
    let is_beside_an_error = |attribute: &Span| {
        let is_space = |between: &[u8]| between.iter().all(u8::is_ascii_whitespace);
        errors.iter().any(|error| {
            let between = attribute.end.min(error.end)..attribute.start.max(error.start).min(length);
            text.get(between).is_none_or(is_space)
        })
    };
    let attributes: Vec<Span> =
        ATTRIBUTE.find_iter(text).map(|it| it.range().into()).filter(is_beside_an_error).collect();
    attributes.iter().for_each(|attribute| overwrite(&mut masked, *attribute, b' '));
    if attributes.is_empty() { tree } else { with_fewer_errors(tree, parse(&masked)) }
}

/// Fills a span with one byte, and keeps its line breaks.
pub fn overwrite(text: &mut [u8], span: Span, byte: u8) {
    text[span.range()].iter_mut().filter(|old| **old != b'\n').for_each(|old| *old = byte);
}

/// Returns the spans of a tree's outermost syntax errors.
pub fn errors(tree: &Tree) -> Vec<Span> {
    let (mut errors, mut unvisited) = (Vec::new(), vec![tree.root_node()]);
    while let Some(node) = unvisited.pop() {
        let inner = Vec::from_iter(node.children(&mut node.walk()).filter(Node::has_error));
        if node.is_error() || node.has_error() && inner.is_empty() {
            errors.push(span_of(node));
        } else {
            unvisited.extend(inner);
        }
    }
    errors
}

fn with_fewer_errors(tree: Tree, other: Tree) -> Tree {
    let unparsed_bytes = |tree: &Tree| errors(tree).iter().map(|error| 1 + error.end - error.start).sum::<usize>();
    if unparsed_bytes(&other) < unparsed_bytes(&tree) { other } else { tree }
}
