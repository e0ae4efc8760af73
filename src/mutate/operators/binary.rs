//! The `boundary`, `comparison`, `logical`, `arithmetic` and `bitwise` operators: each replaces a binary operator.

use tree_sitter::Node;

use crate::model::Operator::{self, Arithmetic, Bitwise, Boundary, Comparison, Logical};
use crate::model::{self, Shape};
use crate::mutate::node_kinds::FieldNames;
use crate::mutate::site::{Edit, Site};
use crate::mutate::tree::span_of;

#[rustfmt::skip]
const SWAPS: &[(&str, &str, Operator)] = &[
    ("<", "<=", Boundary), ("<=", "<", Boundary), (">", ">=", Boundary), (">=", ">", Boundary),
    ("<", ">=", Comparison), ("<=", ">", Comparison), (">", "<=", Comparison), (">=", "<", Comparison),
    ("==", "!=", Comparison), ("!=", "==", Comparison), ("===", "!==", Comparison), ("!==", "===", Comparison),
    ("is", "is not", Comparison), ("is not", "is", Comparison), ("in", "not in", Comparison), ("not in", "in", Comparison),
    ("&&", "||", Logical), ("||", "&&", Logical), ("and", "or", Logical), ("or", "and", Logical), ("??", "&&", Logical),
    ("+", "-", Arithmetic), ("-", "+", Arithmetic), ("*", "/", Arithmetic), ("/", "*", Arithmetic),
    ("%", "*", Arithmetic), ("//", "*", Arithmetic), ("**", "*", Arithmetic),
    ("&", "|", Bitwise), ("|", "&", Bitwise), ("^", "&", Bitwise),
    ("<<", ">>", Bitwise), (">>", "<<", Bitwise), (">>>", "<<", Bitwise),
];

/// Operators on neighbouring levels of precedence. A swap within a family would regroup its other members.
const FAMILIES: &[&[&str]] = &[&["&&", "||", "??", "and", "or"], &["&", "|", "^"]];

pub(super) fn swap(site: &Site, fields: &FieldNames) -> Vec<Edit> {
    let (Some(left), Some(op), Some(right)) = (site.part("left"), site.part("op"), site.part("right")) else {
        return Vec::new();
    };
    let old = site.text_of(op);
    let swaps = SWAPS.iter().filter(|(from, ..)| from.split(' ').eq(old.split_whitespace()));
    let edit = |&(_, new, operator): &(&str, &str, Operator)| Edit {
        comparison: matches!(operator, Boundary | Comparison).then(|| model::Comparison {
            left: span_of(left),
            operator: span_of(op),
            right: span_of(right),
        }),
        ..site.edit(operator, Shape::Expression, with_operator(site, fields, [left, op, right], new))
    };
    swaps.map(edit).collect()
}

/// Returns the expression with another operator, and with the parentheses that keep its operands grouped as they were.
fn with_operator(site: &Site, fields: &FieldNames, [left, op, right]: [Node; 3], new: &str) -> String {
    let old = site.text_of(op);
    let family = FAMILIES.iter().find(|family| family.contains(&old));
    let operator_of = |node: Node| node.child_by_field_name(fields.operator).map(|op| site.text_of(op));
    let is_in_family =
        |node: Node| family.is_some_and(|family| operator_of(node).is_some_and(|op| family.contains(&op)));
    let operand = |node: Node| {
        if is_in_family(node) { format!("({})", site.text_of(node)) } else { site.text_of(node).to_owned() }
    };
    let between = |from: usize, to: usize| &site.source.text[from..to];

    let swapped = [
        between(site.node.start_byte(), left.start_byte()),
        &operand(left),
        between(left.end_byte(), op.start_byte()),
        new,
        between(op.end_byte(), right.start_byte()),
        &operand(right),
        between(right.end_byte(), site.node.end_byte()),
    ]
    .concat();
    let regroups = (family.is_some() || old == "**")
        && site
            .node
            .parent()
            .is_some_and(|parent| is_in_family(parent) || old == "**" && operator_of(parent).is_some());
    if regroups { format!("({swapped})") } else { swapped }
}

/// Removes optional chaining: `a?.b` becomes `a.b`, and `a?.[0]` becomes `a[0]`.
pub(super) fn remove_optional_chaining(site: &Site) -> Option<Edit> {
    let op = site.part("op")?;
    let opens = site.source.text[op.end_byte()..].trim_start().starts_with(['[', '(', '<']);
    Some(site.edit(Logical, Shape::Expression, site.with_part(op, if opens { "" } else { "." })))
}
