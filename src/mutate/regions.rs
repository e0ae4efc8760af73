//! The regions of a file whose mutants are dropped or skipped, and the skip comments that mark some of them.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::node_kinds::NodeKinds;
use super::site::Edit;
use super::tree::span_of;
use crate::model::{Operator, Shape, Skip, Source, Span, pattern};

/// A part of a file in which mutants are dropped or skipped.
#[derive(Clone, Debug)]
pub struct Region {
    pub span: Span,
    pub effect: RegionEffect,
}

/// What a [`Region`] does to the mutants in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RegionEffect {
    /// No mutant is made inside the region.
    Exclude,
    /// Mutants are counted but not judged. An arid region must hold the whole mutant, a marked one only its start.
    Skip(Skip),
    /// Only this operator's mutants are skipped, if they start in the region.
    SkipOperator(Operator, Skip),
}

impl RegionEffect {
    pub(super) fn skip(&self) -> Option<Skip> {
        match self {
            Self::Exclude => None,
            Self::Skip(skip) | Self::SkipOperator(_, skip) => Some(skip.clone()),
        }
    }

    /// Where regions overlap, the effect with the highest priority applies.
    fn priority(&self) -> u8 {
        match self {
            Self::Exclude => 2,
            Self::Skip(Skip::Marked { .. }) | Self::SkipOperator(..) => 1,
            Self::Skip(Skip::Arid(_)) => 0,
        }
    }
}

impl Region {
    /// Makes a region that the user has skipped with a `marker`, which is a comment or an annotation.
    pub fn marked(span: Span, reason: impl Into<String>, marker: Node) -> Self {
        Self { span, effect: RegionEffect::Skip(Skip::Marked { reason: reason.into(), at: Some(marker.start_byte()) }) }
    }

    fn covers(&self, edit: Span) -> bool {
        match self.effect {
            RegionEffect::Skip(Skip::Marked { .. }) | RegionEffect::SkipOperator(..) => {
                self.span.range().contains(&edit.start)
            }
            _ => self.span.contains(edit),
        }
    }
}

/// A comment in a source file, which may be a skip marker.
pub struct Comment<'a> {
    pub node: Node<'a>,
    pub(super) source: &'a Source,
    pub(super) kinds: &'static NodeKinds,
}

impl<'a> Comment<'a> {
    /// Returns the comment's text, with its delimiters.
    pub fn text(&self) -> &'a str {
        self.source.slice(span_of(self.node))
    }

    /// Returns the span of the line on which the comment starts.
    pub fn line(&self) -> Span {
        self.source.line_span(self.source.line_of(self.node.start_byte()))
    }

    /// Returns the code that a skip marker in this comment applies to. That is the comment's line if it follows code,
    /// and otherwise the next statement or function.
    pub fn subject(&self) -> Span {
        let kinds = self.kinds;
        let wrapper =
            self.node.parent().filter(|it| kinds.comment_wrappers.contains(*it) && it.named_child_count() == 1);
        let comment = wrapper.unwrap_or(self.node);
        let before = &self.source.text
            [self.source.line_span(self.source.line_of(comment.start_byte())).start..comment.start_byte()];
        if !before.trim_start_matches('\u{feff}').trim().is_empty() {
            return self.line();
        }
        let text = |node: &Node| self.source.slice(span_of(*node));
        let is_annotation = |node: &Node| {
            kinds.annotations.contains(*node) || kinds.annotation_prefix.is_some_and(|it| text(node).starts_with(it))
        };
        let is_preamble = |node: &Node| node.is_extra() || is_annotation(node) || text(node).trim().is_empty();
        let mut next = std::iter::successors(comment.next_named_sibling(), Node::next_named_sibling)
            .find(|node| !is_preamble(node));
        // Among a declaration's annotations, or just below them, it applies to that declaration.
        let is_annotation_list = |node: &Node| kinds.annotation_lists.contains(*node);
        let list = [comment.parent(), comment.prev_named_sibling()].into_iter().flatten().find(is_annotation_list);
        next = list.and_then(|list| list.parent()).or(next);
        // A comment above the first statement of an indented block stands outside that block.
        while let Some(block) =
            next.filter(|node| kinds.statement_lists.contains(*node) && !text(node).starts_with('{'))
        {
            next = block.named_child(0);
        }
        let next_line = self.source.line_span(self.source.line_of(comment.end_byte() - 1) + 1);
        Span::new(self.node.start_byte(), next.map_or(next_line.end, |next| next.end_byte().max(next_line.end)))
    }
}

static SKIP_MARKER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)(?:^|#|//)[/#*\s]*polymut:\s*skip\b[: \t]*(.*?)\s*(\*/)?\s*$"));

/// All regions of one file, indexed for finding those around an edit.
pub(super) struct RegionIndex<'a> {
    /// The regions in order of their starts, each with the furthest end so far, which tells a search when to stop.
    regions: Vec<(Region, usize)>,
    unparsed: &'a [Span],
}

impl<'a> RegionIndex<'a> {
    /// Indexes these regions, with those of the `polymut: skip` markers among the comments.
    pub(super) fn new(mut regions: Vec<Region>, comments: &[Comment], unparsed: &'a [Span]) -> Self {
        for comment in comments {
            if let Some(marker) = SKIP_MARKER.captures(comment.text()) {
                let reason = if marker[1].is_empty() { "no reason given" } else { &marker[1] };
                regions.push(Region::marked(comment.subject(), reason, comment.node));
            }
        }
        regions.sort_by_key(|region| region.span.start);
        let mut furthest = 0;
        let with_furthest = |region: Region| {
            furthest = region.span.end.max(furthest);
            (region, furthest)
        };
        Self { regions: regions.into_iter().map(with_furthest).collect(), unparsed }
    }

    /// Returns the strongest effect of the regions around an edit. An edit that touches unparsed code is excluded.
    pub(super) fn effect_on(&self, edit: &Edit, source: &Source) -> Option<&RegionEffect> {
        let touches = |part: &Span| part.start <= edit.span.end && edit.span.start <= part.end;
        if self.unparsed.iter().any(touches) {
            return Some(&RegionEffect::Exclude);
        }
        // An arid call is marked without the semicolon of its statement, or the braces of a body that holds nothing else.
        let mut span = edit.span;
        if matches!(edit.shape, Shape::Statement | Shape::Body) {
            let is_padding = |letter: char| letter.is_whitespace() || letter == ';';
            let text = source.slice(span);
            let inner = text.strip_prefix('{').and_then(|text| text.strip_suffix('}')).unwrap_or(text);
            let start =
                span.start + (text.len() - inner.len()) / 2 + inner.len() - inner.trim_start_matches(is_padding).len();
            span = Span::new(start, start + inner.trim_matches(is_padding).len());
        }
        let begun = self.regions.partition_point(|(region, _)| region.span.start <= span.start);
        self.regions[..begun]
            .iter()
            .rev()
            .take_while(|(_, furthest)| *furthest > edit.span.start)
            .map(|(region, _)| region)
            .filter(|region| region.covers(edit.span) || region.span.contains(span))
            .map(|region| &region.effect)
            .filter(|effect| !matches!(effect, RegionEffect::SkipOperator(only, _) if *only != edit.operator))
            .max_by_key(|effect| effect.priority())
    }
}
