//! Honours `// Stryker disable` and `// Stryker restore`, for all mutators or some, and for a range or the next line.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use clap::ValueEnum;
use regex::Regex;
use tree_sitter::Node;

use crate::model::{Operator, Skip, Source, Span, pattern};
use crate::mutate::{Comment, Region, RegionEffect};

static DIRECTIVE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^/[/*]\s*Stryker (disable|restore)( next-line)? ([a-zA-Z, ]+)(?::(.*))?"));

/// Returns the operators that correspond to one of Stryker's mutators.
fn operators(mutator: &str) -> &'static [Operator] {
    use Operator::*;
    match mutator.trim().to_lowercase().as_str() {
        "all" => Operator::value_variants(),
        "arithmeticoperator" => &[Arithmetic],
        "arraydeclaration" | "objectliteral" | "stringliteral" => &[Literal],
        "arrowfunction" => &[Return],
        "assignmentoperator" | "updateoperator" => &[Assignment],
        "blockstatement" => &[Body, Statement],
        "booleanliteral" => &[Literal, Negation],
        "callexpression" => &[Statement],
        "conditionalexpression" => &[Condition],
        "equalityoperator" => &[Boundary, Comparison],
        "logicaloperator" | "optionalchaining" => &[Logical],
        "methodexpression" => &[Method],
        "unaryoperator" => &[Negation],
        _ => &[],
    }
}

/// Returns the regions in which Stryker's comments disable an operator.
pub(super) fn regions(source: &Source, comments: &[Comment]) -> Vec<Region> {
    let mut regions = Vec::new();
    let mut skip =
        |operator, span, why: Skip| regions.push(Region { span, effect: RegionEffect::SkipOperator(operator, why) });
    // For each disabled operator, the offset at which it was disabled and the reason.
    let mut disabled: BTreeMap<Operator, (usize, Skip)> = BTreeMap::new();
    for comment in comments {
        let Some(directive) = DIRECTIVE.captures(comment.text()) else { continue };
        let reason = directive.get(4).map(|reason| reason.as_str().trim().trim_end_matches("*/").trim_end());
        let reason = reason.filter(|reason| !reason.is_empty()).unwrap_or("Stryker disable");
        let reason = Skip::Marked { reason: reason.to_owned(), at: Some(comment.node.start_byte()) };
        let line = directive.get(2).map(|_| line_after(comment, source));
        for &operator in directive[3].split(',').flat_map(operators) {
            match (&directive[1], line) {
                ("disable", Some(line)) => skip(operator, line, reason.clone()),
                ("disable", None) => {
                    disabled.entry(operator).or_insert((comment.node.start_byte(), reason.clone()));
                }
                (_, line) => {
                    let Some((since, reason)) = disabled.remove(&operator) else { continue };
                    disabled.extend(line.map(|line| (operator, (line.end, reason.clone()))));
                    skip(operator, Span::new(since, comment.node.start_byte().max(since)), reason);
                }
            }
        }
    }
    for (operator, (since, reason)) in disabled {
        skip(operator, Span::new(since, source.text.len()), reason);
    }
    regions
}

/// Returns the line on which the first code after a comment starts.
fn line_after(comment: &Comment, source: &Source) -> Span {
    let next = std::iter::successors(comment.node.next_named_sibling(), Node::next_named_sibling)
        .find(|node| !node.is_extra());
    let line = next.map_or(source.line_of(comment.node.end_byte()) + 1, |next| source.line_of(next.start_byte()));
    source.line_span(line)
}
