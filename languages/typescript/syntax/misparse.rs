//! Works around tree-sitter's parsing errors, by parsing a copy in which the offending type syntax is blanked out.
//!
//! The grammar lets a postfix `!`, type arguments and `as` bind more loosely than TypeScript does, so that
//! `a + b!.c` becomes `(a + b)!.c`. None of them does anything at run time, and the copy has the same length.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;
use tree_sitter::{Node, Parser, Tree};

use super::tree::descendants;
use crate::model::byte_pattern;
use crate::mutate::child_nodes;

/// The number of rounds that blank only what was misparsed. Each can uncover one more `!` in `a + b!.c!.d`.
/// Later rounds blank all such type syntax at once.
const SELECTIVE_ROUNDS: usize = 4;

/// Valid code that the grammars reject. Each pattern's group can be blanked without changing what runs.
static REJECTED_SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\bexport\s+(type)\s*\*",
        r"[<,]\s*(in\s+out|in|out)\s+[A-Z]\w*\s*(?:[,>=]|extends\b)",
        r"\bimport\s+(defer)\s*\*",
        r"\bstatic\s+(accessor)\s+[\w#]",
        r#"\bfrom\s*['"][^'"\n]*['"][ \t]*(with\s*\{[^}]*\})"#,
        r#"\btypeof\s+import(\(['"][^'"\n]*['"]\))"#,
    ];
    byte_pattern(&forms.join("|"))
});

/// A range of the text to overwrite with one byte.
struct ParsePatch {
    range: Range<usize>,
    filler: u8,
}

/// Parses a file. The tree's offsets are valid in the original text. `is_typed` is false for JavaScript.
pub(super) fn parse(parser: &mut Parser, text: &str, is_typed: bool) -> Tree {
    let mut parse = |text: &[u8]| parser.parse(text, None).expect("the parser has a language and no time limit");
    let mut copy = text.as_bytes().to_vec();
    let mut tree = parse(&copy);
    if tree.root_node().has_error() && apply(&rejected_syntax_patches(tree.root_node(), text), &mut copy) {
        tree = parse(&copy);
    }
    for round in (0..).take_while(|_| is_typed) {
        let patches: Vec<ParsePatch> = descendants(tree.root_node())
            .filter_map(|node| grouping_patch(node, &copy, round >= SELECTIVE_ROUNDS))
            .collect();
        if !apply(&patches, &mut copy) {
            break;
        }
        tree = parse(&copy);
    }
    tree
}

/// Applies the patches, and returns whether that changed the text.
fn apply(patches: &[ParsePatch], copy: &mut [u8]) -> bool {
    let mut has_changed = false;
    for ParsePatch { range, filler } in patches {
        has_changed |= copy[range.clone()].iter().any(|byte| byte != filler);
        copy[range.clone()].fill(*filler);
    }
    has_changed
}

/// Returns the patches for valid code that the grammars reject.
fn rejected_syntax_patches(root: Node, text: &str) -> Vec<ParsePatch> {
    let is_code = |range: &Range<usize>| {
        let token = root.descendant_for_byte_range(range.start, range.start + 1);
        token.is_some_and(|token| !matches!(token.kind(), "string_fragment" | "jsx_text" | "regex_pattern" | "comment"))
    };
    let groups =
        REJECTED_SYNTAX.captures_iter(text.as_bytes()).filter_map(|found| found.iter().skip(1).flatten().next());
    let patch = |range: Range<usize>| ParsePatch {
        filler: if text[range.clone()].starts_with('(') { b'_' } else { b' ' },
        range,
    };
    groups.map(|group| group.range()).filter(is_code).map(patch).chain(call_signature_patches(text)).collect()
}

/// Returns patches that put a semicolon before generic call signatures.
/// Without one, a signature is parsed as the type arguments of the member above it.
fn call_signature_patches(text: &str) -> impl Iterator<Item = ParsePatch> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r"[\w>)\]}]\s*\n\s*([ \t])<\s*\w[^(]*>\("));
    let indents = OPENING.captures_iter(text.as_bytes()).filter_map(|found| Some(found.get(1)?.range()));
    indents.map(|range| ParsePatch { range, filler: b';' })
}

/// Returns the patch for a node that was parsed with the wrong grouping, or with `blanks_all` for any that could be.
fn grouping_patch(node: Node, text: &[u8], blanks_all: bool) -> Option<ParsePatch> {
    let blank = |range| Some(ParsePatch { range, filler: b' ' });
    let tail_after = |operand: Node| blank(operand.end_byte()..node.end_byte());
    match node.kind() {
        "non_null_expression" => {
            tail_after(child_nodes(node).next().filter(|operand| blanks_all || is_looser_than_postfix(*operand))?)
        }
        "as_expression" | "satisfies_expression" => {
            tail_after(child_nodes(node).next().filter(|operand| blanks_all || is_looser_than_as(*operand))?)
        }
        "call_expression" | "new_expression" | "instantiation_expression" => {
            let arguments = node.child_by_field_name("type_arguments")?;
            if holds_logical_operator(arguments, text) {
                // They are two comparisons. `>` has the precedence of `<`, and cannot open type arguments.
                return Some(ParsePatch { range: arguments.start_byte()..arguments.start_byte() + 1, filler: b'>' });
            }
            child_nodes(node)
                .next()
                .filter(|callee| blanks_all || is_looser_than_postfix(*callee))
                .and(blank(arguments.byte_range()))
        }
        // f<T>`a` is read as two comparisons.
        "binary_expression" if operator(node) == Some(">") => {
            let (left, closing) = (node.child_by_field_name("left")?, node.child_by_field_name("operator")?);
            let right = node.child_by_field_name("right")?;
            let opening = left.child_by_field_name("operator").filter(|opening| opening.kind() == "<")?;
            blank(opening.start_byte()..closing.end_byte()).filter(|_| text.get(right.start_byte()) == Some(&b'`'))
        }
        _ => None,
    }
}

fn operator(node: Node<'_>) -> Option<&str> {
    node.child_by_field_name("operator").map(|operator| operator.kind())
}

/// Returns whether an expression binds too loosely to be the operand of a postfix operator.
fn is_looser_than_postfix(node: Node) -> bool {
    let is_operation = matches!(
        node.kind(),
        "binary_expression" | "unary_expression" | "update_expression" | "await_expression" | "type_assertion"
    );
    is_operation || is_looser_than_as(node)
}

fn is_looser_than_as(node: Node) -> bool {
    match node.kind() {
        "binary_expression" => {
            matches!(operator(node), Some("&&" | "||" | "??" | "&" | "|" | "^" | "==" | "!=" | "===" | "!=="))
        }
        "ternary_expression" | "assignment_expression" | "augmented_assignment_expression" => true,
        "arrow_function" | "yield_expression" => true,
        _ => false,
    }
}

fn holds_logical_operator(type_arguments: Node, text: &[u8]) -> bool {
    let is_doubled = |token: Node| text.get(token.end_byte()) == text.get(token.start_byte());
    descendants(type_arguments).any(|token| matches!(token.kind(), "|" | "&") && is_doubled(token))
}
