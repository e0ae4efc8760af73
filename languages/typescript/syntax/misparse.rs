//! Mends what tree-sitter reads wrongly, by parsing a copy in which the type syntax to blame is blank.
//!
//! The grammar lets a postfix `!`, type arguments and `as` bind more loosely than TypeScript does, so that
//! `a + b!.c` becomes `(a + b)!.c`. None of them does anything at run time, and the copy has the same length.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;
use tree_sitter::{Node, Parser, Tree};

use super::tree::descendants;
use crate::model::byte_pattern;
use crate::mutate::parts;

/// Each round can uncover one more link of `a + b!.c!.d`. After these, all type syntax goes at once.
const GENTLE_ROUNDS: usize = 4;

/// Valid code that the grammars refuse. Each pattern's group can go without changing what runs.
static REFUSED: LazyLock<Regex> = LazyLock::new(|| {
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

struct Mend {
    range: Range<usize>,
    filler: u8,
}

pub(super) fn parse(parser: &mut Parser, text: &str, is_typed: bool) -> Tree {
    let mut parse = |text: &[u8]| parser.parse(text, None).expect("the parser has a language and no time limit");
    let mut copy = text.as_bytes().to_vec();
    let mut tree = parse(&copy);
    if tree.root_node().has_error() && apply(&refusals(tree.root_node(), text), &mut copy) {
        tree = parse(&copy);
    }
    for round in (0..).take_while(|_| is_typed) {
        let mends: Vec<Mend> =
            descendants(tree.root_node()).filter_map(|node| misreading(node, &copy, round >= GENTLE_ROUNDS)).collect();
        if !apply(&mends, &mut copy) {
            break;
        }
        tree = parse(&copy);
    }
    tree
}

/// Whether anything changed.
fn apply(mends: &[Mend], copy: &mut [u8]) -> bool {
    let mut has_changed = false;
    for Mend { range, filler } in mends {
        has_changed |= copy[range.clone()].iter().any(|byte| byte != filler);
        copy[range.clone()].fill(*filler);
    }
    has_changed
}

fn refusals(root: Node, text: &str) -> Vec<Mend> {
    let is_code = |range: &Range<usize>| {
        let token = root.descendant_for_byte_range(range.start, range.start + 1);
        token.is_some_and(|token| !matches!(token.kind(), "string_fragment" | "jsx_text" | "regex_pattern" | "comment"))
    };
    let groups = REFUSED.captures_iter(text.as_bytes()).filter_map(|found| found.iter().skip(1).flatten().next());
    let mend =
        |range: Range<usize>| Mend { filler: if text[range.clone()].starts_with('(') { b'_' } else { b' ' }, range };
    groups.map(|group| group.range()).filter(is_code).map(mend).chain(unparted_signatures(text)).collect()
}

/// With no semicolon before it, a generic call signature is read as the type arguments of the member above.
fn unparted_signatures(text: &str) -> impl Iterator<Item = Mend> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r"[\w>)\]}]\s*\n\s*([ \t])<\s*\w[^(]*>\("));
    let indents = OPENING.captures_iter(text.as_bytes()).filter_map(|found| Some(found.get(1)?.range()));
    indents.map(|range| Mend { range, filler: b';' })
}

fn misreading(node: Node, text: &[u8], is_thorough: bool) -> Option<Mend> {
    let blank = |range| Some(Mend { range, filler: b' ' });
    let tail_after = |operand: Node| blank(operand.end_byte()..node.end_byte());
    match node.kind() {
        "non_null_expression" => tail_after(parts(node).next().filter(|operand| is_thorough || is_loose(*operand))?),
        "as_expression" | "satisfies_expression" => {
            tail_after(parts(node).next().filter(|operand| is_thorough || is_looser_than_as(*operand))?)
        }
        "call_expression" | "new_expression" | "instantiation_expression" => {
            let arguments = node.child_by_field_name("type_arguments")?;
            if holds_logical_operator(arguments, text) {
                // They are two comparisons. `>` has the rank of `<`, and opens nothing.
                return Some(Mend { range: arguments.start_byte()..arguments.start_byte() + 1, filler: b'>' });
            }
            parts(node).next().filter(|callee| is_thorough || is_loose(*callee)).and(blank(arguments.byte_range()))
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

/// Whether a postfix operator could not take it as its operand.
fn is_loose(node: Node) -> bool {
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
