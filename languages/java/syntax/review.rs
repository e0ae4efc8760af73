//! Rejects the edits that the text alone shows not to compile, and corrects the spelling of others.

use tree_sitter::Node;

use super::tree::{self, joins_strings, parent_is};
use crate::model::{Operator, Shape};
use crate::mutate::{Edit, Site, SiteKind, child_nodes};

/// Returns the edit as Java needs it, or `None` if it cannot compile.
pub fn review(site: &Site, edit: Edit) -> Option<Edit> {
    let node = site.node;
    let may_compile = match site.kind {
        SiteKind::Binary | SiteKind::Assignment if edit.operator != Operator::Comparison => !joins_strings(node),
        SiteKind::Number => has_successor(site.text()),
        SiteKind::Unary => !matches!(edit.replacement.as_str(), "2147483648" | "9223372036854775808L"),
        SiteKind::Statement => !tree::is_value_of_switch(node) && !sets_final_field(site),
        SiteKind::Arm => is_deletable_arm(site),
        SiteKind::Call => !is_statement(node) && site.part_text("receiver") != Some("super"),
        _ => true,
    };
    may_compile.then(|| with_valid_spelling(site, edit))
}

fn with_valid_spelling(site: &Site, mut edit: Edit) -> Edit {
    if edit.shape == Shape::Statement && parent_is(site.node, "switch_rule") {
        edit.replacement = "{}".to_owned();
    }
    // `a+-b` must not become `a--b`.
    if let (Operator::Arithmetic, Some(op), Some(right)) = (edit.operator, site.part("op"), site.part("right")) {
        let at = op.end_byte() - site.node.start_byte();
        if op.end_byte() == right.start_byte() && matches!(edit.replacement.get(at - 1..=at), Some("++" | "--")) {
            edit.replacement.insert(at, ' ');
        }
    }
    edit
}

fn is_statement(expression: Node) -> bool {
    expression
        .parent()
        .is_some_and(|parent| parent.kind() == "expression_statement" && !tree::is_value_of_switch(parent))
}

/// Returns whether the next number fits this literal's type.
fn has_successor(literal: &str) -> bool {
    const GREATEST: &[&str] = &[
        "2147483647",
        "2147483648",
        "0xffffffff",
        "9223372036854775807l",
        "9223372036854775808l",
        "0xffffffffffffffffl",
    ];
    !GREATEST.contains(&literal.to_lowercase().replace('_', "").as_str())
}

/// Returns whether a statement assigns to a final field of its own class, which javac requires to be assigned.
fn sets_final_field(statement: &Site) -> bool {
    let Some(target) = statement.node.named_child(0).and_then(|assignment| assignment.child_by_field_name("left"))
    else {
        return false;
    };
    let name = statement.text_of(target).trim_start_matches("this.");
    let Some(owner) = tree::enclosing(target, &["method_declaration", "constructor_declaration", "static_initializer"])
    else {
        return false;
    };
    let declares = |node: Node| node.child_by_field_name("name").is_some_and(|own| statement.text_of(own) == name);
    let is_local = |node: Node| matches!(node.kind(), "formal_parameter" | "variable_declarator") && declares(node);
    let is_shadowed = target.kind() == "identifier" && tree::descendants(owner).any(is_local);
    let is_final_field = |member: Node| tree::has_modifier(member, "final") && child_nodes(member).any(declares);
    !is_shadowed && owner.parent().is_some_and(|class| child_nodes(class).any(is_final_field))
}

/// Returns whether a `switch` is still exhaustive without this arm.
fn is_deletable_arm(arm: &Site) -> bool {
    let is_default = |arm: Node| {
        child_nodes(arm).any(|part| part.kind() == "switch_label" && tree::contains_kind(part, &["default"]))
    };
    let Some(cases) = arm.node.parent() else { return false };
    let stays_exhaustive = child_nodes(cases).any(is_default) || cases.parent().is_some_and(tree::is_switch_statement);
    stays_exhaustive && !is_default(arm.node)
}
