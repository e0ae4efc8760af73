//! Text in, mutants out. A language's query marks the sites, and the operators make the edits.

mod anatomy;
mod equivalence;
mod identity;
#[cfg(test)]
pub mod laws;
mod loggers;
mod marks;
mod operators;
mod regions;
mod site;
mod syntax;
mod tree;
mod wraps;

use std::collections::HashSet;
use std::sync::Arc;

use tree_sitter::{Node, Tree};

use crate::model::{Function, Mutant, Skip, Source, Span};

pub use regions::{Comment, Effect, Region};
pub use site::{Edit, Site, SiteKind};
pub use syntax::{Grammar, Spelling, Syntax};
pub use tree::{descendants, guard_of_failure, outwards, parse, parts, span_of};
pub use wraps::{Wrapped, Wraps};

/// Deeper trees are refused, so that code which walks them by recursion is safe.
pub const DEEPEST_NESTING: usize = 1000;

#[derive(Debug)]
pub struct Mutation {
    /// In source order; a wider mutant comes before those inside it.
    pub mutants: Vec<Mutant>,
    /// The parts that did not parse, and so have no mutants.
    pub unparsed: Vec<Span>,
    tree: Tree,
    functions: Vec<Arc<Function>>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct TooDeep {
    pub line: usize,
}

pub fn mutate(syntax: &dyn Syntax, source: &Arc<Source>) -> Result<Mutation, TooDeep> {
    let (grammar, tree) = (syntax.grammar(&source.path), parse(syntax, source));
    let unparsed = unparsed_parts(tree.root_node())?;
    let marks = marks::read(grammar, tree.root_node(), source);
    let mut regions = [marks.regions, syntax.regions(&tree, source, &marks.comments)].concat();
    regions.extend(loggers::regions(&marks.sites, &regions));
    let regions = regions::Regions::new(regions, &marks.comments, &unparsed);
    let functions = nest_functions(&marks.sites);

    let mut edits = Vec::new();
    for site in &marks.sites {
        for edit in operators::edits(site, syntax).into_iter().filter_map(|edit| syntax.review(site, edit)) {
            let idleness = equivalence::idleness(site, &edit, syntax.spelling());
            edits.push((edit.kept_apart(source), idleness));
        }
    }
    edits.sort_by_key(|(edit, _)| (edit.span.start, std::cmp::Reverse(edit.span.end), edit.operator));

    let mut seen = HashSet::new();
    let mut mutants = Vec::new();
    for (edit, idleness) in edits {
        let effect = regions.effect_on(&edit, source);
        if effect == Some(&Effect::Exclude) || !edit.essence(source).is_some_and(|essence| seen.insert(essence)) {
            continue;
        }
        mutants.push(Mutant {
            id: String::new(),
            source: source.clone(),
            operator: edit.operator,
            span: edit.span,
            function: function_around(&functions, edit.span),
            replacement: edit.replacement,
            shape: edit.shape,
            comparison: edit.comparison,
            skip: effect.and_then(Effect::skip).or(idleness.map(Skip::Arid)),
        });
    }
    identity::assign(&mut mutants);
    Ok(Mutation { mutants, unparsed, tree, functions })
}

/// Walks without recursion, and only into subtrees that hold an error or could be too deep.
fn unparsed_parts(root: Node) -> Result<Vec<Span>, TooDeep> {
    let mut parts = Vec::new();
    let mut unvisited = vec![(root, 0)];
    while let Some((node, depth)) = unvisited.pop() {
        if depth > DEEPEST_NESTING {
            return Err(TooDeep { line: node.start_position().row + 1 });
        }
        if node.is_error() || node.is_missing() {
            parts.push(span_of(node));
        }
        if node.has_error() || depth + node.descendant_count() > DEEPEST_NESTING {
            unvisited.extend(node.children(&mut node.walk()).map(|child| (child, depth + 1)));
        }
    }
    parts.sort_by_key(|part| (part.start, std::cmp::Reverse(part.end)));
    parts.dedup_by(|inner, outer| outer.contains(*inner));
    Ok(parts)
}

/// In source order, each knowing the one around it.
fn nest_functions(sites: &[Site]) -> Vec<Arc<Function>> {
    let mut sites: Vec<&Site> = sites.iter().filter(|site| site.kind == SiteKind::Function).collect();
    // Where two patterns match one function, the one that found a name wins.
    sites.sort_by_key(|site| {
        (site.node.start_byte(), std::cmp::Reverse(site.node.end_byte()), site.part("name").is_none())
    });
    sites.dedup_by_key(|site| site.node.id());
    let mut functions = Vec::new();
    for site in sites {
        let Some(body) = site.part("body") else { continue };
        functions.push(Arc::new(Function {
            name: site.part_text("name").unwrap_or_default().to_owned(),
            span: site.span(),
            body: span_of(body),
            outer: function_around(&functions, site.span()),
        }));
    }
    functions
}

fn function_around(functions: &[Arc<Function>], span: Span) -> Option<Arc<Function>> {
    let begun = functions.partition_point(|function| function.span.start <= span.start);
    std::iter::successors(functions[..begun].last(), |function| function.outer.as_ref())
        .find(|function| function.span.contains(span))
        .cloned()
}
