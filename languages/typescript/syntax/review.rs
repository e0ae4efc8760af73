//! Reviews each edit that an operator proposes: drops the useless ones, and keeps the others valid in their context.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::macros;
use super::tree::{self, is_field};
use crate::model::{Operator, Shape, pattern};
use crate::mutate::{Edit, Site, SiteKind, child_nodes};

/// Returns the edit adjusted to its context, or `None` if it should not become a mutant.
pub(super) fn review(site: &Site, mut edit: Edit) -> Option<Edit> {
    if !is_wanted(site, &edit) || macros::is_declaration(site) {
        return None;
    }
    match edit.shape {
        Shape::Statement | Shape::Arm => edit.span = tree::statement_span(site.node, site.source),
        Shape::Body => {}
        _ => {
            if site.kind == SiteKind::Binary {
                disambiguate_binary(site, &mut edit)?;
            }
            protect_statement_start(site, &mut edit)?;
        }
    }
    exclude_trailing_comment(site, &mut edit);
    Some(edit)
}

/// Leaves out of the edit a trailing comment that the tree counts as part of the node.
fn exclude_trailing_comment(site: &Site, edit: &mut Edit) {
    let end = tree::code_span(site.node).end;
    if edit.span.end == site.node.end_byte() && end < edit.span.end {
        let comment = &site.source.text[end..edit.span.end];
        edit.replacement = edit.replacement.replace(comment, "");
        edit.span.end = end;
    }
}

fn is_wanted(site: &Site, edit: &Edit) -> bool {
    let node = site.node;
    let parent_is = |kind: &str| node.parent().is_some_and(|parent| parent.kind() == kind);
    match site.kind {
        _ if node.is_extra() => false,
        SiteKind::LoopCondition => node.kind() != "empty_statement",
        SiteKind::String | SiteKind::Number => is_value(node),
        SiteKind::Statement => node.kind() == "throw_statement" || has_effect(site),
        SiteKind::Arm => is_removable_case(site),
        SiteKind::Binary => !is_concatenation(node),
        // The expression's value is discarded.
        SiteKind::Unary => !parent_is("expression_statement"),
        SiteKind::Call => {
            let receiver = site.part_text("receiver").unwrap_or_default();
            let is_dropped = edit.replacement == receiver;
            let belongs_to_math = matches!(site.part_text("name"), Some("min" | "max" | "floor" | "ceil"));
            let is_pointless =
                is_dropped && (matches!(receiver, "super" | "this") || parent_is("expression_statement"));
            !is_pointless && !parent_is("decorator") && (receiver == "Math" || !belongs_to_math)
        }
        _ => true,
    }
}

/// Returns whether a literal is a value. Keys, directives, JSX attributes and tagged templates are syntax.
fn is_value(literal: Node) -> bool {
    let Some(parent) = literal.parent() else { return false };
    let is_name = ["key", "name", "property", "arguments"].iter().any(|field| is_field(parent, field, literal));
    !is_name && !matches!(parent.kind(), "expression_statement" | "jsx_attribute" | "enum_body")
}

/// Returns whether an expression statement has a side effect, and declares nothing that other code needs.
fn has_effect(statement: &Site) -> bool {
    static DECLARES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^((await\s+)?using\s+[\w$]|(module\.)?exports(\.[\w$]+)?\s*=)"));
    let Some(expression) = child_nodes(statement.node).next().map(tree::without_wrappers) else { return false };
    let is_action = match expression.kind() {
        "call_expression" | "new_expression" | "await_expression" | "yield_expression" => true,
        "assignment_expression" | "augmented_assignment_expression" | "update_expression" => true,
        "unary_expression" => ["void", "delete"].iter().any(|word| statement.text().starts_with(word)),
        _ => false,
    };
    is_action && !tree::calls_super(statement.node) && !DECLARES.is_match(statement.text())
}

