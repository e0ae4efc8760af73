//! Runs a language's `sites.scm` query on a file. All languages use these capture names:
//!
//! | capture | with | marks |
//! |---|---|---|
//! | `@binary` | `@left @op @right` | an operator between two operands |
//! | `@unary` | `@operand` | a negation that can be dropped |
//! | `@assignment` | `@op` | a compound assignment, an increment or a decrement |
//! | `@optional` | `@op` | an access through `?.` |
//! | `@condition`, `@condition.loop` | | the condition itself, inside any parentheses of its statement |
//! | `@boolean`, `@number`, `@string`, `@collection` | | a literal |
//! | `@statement`, `@arm` | | what can be deleted |
//! | `@returned` | | a value that a function returns |
//! | `@function` | `@body`, and `@name` if it has one | a function |
//! | `@call` | `@name`, and `@receiver` if it has one | a call |
//! | `@argument` | `@dropped` | a call with an optional argument |
//! | `@bound.lower`, `@bound.upper` | | an argument that is one end of a range |
//! | `@bound` | | an operand of a range or a slice |
//! | `@jump` | | a `break` or a `continue` |
//! | `@regex` | | a literal that holds a regular expression |
//! | `@exclude` | | what is never mutated: tests, types, annotations, imports |
//! | `@arid.KIND` | | arid code, such as `logging`, `sleep` or `message` |
//! | `@comment` | | a comment, which may be a marker |
//!
//! Any other capture is a part of the pattern's sites, for a predicate or for the language's own use.

use tree_sitter::{Node, QueryCursor, StreamingIterator};

use super::regions::{Comment, Region, RegionEffect};
use super::site::{Site, SiteKind};
use super::syntax::Syntax;
use super::tree::span_of;
use crate::model::{Skip, Source};

/// What the query has found in one file.
#[derive(Default)]
pub(super) struct QueryCaptures<'a> {
    pub sites: Vec<Site<'a>>,
    pub regions: Vec<Region>,
    pub comments: Vec<Comment<'a>>,
}

/// What a capture name stands for.
enum CaptureRole {
    Site(SiteKind),
    Region(RegionEffect),
    Comment,
    Part,
}

fn role(capture: &'static str) -> CaptureRole {
    CaptureRole::Site(match capture {
        "binary" => SiteKind::Binary,
        "unary" => SiteKind::Unary,
        "assignment" => SiteKind::Assignment,
        "optional" => SiteKind::Optional,
        "condition" => SiteKind::Condition,
        "condition.loop" => SiteKind::LoopCondition,
        "boolean" => SiteKind::Boolean,
        "number" => SiteKind::Number,
        "string" => SiteKind::String,
        "collection" => SiteKind::Collection,
        "statement" => SiteKind::Statement,
        "arm" => SiteKind::Arm,
        "returned" => SiteKind::Returned,
        "function" => SiteKind::Function,
        "call" => SiteKind::Call,
        "argument" => SiteKind::Argument,
        "bound" | "bound.lower" | "bound.upper" => SiteKind::Bound,
        "jump" => SiteKind::Jump,
        "regex" => SiteKind::Regex,
        "exclude" => return CaptureRole::Region(RegionEffect::Exclude),
        "comment" => return CaptureRole::Comment,
        _ => {
            return capture
                .strip_prefix("arid.")
                .map_or(CaptureRole::Part, |kind| CaptureRole::Region(RegionEffect::Skip(Skip::Arid(kind))));
        }
    })
}

/// Runs the language's query on a syntax tree, and sorts the captures by their role.
pub(super) fn read<'a>(syntax: &dyn Syntax, root: Node<'a>, source: &'a Source) -> QueryCaptures<'a> {
    let (grammar, kinds) = (syntax.grammar(source), syntax.node_kinds());
    let names = grammar.sites.capture_names();
    let roles: Vec<CaptureRole> = names.iter().map(|name| role(name)).collect();
    let mut captured = QueryCaptures::default();
    let mut cursor = QueryCursor::new();
    let mut matches = cursor.matches(&grammar.sites, root, source.text.as_bytes());
    while let Some(found) = matches.next() {
        for capture in found.captures() {
            let node = capture.node;
            match &roles[capture.index as usize] {
                CaptureRole::Site(kind) => {
                    let parts = found.captures().iter().map(|part| (names[part.index as usize], part.node)).collect();
                    captured.sites.push(Site { kind: *kind, node, source, parts });
                }
                CaptureRole::Region(effect) => {
                    captured.regions.push(Region { span: span_of(node), effect: effect.clone() })
                }
                CaptureRole::Comment => captured.comments.push(Comment { node, source, kinds }),
                CaptureRole::Part => {}
            }
        }
    }
    captured.comments.sort_by_key(|comment| comment.node.start_byte());
    captured
}
