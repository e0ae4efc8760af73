//! A place that an operator can change, and the change.

use tree_sitter::Node;

use super::span_of;
use crate::model::{Comparison, Operator, Shape, Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    Binary,
    Unary,
    Assignment,
    Optional,
    Condition,
    LoopCondition,
    Boolean,
    Number,
    String,
    Collection,
    Statement,
    Arm,
    Returned,
    Function,
    Call,
}

pub struct Site<'a> {
    pub kind: SiteKind,
    pub node: Node<'a>,
    pub source: &'a Source,
    /// The other captures of the pattern that found it.
    pub(super) parts: Vec<(&'a str, Node<'a>)>,
}

impl<'a> Site<'a> {
    pub fn span(&self) -> Span {
        span_of(self.node)
    }

    pub fn text(&self) -> &'a str {
        self.text_of(self.node)
    }

    pub fn text_of(&self, node: Node) -> &'a str {
        self.source.slice(span_of(node))
    }

    pub fn part(&self, name: &str) -> Option<Node<'a>> {
        self.parts.iter().find(|(captured, _)| *captured == name).map(|(_, node)| *node)
    }

    pub fn part_text(&self, name: &str) -> Option<&'a str> {
        self.part(name).map(|node| self.text_of(node))
    }

    /// The site's text with one of its parts replaced.
    pub fn with_part(&self, part: Node, replacement: &str) -> String {
        let (whole, part) = (self.span(), span_of(part));
        [&self.source.text[whole.start..part.start], replacement, &self.source.text[part.end..whole.end]].concat()
    }

    /// An edit of the whole site.
    pub fn edit(&self, operator: Operator, shape: Shape, replacement: impl Into<String>) -> Edit {
        Edit { operator, shape, span: self.span(), replacement: replacement.into(), comparison: None }
    }
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub operator: Operator,
    pub shape: Shape,
    pub span: Span,
    pub replacement: String,
    pub comparison: Option<Comparison>,
}

impl Edit {
    /// Adds a space where the replacement would fuse with its neighbour, as `x` does in `return!x`.
    pub(super) fn kept_apart(mut self, source: &Source) -> Self {
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let fuse = |pair: (Option<char>, Option<char>)| match pair {
            (Some(left), Some(right)) => is_word(left) && is_word(right) || left == right && "+-".contains(left),
            _ => false,
        };
        if fuse((source.text[..self.span.start].chars().next_back(), self.replacement.chars().next())) {
            self.replacement.insert(0, ' ');
        }
        if fuse((self.replacement.chars().next_back(), source.text[self.span.end..].chars().next())) {
            self.replacement.push(' ');
        }
        self
    }

    /// The smallest edit with the same result, by which twins are known. `None` if nothing changes.
    pub(super) fn essence(&self, source: &Source) -> Option<(Span, Vec<u8>)> {
        let (old, new) = (source.slice(self.span).as_bytes(), self.replacement.as_bytes());
        let same_start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let (old, new) = (&old[same_start..], &new[same_start..]);
        let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        let span = Span::new(self.span.start + same_start, self.span.end - same_end);
        (old != new).then(|| (span, new[..new.len() - same_end].to_vec()))
    }
}
