//! Reads mutmut's markers: `# pragma: no mutate`, alone or with `block`, `start` or `end`.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::model::{Source, Span, pattern};
use crate::mutate::{Comment, Region, self_and_ancestors};

const REASON: &str = "pragma: no mutate";

static PRAGMA: LazyLock<Regex> = LazyLock::new(|| pattern(r"#\s*pragma:.*\bno mutate\b[:\s]*(block|start|end)?\b"));

/// Returns the parts of a file that its markers exempt from mutation.
pub fn regions(source: &Source, comments: &[Comment]) -> Vec<Region> {
    let mut regions = Vec::new();
    let mut opened: Option<&Comment> = None;
    let mut skip =
        |marker: &Comment, start, end| regions.push(Region::marked(Span::new(start, end), REASON, marker.node));
    for comment in comments {
        let Some(pragma) = PRAGMA.captures(comment.text()) else { continue };
        let line = comment.line();
        match pragma.get(1).map(|word| word.as_str()) {
            Some("start") => opened = opened.or(Some(comment)),
            Some("end") => opened.take().into_iter().for_each(|first| skip(first, first.line().start, line.end)),
            Some(_) => skip(comment, line.start, end_of_block(comment.node).max(line.end)),
            None => skip(comment, start_of_statement(source, comment).min(line.start), line.end),
        }
    }
    opened.into_iter().for_each(|first| skip(first, first.line().start, source.text.len()));
    regions
}

/// Returns the end of the block whose header the comment follows, or else of the block that contains it.
fn end_of_block(comment: Node) -> usize {
    let opened = std::iter::successors(comment.next_named_sibling(), Node::next_named_sibling)
        .find(|node| !node.is_extra())
        .filter(|node| node.kind() == "block");
    opened.or(comment.parent()).map_or(0, |block| block.end_byte())
}

/// Returns the start of the simple statement that ends before the comment, since the marker covers all of its lines.
fn start_of_statement(source: &Source, comment: &Comment) -> usize {
    let code = source.text[..comment.node.start_byte()].trim_end_matches([' ', '\t']).len();
    let root = self_and_ancestors(comment.node).last();
    let last_token = root.and_then(|root| root.descendant_for_byte_range(code.saturating_sub(1), code));
    std::iter::successors(last_token, Node::parent)
        .take_while(|node| node.end_byte() == code)
        .find(|node| node.kind().ends_with("_statement"))
        .map_or(code, |statement| statement.start_byte())
}
