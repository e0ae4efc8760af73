//! Puts code on one line without its comments, so that inserting a copy of it changes no line number.

use tree_sitter::Tree;

use crate::model::{Source, Span};
use crate::mutate::{descendants, span_of};
use crate::rust::syntax;

/// Stands for a byte of white space or of a comment. It never occurs in UTF-8.
const GAP: u8 = 0xFF;

/// A file's text with its white space and comments blanked out. The source's spans apply to it unchanged.
pub struct SingleLineText {
    bytes: Vec<u8>,
    /// The string literals that span several lines, in source order, each with an equal one on a single line.
    strings: Vec<(Span, String)>,
}

impl SingleLineText {
    /// Blanks out the comments, and the white space outside literals.
    pub fn new(tree: &Tree, source: &Source) -> Self {
        let original = source.text.as_bytes();
        let mut bytes: Vec<u8> =
            original.iter().map(|&byte| if byte.is_ascii_whitespace() { GAP } else { byte }).collect();
        let mut strings = Vec::new();
        for node in descendants(tree.root_node()) {
            if node.kind().ends_with("string_literal") && source.slice(span_of(node)).contains('\n') {
                strings.push((span_of(node), escaped(source.slice(span_of(node)))));
            }
            if node.kind().ends_with("_literal") {
                bytes[node.byte_range()].copy_from_slice(&original[node.byte_range()]);
            }
            for comment in node.children(&mut node.walk()).filter(|child| child.kind().ends_with("_comment")) {
                bytes[comment.byte_range()].fill(GAP);
            }
        }
        Self { bytes, strings }
    }

    /// Returns an expression that is not part of a file, such as a mutant's replacement, on one line.
    pub fn of_expression(text: &str) -> String {
        if !text.contains('\n') {
            return text.to_owned();
        }
        let opening = "fn f() { ";
        let source = Source::new("", format!("{opening}{text} }}"));
        Self::new(&syntax::parse(&source), &source).slice(Span::new(opening.len(), opening.len() + text.len()))
    }

    /// Returns the code in a span, with one space for each gap.
    pub fn slice(&self, span: Span) -> String {
        let (mut bytes, mut copied) = (Vec::new(), span.start);
        for (string, on_one_line) in self.strings.iter().filter(|(string, _)| span.contains(*string)) {
            bytes.extend([&self.bytes[copied..string.start], on_one_line.as_bytes()].concat());
            copied = string.end;
        }
        bytes.extend(&self.bytes[copied..span.end]);
        bytes.dedup_by(|next, last| *next == GAP && *last == GAP);
        bytes.iter_mut().filter(|byte| **byte == GAP).for_each(|gap| *gap = b' ');
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Returns the end of the last token before an offset.
    pub fn end_of_token_before(&self, offset: usize) -> usize {
        self.bytes[..offset].iter().rposition(|&byte| byte != GAP).map_or(0, |last| last + 1)
    }

    /// Returns the size of the code in a span, without its gaps.
    pub fn code_bytes(&self, span: Span) -> usize {
        self.bytes[span.range()].iter().filter(|&&byte| byte != GAP).count()
    }
}

/// Returns a string literal of any kind with its line breaks escaped.
fn escaped(literal: &str) -> String {
    let literal = literal.replace("\r\n", "\n");
    let Some((prefix, rest)) = literal.split_once('"') else { return literal };
    let content = rest.rsplit_once('"').map_or(rest, |(content, _)| content);
    let (is_raw, mut text, mut letters) = (prefix.contains('r'), String::new(), content.chars().peekable());
    while let Some(letter) = letters.next() {
        match letter {
            '\n' => text.push_str(r"\n"),
            '\\' | '"' if is_raw => text.extend(['\\', letter]),
            '\\' if letters.peek() == Some(&'\n') => while letters.next_if(char::is_ascii_whitespace).is_some() {},
            '\\' => text.extend(std::iter::once(letter).chain(letters.next())),
            _ => text.push(letter),
        }
    }
    format!("{}\"{text}\"", prefix.replace(['r', '#'], ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_on_several_lines_keeps_its_value_on_one() {
        let code = "f(\"a\r\n b\\\n   c\\\\\n\", // d\n br#\"\\\"\n\"#)";
        assert_eq!(SingleLineText::of_expression(code), r#"f("a\n bc\\\n", b"\\\"\n")"#);
    }
}
