//! Rewrites a text by putting more text around its spans, which may nest. This is how switches get into a source.

use std::cmp::Reverse;

use crate::model::Span;

/// Of two wraps of one span, that of the lesser `Layer` is outside, and then the earlier.
pub struct Wraps<Layer> {
    /// What each piece takes the place of. Most take the place of nothing.
    pieces: Vec<(Span, Order<Layer>, String)>,
    count: usize,
}

/// At one offset, spans close from the inside out before others open from the outside in.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Order<Layer> {
    Close(Reverse<(usize, Layer, usize)>),
    Replace,
    Open(Reverse<usize>, Layer, usize),
}

#[derive(Default)]
pub struct Wrapped {
    pub text: String,
    /// By the number that [`Wraps::wrap`] gave.
    pub places: Vec<Place>,
}

/// Where a wrap lies in the new text.
#[derive(Clone, Copy)]
pub struct Place {
    pub opening: Span,
    pub whole: Span,
}

impl<Layer> Default for Wraps<Layer> {
    fn default() -> Self {
        Self { pieces: Vec::new(), count: 0 }
    }
}

impl<Layer: Copy + Ord> Wraps<Layer> {
    pub fn wrap(&mut self, span: Span, layer: Layer, opening: impl Into<String>, closing: impl Into<String>) -> usize {
        let number = self.count;
        let at = |offset| Span::new(offset, offset);
        self.pieces.push((at(span.start), Order::Open(Reverse(span.end), layer, number), opening.into()));
        self.pieces.push((at(span.end), Order::Close(Reverse((span.start, layer, number))), closing.into()));
        self.count += 1;
        number
    }

    /// The span is empty or one token, at which no wrap opens.
    pub fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.pieces.push((span, Order::Replace, text.into()));
    }

    pub fn apply(mut self, original: &str) -> Wrapped {
        self.pieces.sort_by(|one, other| (one.0.start, &one.1).cmp(&(other.0.start, &other.1)));
        let nowhere = Span::new(0, 0);
        let mut places = vec![Place { opening: nowhere, whole: nowhere }; self.count];
        let (mut text, mut copied) = (String::new(), 0);
        for (span, order, piece) in &self.pieces {
            text.extend([&original[copied..span.start], piece]);
            copied = span.end;
            match *order {
                Order::Open(.., number) => {
                    let opening = Span::new(text.len() - piece.len(), text.len());
                    places[number] = Place { opening, whole: opening };
                }
                Order::Close(Reverse((.., number))) => places[number].whole.end = text.len(),
                Order::Replace => {}
            }
        }
        Wrapped { text: text + &original[copied..], places }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wraps_nest_by_span_and_then_by_layer_and_know_where_they_went() {
        let mut wraps = Wraps::default();
        wraps.wrap(Span::new(0, 1), 0, "<", ">");
        let inner = wraps.wrap(Span::new(0, 3), 2, "f(", ")");
        wraps.wrap(Span::new(0, 3), 1, "[", "]");
        wraps.replace(Span::new(1, 2), ", ");
        let Wrapped { text, places } = wraps.apply("a+b;");
        assert_eq!(text, "[f(<a>, b)];");
        assert_eq!([places[inner].opening, places[inner].whole].map(|span| &text[span.range()]), ["f(", "f(<a>, b)"]);
    }
}