/// Returns whether a `case` can be removed. It must stay if code outside it may use what it declares.
/// So must a `default` that is not the last case, since instrumented code cannot simulate its absence.
fn is_removable_case(arm: &Site) -> bool {
    let Some(body) = arm.node.parent() else { return false };
    if arm.node.kind() == "switch_default" && child_nodes(body).last() != Some(arm.node) {
        return false;
    }
    let names = |node: Node| -> Vec<&str> {
        let identifiers = tree::descendants(node).filter(|part| part.kind().contains("identifier"));
        identifiers.map(|name| tree::text(name, arm.source)).collect()
    };
    let declarations = child_nodes(arm.node).filter(|statement| statement.kind().ends_with("_declaration"));
    let declared: Vec<&str> = declarations
        .flat_map(|declaration| std::iter::once(declaration).chain(child_nodes(declaration)))
        .filter_map(|declarator| declarator.child_by_field_name("name"))
        .flat_map(names)
        .collect();
    let is_shared =
        || child_nodes(body).filter(|other| *other != arm.node).flat_map(names).any(|name| declared.contains(&name));
    (declared.is_empty() || !is_shared())
        && !tree::descendants(arm.node).any(|node| node.kind() == "variable_declaration")
}

/// Returns whether a `+` concatenates strings. Subtracting them gives `NaN`, which any test notices.
fn is_concatenation(node: Node) -> bool {
    let is_sum = node.child_by_field_name("operator").is_some_and(|operator| operator.kind() == "+");
    let is_text = |operand: Node| matches!(operand.kind(), "string" | "template_string") || is_concatenation(operand);
    node.kind() == "binary_expression" && is_sum && child_nodes(node).any(is_text)
}

/// Adds the parentheses and spaces that a new binary operator needs to be parsed as intended.
fn disambiguate_binary(site: &Site, edit: &mut Edit) -> Option<()> {
    static CLOSES_TYPE_ARGUMENTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[^=]>[ \t]*[(`\r\n]"));
    let (left, op, right) = (site.part("left")?, site.part("op")?, site.part("right")?);
    let text = &site.source.text;
    let old = site.text_of(op);
    if old == "in" {
        *edit = site.edit(Operator::Comparison, Shape::Expression, format!("!({})", site.text()));
        return Some(());
    }
    // In `a as T < b` and `a as T & b` the new operator would be parsed as part of the type.
    let before = &text[site.node.start_byte()..op.start_byte()];
    let ends_in_type = !text[left.end_byte()..op.start_byte()].trim().is_empty() || ends_in_cast(left);
    if ends_in_type
        && matches!(old, "<=" | ">=" | ">>" | ">>>" | "^" | "&" | "|")
        && edit.replacement.starts_with(before)
    {
        edit.replacement.replace_range(..before.len(), &format!("({}) ", before.trim_end_matches(' ')));
    }
    // `a+-b` must not become `a--b`.
    let operand = site.text_of(right);
    let is_tight = op.end_byte() == right.start_byte() && operand.starts_with(['+', '-', '/']);
    if is_tight && edit.replacement.ends_with(operand) {
        edit.replacement.insert(edit.replacement.len() - operand.len(), ' ');
    }
    // In `f(a < b, c > (d))` TypeScript sees a call of `a<b, c>`.
    let list = site.node.parent().filter(|list| matches!(list.kind(), "arguments" | "array" | "sequence_expression"));
    if matches!(old, "<=" | ">=")
        && list.is_some_and(|list| CLOSES_TYPE_ARGUMENTS.is_match(&text[right.end_byte()..list.end_byte()]))
    {
        edit.replacement = format!("({})", edit.replacement);
    }
    Some(())
}

fn ends_in_cast(node: Node) -> bool {
    std::iter::successors(Some(node), |node| node.child_by_field_name("right"))
        .any(|last| matches!(last.kind(), "as_expression" | "satisfies_expression"))
}

/// Checks an edit that changes a statement's first token. It gets a semicolon if it would continue the line above.
/// Returns `None` if the statement would turn into a block or a declaration.
fn protect_statement_start(site: &Site, edit: &mut Edit) -> Option<()> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\{|(async\s+)?function\b|class\b)"));
    let joins = edit.replacement.starts_with(['(', '[', '`', '+', '-', '/', '<']);
    let declares = DECLARATION.is_match(&edit.replacement);
    if !(joins || declares) || edit.replacement.as_bytes().first() == site.text().as_bytes().first() {
        return Some(());
    }
    let Some(statement) = tree::statement_starting_with(site.node) else { return Some(()) };
    let is_in_list = statement
        .parent()
        .is_some_and(|list| matches!(list.kind(), "program" | "statement_block" | "switch_case" | "switch_default"));
    let above =
        std::iter::successors(statement.prev_named_sibling(), Node::prev_named_sibling).find(|node| !node.is_extra());
    if is_in_list && above.is_some_and(|above| !site.text_of(above).ends_with(';')) {
        edit.replacement.insert(0, ';');
    }
    (!declares).then_some(())
}
