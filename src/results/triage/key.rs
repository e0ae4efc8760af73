//! The key of a triage decision. It survives moved lines and reformatting, and changes with the statement around its
//! mutant.
//!
//! A mutant's id would not do: it changes with quotes and commas, and stays the same when the code beside the mutant
//! changes.

use std::collections::HashMap;
use std::sync::Arc;

use tree_sitter::Node;

use crate::model::{Mutant, Source, Span};
use crate::mutate::{self, NodeKinds, Syntax, descendants, span_of};

const KEY_DIGITS: usize = 12;
/// The characters that formatters add and remove, besides white space.
const FORMATTING: &[char] = &['"', '\'', '(', ')', '{', '}', ',', ';', '\\'];

/// Returns every mutant of a file, each with its key.
pub fn keyed_mutants(syntax: &dyn Syntax, source: &Arc<Source>) -> Vec<(String, Mutant)> {
    let Ok(mutation) = mutate::mutate(syntax, source) else { return Vec::new() };
    let (tree, kinds) = (mutate::parse(syntax, source), syntax.node_kinds());
    let comments = descendants(tree.root_node()).filter(|node| kinds.comments.contains(*node));
    let comments: Vec<Span> = comments.map(span_of).collect();
    let embedded = syntax.embedded_code(&tree, source);
    let fingerprint_of = |mutant: &Mutant| {
        match embedded.iter().rfind(|reading| reading.code.iter().any(|code| code.contains(mutant.span))) {
            // Such a mutant is no duplicate of one outside, whose key would change with the number of duplicates.
            Some(reading) => fingerprint(mutant, reading.tree.root_node(), &comments, kinds) + "\0embedded",
            None => fingerprint(mutant, tree.root_node(), &comments, kinds),
        }
    };
    let fingerprints: Vec<String> = mutation.mutants.iter().map(fingerprint_of).collect();
    let mut duplicates: HashMap<&String, Vec<usize>> = HashMap::new();
    fingerprints
        .iter()
        .enumerate()
        .for_each(|(index, fingerprint)| duplicates.entry(fingerprint).or_default().push(index));
    // The key holds the number of duplicates, so that a new duplicate cannot take over an old one's decision.
    let key = |index: usize| {
        let duplicates = &duplicates[&fingerprints[index]];
        let text = format!(
            "{} {} {}",
            fingerprints[index],
            duplicates.partition_point(|&duplicate| duplicate < index),
            duplicates.len()
        );
        blake3::hash(text.as_bytes()).to_hex()[..KEY_DIGITS].to_owned()
    };
    mutation.mutants.into_iter().enumerate().map(|(index, mutant)| (key(index), mutant)).collect()
}

/// Returns a mutant's file, functions, operator and surrounding statement, without comments and formatting.
fn fingerprint(mutant: &Mutant, root: Node, comments: &[Span], kinds: &NodeKinds) -> String {
    let (source, span, around) = (&mutant.source, mutant.span, statement_around(mutant.span, root, kinds));
    let functions: Vec<&str> = mutant.functions().map(|function| function.name.as_str()).collect();
    let later = &comments[comments.partition_point(|comment| comment.start < around.start)..];
    let inside = || later.iter().take_while(|comment| comment.end <= around.end);
    let stripped = |part: &str| {
        let code =
            inside().fold(part.to_owned(), |code, comment| code.replacen(source.slice(*comment).trim_end(), "", 1));
        code.replace(|letter: char| letter.is_whitespace() || FORMATTING.contains(&letter), "")
    };
    let [before, after] = [around.start..span.start, span.end..around.end].map(|range| &source.text[range]);
    let stripped = [before, mutant.original(), after, &mutant.replacement].map(stripped);
    [&mutant.source.path, &functions.join(" "), mutant.operator.name(), &stripped.join("\0")].join("\0")
}

/// Returns the statement around a span. For a statement with a body, returns only its head.
fn statement_around(span: Span, root: Node, kinds: &NodeKinds) -> Span {
    let is_statement = |node: &Node| {
        kinds.statements.contains(*node) || node.parent().is_some_and(|parent| kinds.statement_lists.contains(parent))
    };
    let inner = root.named_descendant_for_byte_range(span.start, span.end);
    let Some(statement) = std::iter::successors(inner, Node::parent).find(is_statement) else { return span };
    let is_later_body = |node: &Node| {
        let opens = |field| node.parent().is_some_and(|parent| parent.child_by_field_name(field) == Some(*node));
        node.start_byte() >= span.end && (opens(kinds.fields.body) || opens(kinds.fields.consequence))
    };
    let end = descendants(statement).find(is_later_body).map_or(statement.end_byte(), |body| body.start_byte());
    Span::new(statement.start_byte(), end)
}
