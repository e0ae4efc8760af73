//! Drops the edits that make no sense in Python, and fixes those that its grammar gets wrong.

use tree_sitter::Node;

use super::empty_values;
use super::tree::scope_of;
use crate::model::{Comparison, Operator, Span};
use crate::mutate::{Edit, Site, SiteKind, child_nodes, span_of};

/// The nodes that bind each identifier directly inside them, or declare it to be bound elsewhere.
const BINDERS: &[&str] = &[
    "parameters",
    "typed_parameter",
    "list_splat_pattern",
    "dictionary_splat_pattern",
    "pattern_list",
    "tuple_pattern",
    "as_pattern_target",
    "global_statement",
    "nonlocal_statement",
];
/// The nodes that bind only their first child.
const LEADING_BINDERS: &[&str] =
    &["assignment", "for_statement", "default_parameter", "typed_default_parameter", "named_expression"];

/// Returns the edit to make at a site, or `None` if there should be no such mutant.
pub fn review(site: &Site, edit: Edit) -> Option<Edit> {
    let parent = || site.node.parent();
    match site.kind {
        SiteKind::Function => Some(Edit { span: empty_values::body_span(site.node)?, ..edit }),
        SiteKind::Statement => site.part("target").is_none_or(|target| is_reassigned(site, target)).then_some(edit),
        SiteKind::Arm => (child_nodes(parent()?).count() > 1).then_some(edit),
        SiteKind::Collection => (!matches!(parent()?.kind(), "delete_statement" | "with_item")).then_some(edit),
        SiteKind::Returned => Some(with_leading_star(site, edit)),
        SiteKind::Call => review_call(site, edit),
        SiteKind::Binary if site.part_text("op")? == "**" => Some(with_await(site, edit)),
        SiteKind::Binary if edit.comparison.is_some() => Some(Edit { comparison: operands(site), ..edit }),
        _ => Some(edit),
    }
}

/// Returns whether an assignment binds no new name. Deleting a name's first assignment would only give a `NameError`.
fn is_reassigned(site: &Site, target: Node) -> bool {
    match target.kind() {
        "attribute" | "subscript" => true,
        "identifier" => is_bound_earlier(site, target),
        _ => child_nodes(target).all(|part| is_reassigned(site, part)),
    }
}

fn is_bound_earlier(site: &Site, name: Node) -> bool {
    let Some(function) = scope_of(name).filter(|scope| scope.kind() == "function_definition") else { return false };
    let (start, length) = (function.start_byte(), name.byte_range().len());
    let mentions = site.source.text[start..site.node.start_byte()].match_indices(site.text_of(name));
    let mut mentions = mentions
        .filter_map(|(at, _)| function.named_descendant_for_byte_range(start + at, start + at + length))
        .filter(|node| node.kind() == "identifier" && node.byte_range().len() == length);
    let binds = |node: Node, outer: Node| {
        BINDERS.contains(&outer.kind())
            || LEADING_BINDERS.contains(&outer.kind()) && child_nodes(outer).next() == Some(node)
    };
    mentions.any(|node| node.parent().is_some_and(|outer| binds(node, outer)) && scope_of(node) == Some(function))
}

/// Extends an edit to the star of `return *a + b, c`, which [`super::misparses`] hides from the parser.
fn with_leading_star(site: &Site, mut edit: Edit) -> Edit {
    if let Some(before) = site.source.text[..edit.span.start].trim_end_matches([' ', '\t']).strip_suffix('*') {
        edit.span.start = before.len();
    }
    edit
}

/// Extends an edit to a leading `await`, since the grammar reads `await a ** b` as `await (a ** b)`.
fn with_await(site: &Site, edit: Edit) -> Edit {
    let Some(whole) = site.node.parent().filter(|parent| parent.kind() == "await") else { return edit };
    let swapped = format!("{}{}", &site.source.text[whole.start_byte()..edit.span.start], edit.replacement);
    let is_operand = whole.parent().is_some_and(|outer| matches!(outer.kind(), "binary_operator" | "unary_operator"));
    Edit { span: span_of(whole), replacement: if is_operand { format!("({swapped})") } else { swapped }, ..edit }
}

/// Finds a comparison's operands, since the query would mistake a comment beside the operator for one.
fn operands(site: &Site) -> Option<Comparison> {
    let operator: Span = span_of(site.part("op")?);
    let left = child_nodes(site.node).rfind(|operand| operand.end_byte() <= operator.start)?;
    let right = child_nodes(site.node).find(|operand| operand.start_byte() >= operator.end)?;
    Some(Comparison { left: span_of(left), operator, right: span_of(right) })
}

fn review_call(site: &Site, edit: Edit) -> Option<Edit> {
    let outer = site.node.parent()?.kind();
    let is_dropped = edit.operator == Operator::Method && site.part_text("receiver") == Some(&edit.replacement);
    if !is_dropped {
        return (outer != "decorator").then_some(edit);
    }
    // Dropping a call that is a whole statement is the same as deleting it.
    if matches!(outer, "decorator" | "expression_statement") {
        return None;
    }
    let (name, receiver) = (site.part_text("name")?, site.part("receiver")?);
    if site.node.child_by_field_name("function")?.kind() == "attribute" {
        // In `copy.copy(x)` and `numpy.abs(x)` the receiver is a module.
        let has_arguments = child_nodes(site.node.child_by_field_name("arguments")?).next().is_some();
        return (!has_arguments || !matches!(name, "copy" | "abs" | "sorted" | "reversed")).then_some(edit);
    }
    let is_atom = matches!(receiver.kind(), "identifier" | "attribute" | "call" | "subscript" | "list")
        && !edit.replacement.contains('\n')
        && !edit.replacement.starts_with('{');
    let is_unpacked = site.source.text[..receiver.start_byte()].trim_end().ends_with('*');
    let replacement = match name {
        _ if is_unpacked => return None,
        "sorted" => format!("list({})", edit.replacement),
        _ if is_atom => edit.replacement,
        _ => format!("({})", edit.replacement),
    };
    Some(Edit { replacement, ..edit })
}
