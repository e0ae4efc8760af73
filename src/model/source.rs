//! A source file, and the two ways to point into it: by bytes, and by line and column.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::encoding::SourceEncoding;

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

    /// Returns the one of these spans that holds this one. They are sorted, and do not overlap.
    pub fn enclosing(self, spans: &[Span]) -> Option<Span> {
        let begun = spans.partition_point(|span| span.start <= self.start);
        spans[..begun].last().copied().filter(|span| span.contains(self))
    }

    /// Returns whether this span's first byte lies in one of these, which are sorted as for [`Self::enclosing`].
    pub fn starts_in(self, spans: &[Span]) -> bool {
        Self::new(self.start, self.start + 1).enclosing(spans).is_some()
    }

    /// Returns the spans that lie inside no other, sorted as [`Self::enclosing`] needs them.
    pub fn outermost(spans: impl IntoIterator<Item = Span>) -> Vec<Span> {
        let mut spans = Vec::from_iter(spans);
        spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
        spans.dedup_by(|inner, outer| outer.contains(*inner));
        spans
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
    /// The file's decoded content, with any byte-order mark and CRLF. A bare CR that ends a line has become LF.
    pub text: String,
    /// The encoding in which the file is saved.
    pub encoding: SourceEncoding,
    line_starts: Vec<usize>,
    /// The offsets in `text` of the line ends that are a bare CR in the file.
    bare_returns: Vec<usize>,
    /// The end of each character that is not ASCII, as an offset in bytes and one in UTF-16 units.
    wide_ends: Vec<(usize, usize)>,
}

/// Why a file's content cannot be used as a [`Source`].
#[derive(Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The file or its build declares an encoding of this name, which is not known.
    UnknownEncoding(String),
    /// This line has bytes that are not valid in the encoding.
    InvalidBytes { encoding: &'static str, line: usize },
    /// Encoding the text again gives other bytes, so a mutant would change more than its own code.
    NotReversible { encoding: &'static str },
}

impl Source {
    /// Makes a source, and indexes its lines.
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        let text = text.into();
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        let (mut wide_ends, mut surplus) = (Vec::new(), 0);
        if !text.is_ascii() {
            for (at, character) in text.char_indices().filter(|(_, character)| !character.is_ascii()) {
                let end = at + character.len_utf8();
                surplus += character.len_utf8() - character.len_utf16();
                wide_ends.push((end, end - surplus));
            }
        }
        let (encoding, bare_returns) = (SourceEncoding::UTF_8, Vec::new());
        Self { path: path.into(), text, encoding, line_starts, bare_returns, wide_ends }
    }

    /// Decodes a file's content from the named encoding, or else from UTF-8. With `cr_ends_lines`, each CR that no LF
    /// follows becomes LF.
    pub fn decode(
        path: &str,
        content: &[u8],
        encoding: Option<&str>,
        cr_ends_lines: bool,
    ) -> Result<Self, DecodeError> {
        let named =
            |name: &str| SourceEncoding::named(name).ok_or_else(|| DecodeError::UnknownEncoding(name.to_owned()));
        let encoding = encoding.map_or(Ok(SourceEncoding::UTF_8), named)?;
        let of_text = |text: String| {
            let is_bare = |at: &usize| cr_ends_lines && !text[at + 1..].starts_with('\n');
            let bare_returns = Vec::from_iter(text.match_indices('\r').map(|(at, _)| at).filter(is_bare));
            let text = with_line_ends(text, &bare_returns, "\n");
            Self { encoding, bare_returns, ..Self::new(path, text) }
        };
        match encoding.decode(content) {
            Ok(text) if *encoding.encode(&text) == *content => Ok(of_text(text)),
            Ok(_) => Err(DecodeError::NotReversible { encoding: encoding.name() }),
            Err(valid) => {
                Err(DecodeError::InvalidBytes { encoding: encoding.name(), line: of_text(valid).line_starts.len() })
            }
        }
    }

    /// Returns the bytes with which an edited or instrumented text of this file must be saved.
    pub fn encode<'a>(&self, text: &'a str) -> Cow<'a, [u8]> {
        self.encoding.encode(text)
    }

    /// Returns the file's bytes with one span replaced. All other bytes, line ends included, are as in the file.
    pub fn edited_file(&self, span: Span, replacement: &str) -> Vec<u8> {
        let mut text = with_line_ends(self.text.clone(), &self.bare_returns, "\r");
        text.replace_range(span.range(), replacement);
        self.encode(&text).into_owned()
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

    /// Returns the text of a line's [span](Self::line_span).
    pub fn line_text(&self, line: usize) -> &str {
        self.slice(self.line_span(line))
    }

    /// Converts a byte offset to a line and a column.
    pub fn position(&self, offset: usize) -> Position {
        let line = self.line_of(offset);
        Position { line, column: self.units_before(offset) - self.units_before(self.line_starts[line - 1]) + 1 }
    }

    fn units_before(&self, offset: usize) -> usize {
        let earlier = &self.wide_ends[..self.wide_ends.partition_point(|&(bytes, _)| bytes <= offset)];
        earlier.last().map_or(offset, |(bytes, units)| units + offset - bytes)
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
        let wanted = self.units_before(line.start).saturating_add(position.column.saturating_sub(1));
        let earlier = &self.wide_ends[..self.wide_ends.partition_point(|&(_, units)| units <= wanted)];
        let offset = earlier.last().map_or(wanted, |(bytes, units)| bytes.saturating_add(wanted - units));
        self.text.ceil_char_boundary(offset.min(line.end))
    }

    /// Returns the whole text with one span replaced.
    pub fn edited(&self, span: Span, replacement: &str) -> String {
        [&self.text[..span.start], replacement, &self.text[span.end..]].concat()
    }
}

