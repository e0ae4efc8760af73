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
use crate::mutate::{child_nodes, self_and_ancestors};

/// The number of rounds that blank only what was misparsed. Each can uncover one more `!` in `a + b!.c!.d`.
/// Later rounds blank all such type syntax at once.
const SELECTIVE_ROUNDS: usize = 4;

/// Valid code that the grammars reject, with what replaces the pattern's group. The rest of the group is blanked.
/// No replacement changes where expressions and statements begin and end.
const REJECTED_SYNTAX: &[(&str, &str)] = &[
    (r"\bexport\s+(type)\s*\*", ""),
    (r"[<,]\s*(in\s+out|in|out)\s+[A-Z]\w*\s*(?:[,>=]|extends\b)", ""),
    (r"\bimport\s+(defer)\s*\*", ""),
    (r"\bimport\s+(source)\s+[\w$]+\s+from\b", ""),
    (r"\bimport(\.(?:defer|source))\s*\(", ""),
    (r#"\b(?:from|import)\s*['"][^'"\n]*['"][ \t]*((?:with|assert)\s*\{[^}]*\})"#, ""),
    (r#"\btypeof\s+(import\(['"][^'"\n]*['"]\))"#, "_"),
    (r#"\b(import\(['"][^'"\n]*['"](?:,\s*\{[^()]*\})?\))(?:\.[\w$]+)*\.[A-Z][\w$]*\s*(?:<|\[\])"#, "_"),
    (r"\b(accessor)[ \t]+#?[\w$]+[ \t]*[?!]?[ \t]*(?:[:;}\r\n]|=[^=])", ""),
    (r"\b((?:await[ \t]+)?using)[ \t]+[\w$]+(?:\s*[:=]|\s+of\s+[^\s)])", "const"),
    // The type argument of a tagged template, as styled-components has it.
    (r"[\w)](<[\w\s&|]*\{(?:[^`{}]|\{[^`{}]*\})*\}[\w\s&|]*>)`", ""),
    // After a line with no semicolon, the start of such a name is taken for the operator.
    (r"(?m)^[ \t]*(i)n(?:stanceof)?[_$0-9]", "_"),
    // These words are also plain names.
    (r"(?:^|[^\w$.])(using|abstract)(?:\.[\w$]|\s*[-+*/,;)\]=?&|<>]|\s+of\s+[\w$.]+\s*\))", "________"),
];

/// A range of the text to overwrite with `start`, and then with spaces.
struct ParsePatch {
    range: Range<usize>,
    start: &'static str,
}

/// Returns the patched copy of a file, and its tree, whose offsets are valid in the original text too.
/// `is_typed` is false for JavaScript.
pub(super) fn patch_and_parse(parser: &mut Parser, text: &str, is_typed: bool) -> (Vec<u8>, Tree) {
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
    (copy, tree)
}

/// Applies the patches, and returns whether that changed the text.
fn apply(patches: &[ParsePatch], copy: &mut [u8]) -> bool {
    let mut has_changed = false;
    for ParsePatch { range, start } in patches {
        for (byte, new) in copy[range.clone()].iter_mut().zip(start.bytes().chain(std::iter::repeat(b' '))) {
            has_changed |= std::mem::replace(byte, new) != new;
        }
    }
    has_changed
}

/// Returns the patches for valid code that the grammars reject.
fn rejected_syntax_patches(root: Node, text: &str) -> Vec<ParsePatch> {
    static FORMS: LazyLock<Vec<(Regex, &str)>> =
        LazyLock::new(|| REJECTED_SYNTAX.iter().map(|(form, start)| (byte_pattern(form), *start)).collect());
    let is_code = |range: &Range<usize>| {
        let token = root.descendant_for_byte_range(range.start, range.start + 1);
        token.is_some_and(|token| !matches!(token.kind(), "string_fragment" | "jsx_text" | "regex_pattern" | "comment"))
    };
    let mut patches = Vec::new();
    for (form, start) in FORMS.iter() {
        let groups = form.captures_iter(text.as_bytes()).filter_map(|found| Some(found.get(1)?.range()));
        patches.extend(groups.filter(is_code).map(|range| ParsePatch { range, start }));
    }
    patches.extend(call_signature_patches(text).chain(jsx_ampersand_patches(root, text)).chain(jsx_name_patches(text)));
    patches
}

/// Returns patches for the JSX attributes that are named by a reserved word. In a string or in text they do no harm.
fn jsx_name_patches(text: &str) -> impl Iterator<Item = ParsePatch> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r#"\s(class|default|for|in)(?:=[{"']|\s*/>)"#));
    let names = NAME.captures_iter(text.as_bytes()).filter_map(|found| Some(found.get(1)?.range()));
    names.map(|range| ParsePatch { range, start: "_" })
}

/// Returns patches for each `&` that starts no entity in the text or an attribute of a JSX element.
fn jsx_ampersand_patches(root: Node, text: &str) -> impl Iterator<Item = ParsePatch> {
    let is_rejected = move |&at: &usize| {
        let around = root.descendant_for_byte_range(at, at + 1).into_iter().flat_map(self_and_ancestors);
        let outer = around.skip_while(|node| !node.is_error()).find(|node| !node.is_error() && node.kind() != "string");
        outer.is_some_and(|outer| matches!(outer.kind(), "jsx_element" | "jsx_attribute"))
    };
    // Several in one URL can hide the attribute from the parser's recovery.
    static QUERY: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r#"\w="[^"\s?]*\?([\w%.+-]+=[^"\s&]*&)+"#));
    let queries = Vec::from_iter(QUERY.find_iter(text.as_bytes()).map(|found| found.range()));
    let ampersands = text.match_indices('&').map(|(at, _)| at);
    ampersands
        .filter(move |at| queries.iter().any(|query| query.contains(at)) || is_rejected(at))
        .map(|at| ParsePatch { range: at..at + 1, start: "_" })
}

/// Returns patches that put a semicolon before generic call signatures.
/// Without one, a signature is parsed as the type arguments of the member above it.
fn call_signature_patches(text: &str) -> impl Iterator<Item = ParsePatch> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r"[\w>)\]}]\s*\n\s*([ \t])<\s*\w[^(]*>\("));
    let indents = OPENING.captures_iter(text.as_bytes()).filter_map(|found| Some(found.get(1)?.range()));
    indents.map(|range| ParsePatch { range, start: ";" })
}

/// Returns the patch for a node that was parsed with the wrong grouping, or with `blanks_all` for any that could be.
fn grouping_patch(node: Node, text: &[u8], blanks_all: bool) -> Option<ParsePatch> {
    let blank = |range| Some(ParsePatch { range, start: "" });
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
                return Some(ParsePatch { range: arguments.start_byte()..arguments.start_byte() + 1, start: ">" });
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
