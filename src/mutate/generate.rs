//! Generates the mutants of one source file.

use std::collections::HashSet;
use std::sync::Arc;

use tree_sitter::{Node, Tree};

use super::regions::{Comment, Region, RegionEffect, RegionIndex};
use super::site::{Edit, Site, SiteKind};
use super::syntax::{EmbeddedCode, Syntax, parse};
use super::tree::span_of;
use super::{captures, equivalence, ids, logging, operators};
use crate::model::{Function, Mutant, Skip, Source, Span};

/// The depth beyond which a syntax tree is refused, so that code which walks trees by recursion is safe.
pub const MAX_NESTING_DEPTH: usize = 1000;

/// The mutants of one source file.
#[derive(Debug)]
pub struct FileMutants {
    /// The mutants in source order. A wider mutant comes before those inside it.
    pub mutants: Vec<Mutant>,
    /// The parts that did not parse, and so have no mutants.
    pub unparsed: Vec<Span>,
    /// The tree in which all embedded code is parsed.
    pub(super) tree: Tree,
    pub(super) functions: Vec<Arc<Function>>,
}

/// The error for a file whose syntax is nested more deeply than [`MAX_NESTING_DEPTH`].
#[derive(Debug, PartialEq, Eq)]
pub struct TooDeep {
    pub line: usize,
}

/// Parses a source file and returns all its mutants, the skipped ones included.
pub fn mutate(syntax: &dyn Syntax, source: &Arc<Source>) -> Result<FileMutants, TooDeep> {
    let tree = parse(syntax, source);
    let unparsed = unparsed_parts(tree.root_node())?;
    let mut embedded = syntax.embedded_code(&tree, source);
    embedded.truncate(embedded.iter().take_while(|it| unparsed_parts(it.tree.root_node()).is_ok()).count());
    let whole = vec![Span::new(0, source.text.len())];
    let mut readings = vec![EmbeddedCode { tree, opened: Vec::new(), code: whole, regions: Vec::new() }];
    readings.extend(embedded);

    let mut generator = MutantGenerator {
        syntax,
        source,
        unparsed: &unparsed,
        regions: Vec::new(),
        comments: Vec::new(),
        seen: HashSet::new(),
        mutants: Vec::new(),
        functions: Vec::new(),
    };
    readings.iter().for_each(|reading| generator.add(reading));
    let MutantGenerator { mut mutants, functions, .. } = generator;
    // Embedded code is numbered last, so that it changes no id of the code around it.
    ids::assign(&mut mutants);
    mutants.sort_by_key(|mutant| (mutant.span.start, std::cmp::Reverse(mutant.span.end)));
    let tree = readings.pop().expect("the file itself is a reading").tree;
    Ok(FileMutants { mutants, unparsed, tree, functions })
}

/// Returns the functions in a file's tree, in source order. It has none if its syntax is nested too deeply.
pub fn functions(syntax: &dyn Syntax, root: Node, source: &Source) -> Vec<Arc<Function>> {
    unparsed_parts(root).map(|_| nest_functions(&captures::read(syntax, root, source).sites)).unwrap_or_default()
}

/// What the readings of one file have given so far.
struct MutantGenerator<'a> {
    syntax: &'a dyn Syntax,
    source: &'a Arc<Source>,
    unparsed: &'a [Span],
    regions: Vec<Region>,
    comments: Vec<Comment<'a>>,
    /// The minimal edits of the mutants, by which duplicates are found.
    seen: HashSet<(Span, Vec<u8>)>,
    mutants: Vec<Mutant>,
    functions: Vec<Arc<Function>>,
}

impl<'a> MutantGenerator<'a> {
    /// Adds the mutants of one reading's code.
    fn add(&mut self, reading: &'a EmbeddedCode) {
        let (syntax, source) = (self.syntax, self.source);
        let captured = captures::read(syntax, reading.tree.root_node(), source);
        self.regions.retain(|region| region.span.enclosing(&reading.opened).is_none());
        self.regions.extend(syntax.regions(&reading.tree, source, &captured.comments));
        self.regions.splice(..0, captured.regions.into_iter().chain(reading.regions.iter().cloned()));
        self.regions.extend(logging::regions(&captured.sites, &self.regions, source, syntax.node_kinds()));
        self.comments.extend(captured.comments);
        let regions = RegionIndex::new(self.regions.clone(), &self.comments, self.unparsed);
        self.functions = nest_functions(&captured.sites);

        let mut edits = Vec::new();
        for site in captured.sites.iter().filter(|site| site.span().enclosing(&reading.code).is_some()) {
            for edit in operators::edits(site, syntax).into_iter().filter_map(|edit| syntax.adjust_edit(site, edit)) {
                let equivalence_kind = equivalence::equivalence_kind(site, &edit, syntax);
                edits.push((edit.with_token_spacing(source), equivalence_kind));
            }
        }
        // Of two equal edits the first is kept, and that must remain the one whose id users have stored.
        let order = |edit: &Edit| (edit.span.start, std::cmp::Reverse(edit.span.end), edit.operator);
        edits.sort_by_key(|(edit, _)| (!edit.operator.is_in_every_version(), order(edit)));

        for (edit, equivalence_kind) in edits {
            let effect = regions.effect_on(&edit, source);
            if effect == Some(&RegionEffect::Exclude)
                || !edit.minimal_edit(source).is_some_and(|minimal| self.seen.insert(minimal))
            {
                continue;
            }
            self.mutants.push(Mutant {
                id: String::new(),
                source: source.clone(),
                operator: edit.operator,
                span: edit.span,
                function: function_around(&self.functions, edit.span),
                replacement: edit.replacement,
                shape: edit.shape,
                comparison: edit.comparison,
                skip: effect.and_then(RegionEffect::skip).or(equivalence_kind.map(Skip::Arid)),
            });
        }
    }
}

/// Returns the outermost syntax errors. It walks without recursion, and only into subtrees that hold an error or could
/// be too deep.
fn unparsed_parts(root: Node) -> Result<Vec<Span>, TooDeep> {
    let mut parts = Vec::new();
    let mut unvisited = vec![(root, 0)];
    while let Some((node, depth)) = unvisited.pop() {
        if depth > MAX_NESTING_DEPTH {
            return Err(TooDeep { line: node.start_position().row + 1 });
        }
        if node.is_error() || node.is_missing() {
            parts.push(span_of(node));
        }
        if node.has_error() || depth + node.descendant_count() > MAX_NESTING_DEPTH {
            unvisited.extend(node.children(&mut node.walk()).map(|child| (child, depth + 1)));
        }
    }
    Ok(Span::outermost(parts))
}

/// Returns the file's functions in source order, each linked to the one around it.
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
            container: container_of(site),
        }));
    }
    functions
}

/// A function's own decorators and `export` are no container, so only a function that is indented further than the
/// top-level item around it has one.
fn container_of(function: &Site) -> Option<usize> {
    let source = function.source;
    let indent = |at| source.line_text(source.line_of(at)).find(|it| !matches!(it, ' ' | '\t'));
    let ancestors = std::iter::successors(Some(function.node), |node| node.parent().filter(|it| it.parent().is_some()));
    ancestors.last().map(|item| item.start_byte()).filter(|&item| indent(item) < indent(function.span().start))
}

fn function_around(functions: &[Arc<Function>], span: Span) -> Option<Arc<Function>> {
    let begun = functions.partition_point(|function| function.span.start <= span.start);
    std::iter::successors(functions[..begun].last(), |function| function.outer.as_ref())
        .find(|function| function.span.contains(span))
        .cloned()
}
