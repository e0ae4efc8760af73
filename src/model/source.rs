//! A source file, and the two ways to point into it: by bytes, and by line and column.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};

/// A range of bytes in [`Source::text`]. The end is exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// Makes the span from `start` up to, but not including, `end`.
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// Returns the span as a range for slicing.
    pub fn range(self) -> std::ops::Range<usize> {
        self.start..self.end
    }

    /// Returns whether `inner` lies wholly inside this span.
    pub fn contains(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }
}

impl From<std::ops::Range<usize>> for Span {
    fn from(range: std::ops::Range<usize>) -> Self {
        Self::new(range.start, range.end)
    }
}

/// A line and a column, both from 1. The column counts UTF-16 units, as the report's schema requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A range of text, by lines and columns. The end is exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub start: Position,
    pub end: Position,
}

/// A source file's path and text, with an index of its lines.
#[derive(Debug)]
pub struct Source {
    /// The file's path relative to the root, with `/`.
    pub path: String,
    /// The file's exact content, including any byte-order mark and CRLF.
    pub text: String,
    /// The encoding in which the file is saved.
    pub encoding: &'static Encoding,
    line_starts: Vec<usize>,
}

impl Source {
    /// Makes a source, and indexes its lines.
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        let text = text.into();
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Self { path: path.into(), text, encoding: UTF_8, line_starts }
    }

    /// Returns the bytes with which an edited or instrumented text of this file must be saved.
    pub fn encode<'a>(&self, text: &'a str) -> Cow<'a, [u8]> {
        self.encoding.encode(text).0
    }

    /// Returns the text of a span.
    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    /// Returns the line, from 1, that holds a byte offset.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// Returns the number of lines. A final line break does not start another.
    pub fn line_count(&self) -> usize {
        self.line_of(self.text.len().saturating_sub(1))
    }

    /// Returns the span of a line with its line break, or an empty span past the last line.
    pub fn line_span(&self, line: usize) -> Span {
        let start_of = |index: usize| *self.line_starts.get(index).unwrap_or(&self.text.len());
        Span::new(start_of(line - 1), start_of(line))
    }

    /// Converts a byte offset to a line and a column.
    pub fn position(&self, offset: usize) -> Position {
        let line = self.line_of(offset);
        let before = &self.text[self.line_starts[line - 1]..offset];
        Position { line, column: before.encode_utf16().count() + 1 }
    }

    /// Converts a span to lines and columns.
    pub fn location(&self, span: Span) -> Location {
        Location { start: self.position(span.start), end: self.position(span.end) }
    }

    /// Converts lines and columns to a span. A position past the end of its line is moved back to that end.
    pub fn span(&self, location: Location) -> Span {
        Span::new(self.offset(location.start), self.offset(location.end))
    }

    fn offset(&self, position: Position) -> usize {
        let line = self.line_span(position.line.max(1));
        let mut column = 1;
        for (at, character) in self.slice(line).char_indices() {
            if column >= position.column {
                return line.start + at;
            }
            column += character.len_utf16();
        }
        line.end
    }

    /// Returns the whole text with one span replaced.
    pub fn edited(&self, span: Span, replacement: &str) -> String {
        [&self.text[..span.start], replacement, &self.text[span.end..]].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16_units_and_lead_back_to_the_bytes() {
        let source = Source::new("a", "one\r\né🥐 x");
        let span = Span::new(source.text.len() - 1, source.text.len());
        let location = source.location(span);
        assert_eq!(location.start, Position { line: 2, column: 5 });
        assert_eq!(location.end, Position { line: 2, column: 6 });
        assert_eq!(source.span(location), span);
    }
}
