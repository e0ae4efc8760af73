//! Reads a language's `sites.scm`, whose captures share one vocabulary.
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
//! | `@exclude` | | what is never mutated: tests, types, annotations, imports |
//! | `@arid.KIND` | | arid code, such as `logging`, `sleep` or `message` |
//! | `@comment` | | a comment, which may be a marker |
//!
//! Any other capture is a part of the pattern's sites, for a predicate or for the language's own use.

use tree_sitter::{Node, QueryCursor, StreamingIterator};

use super::{Comment, Effect, Grammar, Region, Site, SiteKind, span_of};
use crate::model::{Skip, Source};

#[derive(Default)]
pub(super) struct Marks<'a> {
    pub sites: Vec<Site<'a>>,
    pub regions: Vec<Region>,
    pub comments: Vec<Comment<'a>>,
}

enum Role {
    Site(SiteKind),
    Region(Effect),
    Comment,
    Part,
}

fn role(capture: &'static str) -> Role {
    Role::Site(match capture {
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
        "exclude" => return Role::Region(Effect::Exclude),
        "comment" => return Role::Comment,
        _ => {
            return capture
                .strip_prefix("arid.")
                .map_or(Role::Part, |kind| Role::Region(Effect::Skip(Skip::Arid(kind))));
        }
    })
}

pub(super) fn read<'a>(grammar: &'static Grammar, root: Node<'a>, source: &'a Source) -> Marks<'a> {
    let names = grammar.sites.capture_names();
    let roles: Vec<Role> = names.iter().map(|name| role(name)).collect();
    let mut marks = Marks::default();
    let mut cursor = QueryCursor::new();
    let mut matches = cursor.matches(&grammar.sites, root, source.text.as_bytes());
    while let Some(found) = matches.next() {
        for capture in found.captures() {
            let node = capture.node;
            match &roles[capture.index as usize] {
                Role::Site(kind) => {
                    let parts = found.captures().iter().map(|part| (names[part.index as usize], part.node)).collect();
                    marks.sites.push(Site { kind: *kind, node, source, parts });
                }
                Role::Region(effect) => marks.regions.push(Region { span: span_of(node), effect: effect.clone() }),
                Role::Comment => marks.comments.push(Comment { node, source }),
                Role::Part => {}
            }
        }
    }
    marks.comments.sort_by_key(|comment| comment.node.start_byte());
    marks
}
