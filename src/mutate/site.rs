//! Mutation sites, which are the places that operators can change, and the edits made to them.

use tree_sitter::Node;

use super::tree::span_of;
use crate::model::{Comparison, Operator, Shape, Source, Span};

/// The kind of a [`Site`]. Each is one capture name in `sites.scm`, as `captures.rs` lists them.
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
    Argument,
    Bound,
    Jump,
    Regex,
}

/// A syntax node that an operator can change, as a language's `sites.scm` has captured it.
pub struct Site<'a> {
    pub kind: SiteKind,
    pub node: Node<'a>,
    pub source: &'a Source,
    /// All captures of the pattern that found the site, by name.
    pub(super) parts: Vec<(&'a str, Node<'a>)>,
}

impl<'a> Site<'a> {
    /// Returns the span of the site's node.
    pub fn span(&self) -> Span {
        span_of(self.node)
    }

    /// Returns the text of the site's node.
    pub fn text(&self) -> &'a str {
        self.text_of(self.node)
    }

    /// Returns the text of any node in the site's file.
    pub fn text_of(&self, node: Node) -> &'a str {
        self.source.slice(span_of(node))
    }

    /// Returns the node that the site's pattern captured under this name.
    pub fn part(&self, name: &str) -> Option<Node<'a>> {
        self.parts.iter().find(|(captured, _)| *captured == name).map(|(_, node)| *node)
    }

    /// Returns the text that the site's pattern captured under this name.
    pub fn part_text(&self, name: &str) -> Option<&'a str> {
        self.part(name).map(|node| self.text_of(node))
    }

    /// Returns the site's text with one of its parts replaced.
    pub fn with_part(&self, part: Node, replacement: &str) -> String {
        let (whole, part) = (self.span(), span_of(part));
        [&self.source.text[whole.start..part.start], replacement, &self.source.text[part.end..whole.end]].concat()
    }

    /// Makes an edit that replaces the whole site.
    pub fn edit(&self, operator: Operator, shape: Shape, replacement: impl Into<String>) -> Edit {
        Edit { operator, shape, span: self.span(), replacement: replacement.into(), comparison: None }
    }
}

/// A change that an operator proposes. It becomes a mutant unless a region excludes it or it repeats another.
#[derive(Clone, Debug)]
pub struct Edit {
    pub operator: Operator,
    pub shape: Shape,
    pub span: Span,
    pub replacement: String,
    pub comparison: Option<Comparison>,
}

impl Edit {
    /// Adds a space where the replacement would fuse with its neighbour, as `x` would in `return!x`.
    pub(super) fn with_token_spacing(mut self, source: &Source) -> Self {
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

    /// Returns the smallest edit with the same result, by which duplicates are found, or `None` if nothing changes.
    pub(super) fn minimal_edit(&self, source: &Source) -> Option<(Span, Vec<u8>)> {
        let (old, new) = (source.slice(self.span).as_bytes(), self.replacement.as_bytes());
        let same_start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let (old, new) = (&old[same_start..], &new[same_start..]);
        let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        let span = Span::new(self.span.start + same_start, self.span.end - same_end);
        (old != new).then(|| (span, new[..new.len() - same_end].to_vec()))
    }
}