/// Replaces the one-byte line end at each of these offsets.
fn with_line_ends(mut text: String, offsets: &[usize], line_end: &str) -> String {
    offsets.iter().for_each(|&at| text.replace_range(at..=at, line_end));
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_the_encoding_and_the_line_ends_of_the_file() {
        let content = b"\xe9\x80\ra < b\r\nc\r";
        let source = Source::decode("a", content, Some("latin-1"), true).unwrap();
        assert_eq!((&*source.text, source.line_count()), ("é\u{80}\na < b\r\nc\n", 3));
        assert_eq!(source.edited_file(Span::new(7, 8), "<="), b"\xe9\x80\ra <= b\r\nc\r");
        assert_eq!(Source::decode("a", b"a\rb", None, false).unwrap().text, "a\rb");
    }

    #[test]
    fn content_that_cannot_be_written_back_is_refused() {
        let error = |content: &[u8], encoding| Source::decode("a", content, encoding, true).unwrap_err();
        assert_eq!(error(b"a\rb\n\xe9", None), DecodeError::InvalidBytes { encoding: "UTF-8", line: 3 });
        assert_eq!(error(b"a", Some("rot13")), DecodeError::UnknownEncoding("rot13".to_owned()));
        // Shift_JIS has two codes for this character.
        assert_eq!(error(b"\x87\x90", Some("cp932")), DecodeError::NotReversible { encoding: "Shift_JIS" });
    }

    #[test]
    fn columns_count_utf16_units_and_lead_back_to_the_bytes() {
        let source = Source::new("a", "one\r\né🥐 x");
        let span = Span::new(source.text.len() - 1, source.text.len());
        let location = source.location(span);
        assert_eq!(location.start, Position { line: 2, column: 5 });
        assert_eq!(location.end, Position { line: 2, column: 6 });
        assert_eq!(source.span(location), span);
        let offsets = [1, 2, 3, 4, 99].map(|column| source.offset(Position { line: 2, column }));
        assert_eq!(offsets, [5, 7, 11, 11, 13]);
    }
}
