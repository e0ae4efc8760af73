//! Switches the mutants that change when one of Svelte's `$:` statements runs.
//!
//! Such a statement runs again whenever a variable that it names has changed. A switch inside it would keep the names
//! that its mutant removes, so that mutant gets a statement of its own, and the original is turned off.

use std::collections::HashSet;

use tree_sitter::Node;

use crate::model::{Mutant, Source, Span};
use crate::mutate::{child_nodes, self_and_ancestors, span_of};
use crate::typescript::syntax::{macros, tree};

/// Returns the `$:` statement from which a mutant removes a name, if there is one.
pub(super) fn statement_changed_by<'a>(program: Node<'a>, mutant: &Mutant) -> Option<Node<'a>> {
    let source = &mutant.source;
    let statement = program.first_child_for_byte(mutant.span.start)?;
    macros::is_reactive_statement(statement, source).then_some(())?;
    let kept = Vec::from_iter(mutant.replacement.split(|it: char| !it.is_alphanumeric() && !matches!(it, '_' | '$')));
    let mut edited = names_in(statement).filter(|name| mutant.span.contains(span_of(*name)));
    edited.any(|name| !kept.contains(&tree::text(name, source))).then_some(statement)
}

/// Returns the spans of a `$:` statement and of its body, each with the text that goes before and after it.
pub(super) fn wraps(
    statement: Node,
    source: &Source,
    mutants: &[(usize, &Mutant)],
) -> [(Span, String, &'static str); 2] {
    let body = tree::statement_span(statement.child_by_field_name("body").unwrap_or(statement), source);
    let copy = |(id, mutant): &(usize, &Mutant)| {
        let (before, after) = (&source.text[body.start..mutant.span.start], &source.text[mutant.span.end..body.end]);
        format!("$:if(__pm.withoutProbe({id})){{{before}{}{after}}}", mutant.replacement)
    };
    // Inside an `if`, an assignment no longer declares its variable.
    let declarations = undeclared_targets(statement, source).into_iter().map(|name| format!("var {name};"));
    let switches = Vec::from_iter(mutants.iter().map(|(id, _)| format!("__pm({id})"))).join("||");
    [
        (tree::statement_span(statement, source), declarations.chain(mutants.iter().map(copy)).collect(), ""),
        (body, format!("if(!({switches})){{"), "}"),
    ]
}

/// Returns the variables that only this statement's assignment declares. A name such as `$cart` is a store's value.
fn undeclared_targets<'a>(statement: Node, source: &'a Source) -> Vec<&'a str> {
    let Some((program, target)) = statement.parent().zip(macros::reactive_target(statement, source)) else {
        return Vec::new();
    };
    let declarations = child_nodes(program).map(|outer| outer.child_by_field_name("declaration").unwrap_or(outer));
    let declarators = declarations.flat_map(child_nodes).filter(|part| part.kind() == "variable_declarator");
    let variables = declarators.filter_map(|variable| variable.child_by_field_name("name"));
    let declared: HashSet<&str> = variables.flat_map(names_in).map(|name| tree::text(name, source)).collect();
    let is_default = |name: &Node| {
        let mut inside = self_and_ancestors(*name).take_while(|node| *node != target);
        inside.any(|node| node.parent().is_some_and(|parent| tree::is_field(parent, "right", node)))
    };
    let assigned = names_in(target).filter(|name| !is_default(name)).map(|name| tree::text(name, source));
    assigned.filter(|name| !name.starts_with('$') && !declared.contains(name)).collect()
}

fn names_in(node: Node) -> impl Iterator<Item = Node> {
    tree::descendants(node).filter(|part| part.kind() == "identifier" || part.kind().starts_with("shorthand_property"))
}
