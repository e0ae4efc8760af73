//! Opens a file's macro calls, level by level, so that the code in their arguments is part of a syntax tree.

use std::collections::HashSet;

use tree_sitter::{Node, Parser, Tree};

use super::grammar_gaps;
use super::macro_forms::MacroCall;
use crate::model::{Source, Span};
use crate::mutate::span_of;

/// How many macro calls inside each other are opened.
const MAX_LEVELS: usize = 8;

/// A file's syntax with one more level of macro calls opened. The calls inside those are still closed.
pub struct MacroLevel {
    pub tree: Tree,
    /// The calls that this level has opened, in source order.
    pub calls: Vec<MacroCall>,
}

/// Opens the calls in a file's `tree` for whose span `is_wanted` holds, and that `may_open` then accepts.
pub fn open(
    tree: &Tree,
    source: &Source,
    is_wanted: impl Fn(Span) -> bool,
    may_open: impl Fn(&MacroCall) -> bool,
) -> Vec<MacroLevel> {
    let mut parser = Parser::new();
    parser.set_language(&tree.language()).expect("the language has parsed this file");
    let (mut levels, mut text, mut seen) = (Vec::<MacroLevel>::new(), source.text.as_bytes().to_vec(), HashSet::new());
    while levels.len() < MAX_LEVELS {
        let outer = levels.last().map_or(tree, |level| &level.tree);
        let nodes = macro_nodes(outer, source).filter(|node| is_wanted(span_of(*node)) && seen.insert(span_of(*node)));
        let calls = nodes.filter_map(|node| MacroCall::read(node, source, &mut parser)).filter(&may_open).collect();
        let Some((level, rewritten)) = rewrite(&mut parser, &text, outer, calls) else { break };
        levels.push(level);
        text = rewritten;
    }
    levels
}

/// Returns the closed macro calls of a tree. Searching the text is far quicker than a walk.
fn macro_nodes<'a>(tree: &'a Tree, source: &'a Source) -> impl Iterator<Item = Node<'a>> {
    let bangs = source.text.match_indices('!');
    let nodes = bangs.filter_map(|(at, _)| tree.root_node().named_descendant_for_byte_range(at, at + 1));
    nodes.filter(|node| node.kind() == "macro_invocation")
}

/// Parses a text with these calls rewritten, except those that do not fit their place, such as a call in a type.
fn rewrite(parser: &mut Parser, text: &[u8], outer: &Tree, mut calls: Vec<MacroCall>) -> Option<(MacroLevel, Vec<u8>)> {
    let known_errors = grammar_gaps::errors(outer);
    while !calls.is_empty() {
        let mut rewritten = text.to_vec();
        calls.iter().for_each(|call| rewritten[call.span.range()].copy_from_slice(&call.rewritten));
        let tree = grammar_gaps::parse(parser, &rewritten);
        let new_errors =
            Vec::from_iter(grammar_gaps::errors(&tree).into_iter().filter(|it| !known_errors.contains(it)));
        if new_errors.is_empty() {
            return Some((MacroLevel { tree, calls }, rewritten));
        }
        for error in new_errors {
            let distance = |span: Span| span.start.max(error.start).saturating_sub(span.end.min(error.end));
            let nearest = (0..calls.len()).min_by_key(|&index| distance(calls[index].span))?;
            calls.remove(nearest);
        }
    }
    None
}
