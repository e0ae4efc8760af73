//! Rewrites a text by wrapping its spans, which may nest. Instrumenters put switches and probes into a source this way.

use std::cmp::Reverse;

use crate::model::Span;

/// Collects insertions around the spans of a text, and applies them all at once. Of two wraps of the same span, the one
/// with the lesser `Layer` goes outside, and in one layer the one that was added first.
pub struct SpanWrapper<Layer> {
    /// Each new piece of text, with the span that it replaces. That span is empty for an insertion.
    pieces: Vec<(Span, PieceOrder<Layer>, String)>,
    count: usize,
}

/// The order of the pieces at one offset: spans close from the inside out before others open from the outside in.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum PieceOrder<Layer> {
    Close(Reverse<(usize, Layer, usize)>),
    Replace,
    Open(Reverse<usize>, Layer, usize),
}

/// The result of [`SpanWrapper::apply`].
#[derive(Default)]
pub struct WrappedText {
    pub text: String,
    /// The position of each wrap, indexed by the number that [`SpanWrapper::wrap`] returned.
    pub places: Vec<WrapPosition>,
}

/// Where one wrap lies in the new text.
#[derive(Clone, Copy)]
pub struct WrapPosition {
    pub opening: Span,
    pub whole: Span,
}

impl<Layer> Default for SpanWrapper<Layer> {
    fn default() -> Self {
        Self { pieces: Vec::new(), count: 0 }
    }
}

impl<Layer: Copy + Ord> SpanWrapper<Layer> {
    /// Puts `opening` before a span and `closing` after it. Returns the wrap's index in [`WrappedText::places`].
    pub fn wrap(&mut self, span: Span, layer: Layer, opening: impl Into<String>, closing: impl Into<String>) -> usize {
        let number = self.count;
        let at = |offset| Span::new(offset, offset);
        self.pieces.push((at(span.start), PieceOrder::Open(Reverse(span.end), layer, number), opening.into()));
        self.pieces.push((at(span.end), PieceOrder::Close(Reverse((span.start, layer, number))), closing.into()));
        self.count += 1;
        number
    }

    /// Replaces a span, which must be empty or a single token at which no wrap opens.
    pub fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.pieces.push((span, PieceOrder::Replace, text.into()));
    }

    /// Applies all wraps and replacements to the original text.
    pub fn apply(mut self, original: &str) -> WrappedText {
        self.pieces.sort_by(|one, other| (one.0.start, &one.1).cmp(&(other.0.start, &other.1)));
        let nowhere = Span::new(0, 0);
        let mut places = vec![WrapPosition { opening: nowhere, whole: nowhere }; self.count];
        let (mut text, mut copied) = (String::new(), 0);
        for (span, order, piece) in &self.pieces {
            text.extend([&original[copied..span.start], piece]);
            copied = span.end;
            match *order {
                PieceOrder::Open(.., number) => {
                    let opening = Span::new(text.len() - piece.len(), text.len());
                    places[number] = WrapPosition { opening, whole: opening };
                }
                PieceOrder::Close(Reverse((.., number))) => places[number].whole.end = text.len(),
                PieceOrder::Replace => {}
            }
        }
        WrappedText { text: text + &original[copied..], places }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wraps_nest_by_span_and_then_by_layer_and_know_where_they_went() {
        let mut wraps = SpanWrapper::default();
        wraps.wrap(Span::new(0, 1), 0, "<", ">");
        let inner = wraps.wrap(Span::new(0, 3), 2, "f(", ")");
        wraps.wrap(Span::new(0, 3), 1, "[", "]");
        wraps.replace(Span::new(1, 2), ", ");
        let WrappedText { text, places } = wraps.apply("a+b;");
        assert_eq!(text, "[f(<a>, b)];");
        assert_eq!([places[inner].opening, places[inner].whole].map(|span| &text[span.range()]), ["f(", "f(<a>, b)"]);
    }
}
