//! Finds the mutants that may not be valid source. Inside a switch's parentheses such an edit could still run.

use tree_sitter::{InputEdit, Parser, Point, Tree};

use super::{TypeScriptSyntax, components, is_typed, misparse};
use crate::model::{Mutant, Source};
use crate::mutate::{Syntax, parse, self_and_ancestors};

/// Returns, for each of a file's mutants, whether it seems to have more syntax errors than the original.
pub fn may_be_invalid<'a>(source: &Source, mutants: impl Iterator<Item = &'a Mutant>) -> Vec<bool> {
    let mut parser = Parser::new();
    parser.set_language(&TypeScriptSyntax.grammar(source).language).expect("the grammar fits this tree-sitter");
    let (patched, original) = misparse::patch_and_parse(&mut parser, &components::code_of(source), is_typed(source));
    let known_errors = count_errors(&original);
    let mut check = |mutant: &Mutant| {
        let text = [&patched[..mutant.span.start], mutant.replacement.as_bytes(), &patched[mutant.span.end..]].concat();
        let mut tree = original.clone();
        tree.edit(&edit_of(mutant));
        // The quick parse reuses the original's patches, which may not suit the mutant.
        parser.parse(text, Some(&tree)).is_some_and(|tree| count_errors(&tree) > known_errors)
            && count_errors(&parse(&TypeScriptSyntax, &Source::new(&source.path, mutant.mutated_text()))) > known_errors
    };
    mutants.map(|mutant| starts_a_block_or_declaration(&original, mutant) || check(mutant)).collect()
}

/// Returns whether an edit turns an arrow function's value into a block, or an exported value into a declaration.
/// The grammar would still read an expression there.
fn starts_a_block_or_declaration(original: &Tree, mutant: &Mutant) -> bool {
    let start = mutant.span.start;
    let token = original.root_node().descendant_for_byte_range(start, start + 1);
    let mut around = token.into_iter().flat_map(self_and_ancestors);
    let openings: &[&str] = match around.find(|node| node.start_byte() < start).map(|node| node.kind()) {
        Some("arrow_function") => &["{"],
        Some("export_statement") => &["function", "async function", "class"],
        _ => &[],
    };
    openings.iter().any(|it| mutant.replacement.trim_start().starts_with(it) && !mutant.original().starts_with(it))
}

fn edit_of(mutant: &Mutant) -> InputEdit {
    let (source, span, new) = (&mutant.source, mutant.span, &mutant.replacement);
    let point = |at| Point::new(source.line_of(at) - 1, at - source.line_span(source.line_of(at)).start);
    let start = point(span.start);
    let column = new.rfind('\n').map_or(start.column + new.len(), |at| new.len() - at - 1);
    InputEdit {
        start_byte: span.start,
        old_end_byte: span.end,
        new_end_byte: span.start + new.len(),
        start_position: start,
        old_end_position: point(span.end),
        new_end_position: Point::new(start.row + new.matches('\n').count(), column),
    }
}

fn count_errors(tree: &Tree) -> usize {
    let (mut errors, mut unvisited) = (0, vec![tree.root_node()]);
    while let Some(node) = unvisited.pop() {
        if node.is_error() || node.is_missing() {
            errors += 1;
        } else if node.has_error() {
            unvisited.extend(node.children(&mut node.walk()));
        }
    }
    errors
}
