//! Rewrites a text by putting more text around its spans, which may nest.

use std::cmp::Reverse;

use crate::model::Span;

/// Which of two wraps of the same span is the outer one: the earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Layer {
    Arm,
    LoopBody,
    Outward,
    Statement,
    Lead,
    Switch,
    Result,
    Operands,
}

/// At one offset, spans close from the inside out before others open from the outside in.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Close(Reverse<(usize, Layer, usize)>),
    Replace,
    Open(Reverse<usize>, Layer, usize),
}

#[derive(Default)]
pub(super) struct Wraps {
    /// What each piece takes the place of. Most take the place of nothing.
    pieces: Vec<(Span, Order, String)>,
}

impl Wraps {
    pub fn wrap(&mut self, span: Span, layer: Layer, opening: impl Into<String>, closing: impl Into<String>) {
        let serial = self.pieces.len();
        let at = |offset| Span::new(offset, offset);
        self.pieces.push((at(span.start), Order::Open(Reverse(span.end), layer, serial), opening.into()));
        self.pieces.push((at(span.end), Order::Close(Reverse((span.start, layer, serial))), closing.into()));
    }

    /// The span is empty or one token.
    pub fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.pieces.push((span, Order::Replace, text.into()));
    }

    pub fn apply(mut self, text: &str) -> String {
        self.pieces.sort_by(|one, other| (one.0.start, &one.1).cmp(&(other.0.start, &other.1)));
        let (mut result, mut copied) = (String::new(), 0);
        for (span, _, piece) in &self.pieces {
            result.extend([&text[copied..span.start], piece]);
            copied = span.end;
        }
        result + &text[copied..]
    }
}
