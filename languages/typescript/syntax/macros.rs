//! Recognises the code that the compilers of Vue and Svelte read as syntax: macros, runes and `$:` statements.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::angular;
use super::imports::top_level_variables;
use super::tree::{self, callee_of, text};
use crate::model::{Source, pattern};
use crate::mutate::{Site, SiteKind, child_nodes, self_and_ancestors};

/// Vue's macros whose arguments name a component's props and events. Their defaults and validators are code.
const DECLARING_MACROS: &[&str] = &["defineEmits", "defineModel", "defineProps", "withDefaults"];
/// The macros of Vue, its router and Nuxt whose arguments are settings for the compiler.
const SETTING_MACROS: &[&str] = &["defineOptions", "definePage", "definePageMeta", "defineRouteRules", "defineSlots"];

/// Returns whether a site declares something to a component's compiler, and so is no more mutated than a type is.
pub(super) fn is_declaration(site: &Site) -> bool {
    let (node, source) = (site.node, site.source);
    let statement = child_nodes(node).next().filter(|_| site.kind == SiteKind::Statement);
    if source.path.ends_with(".vue") {
        let list = node.parent().filter(|list| site.kind == SiteKind::String && list.kind() == "array");
        let user = tree::ancestors(list.unwrap_or(node)).find(|outer| !tree::is_wrapper(*outer));
        let call = user.filter(|user| user.kind() == "arguments").and_then(|arguments| arguments.parent());
        let is_literal = matches!(site.kind, SiteKind::String | SiteKind::Collection);
        let names = [DECLARING_MACROS, SETTING_MACROS, &["defineExpose"]].concat();
        // Vue's compiler cuts the exported value out of its statement, and would leave half of a switch behind.
        let is_component = site.kind != SiteKind::Function && user.is_some_and(|it| it.kind() == "export_statement");
        return is_component && list.is_none()
            || statement.is_some_and(|expression| calls_any(expression, &names, source))
            || is_literal && call.is_some_and(|call| calls_any(call, DECLARING_MACROS, source))
            || tree::ancestors(node).any(|outer| calls_any(outer, SETTING_MACROS, source));
    }
    let is_inspection = |outer: Node| callee_of(outer, source).is_some_and(|callee| callee.starts_with("$inspect"));
    has_runes(source)
        && (self_and_ancestors(statement.unwrap_or(node)).any(is_inspection)
            || statement.is_some_and(|expression| declares_field(expression, source))
            || node.parent().is_some_and(|label| reactive_target(label, source).is_some()))
}

/// Returns whether a value is a rune that must stand directly in a declaration, such as `$state(0)`.
pub fn is_declaring_rune(value: Node, source: &Source) -> bool {
    static RUNE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\$(state(\.raw)?|derived(\.by)?)$"));
    has_runes(source) && callee_of(tree::without_wrappers(value), source).is_some_and(|callee| RUNE.is_match(callee))
}

/// Returns why a component's compiler would reject or misread a switch at this node, if it would.
pub fn why_unswitchable(node: Node, source: &Source) -> Option<&'static str> {
    if angular::must_be_literal(node, source) {
        return Some("Angular's compiler needs it to be a literal");
    } else if source.path.ends_with(".vue") {
        return is_in_hoisted_constant(node, source).then_some("Vue's compiler needs its constant to be a literal");
    }
    let mut expressions = child_nodes(node).filter_map(|statement| child_nodes(statement).next());
    let declares = node.kind() == "statement_block" && expressions.any(|it| declares_field(it, source));
    declares.then_some("its constructor declares fields to Svelte's compiler")
}

/// Returns whether a node is one of Svelte's reactive statements, which start with `$:`.
pub fn is_reactive_statement(node: Node, source: &Source) -> bool {
    source.path.ends_with(".svelte")
        && node.kind() == "labeled_statement"
        && node.child_by_field_name("label").is_some_and(|label| text(label, source) == "$")
        && node.parent().is_some_and(|parent| parent.kind() == "program")
}

/// Returns the name or pattern that a reactive statement such as `$: total = a + b` assigns to, and so declares.
pub fn reactive_target<'a>(statement: Node<'a>, source: &Source) -> Option<Node<'a>> {
    let body = statement.child_by_field_name("body").filter(|_| is_reactive_statement(statement, source))?;
    let expression = child_nodes(body).next().filter(|_| body.kind() == "expression_statement")?;
    let assignment = Some(tree::without_wrappers(expression)).filter(|it| it.kind() == "assignment_expression")?;
    assignment
        .child_by_field_name("left")
        .filter(|left| left.kind() == "identifier" || left.kind().ends_with("pattern"))
}

/// Returns whether a file is a Svelte component, or a module such as `cart.svelte.ts`.
fn has_runes(source: &Source) -> bool {
    source.path.ends_with(".svelte") || source.path.contains(".svelte.")
}

/// Returns whether an expression has the form `this.count = $state(0)`.
fn declares_field(expression: Node, source: &Source) -> bool {
    expression.kind() == "assignment_expression"
        && expression.child_by_field_name("right").is_some_and(|value| is_declaring_rune(value, source))
}

/// Returns whether a node is in the value of a constant that a macro uses. Vue moves such a constant out of `setup`,
/// together with the macro's arguments, but only if it is made of literals.
fn is_in_hoisted_constant(node: Node, source: &Source) -> bool {
    let path = Vec::from_iter(self_and_ancestors(node));
    let [.., declaration, program] = path[..] else { return false };
    if declaration.kind() != "lexical_declaration" || path.iter().any(|outer| tree::is_function(*outer)) {
        return false;
    }
    let names = [DECLARING_MACROS, SETTING_MACROS].concat();
    let uses_macro = |statement: &Node| tree::descendants(*statement).any(|part| calls_any(part, &names, source));
    let own = top_level_variables(program).filter(|(name, _)| declaration.byte_range().contains(&name.start_byte()));
    let own = Vec::from_iter(own.filter(|(_, value)| callee_of(*value, source).is_none()));
    let is_own = |part: Node| own.iter().any(|(name, _)| text(*name, source) == text(part, source));
    let mut parts = child_nodes(program).filter(uses_macro).flat_map(tree::descendants);
    parts.any(|part| matches!(part.kind(), "identifier" | "shorthand_property_identifier") && is_own(part))
}

fn calls_any(call: Node, names: &[&str], source: &Source) -> bool {
    callee_of(call, source).is_some_and(|callee| names.contains(&callee))
}
