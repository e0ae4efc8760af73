//! Puts code on one line without its comments, so that inserting a copy of it changes no line number.

use tree_sitter::Tree;

use crate::model::{Source, Span};
use crate::mutate::descendants;
use crate::rust::syntax;

/// Stands for a byte of white space or of a comment. It never occurs in UTF-8.
const GAP: u8 = 0xFF;

/// A file's text with its white space and comments blanked out. The source's spans apply to it unchanged.
pub struct SingleLineText(Vec<u8>);

impl SingleLineText {
    /// Blanks out the comments, and the white space outside literals.
    pub fn new(tree: &Tree, source: &Source) -> Self {
        let original = source.text.as_bytes();
        let mut bytes: Vec<u8> =
            original.iter().map(|&byte| if byte.is_ascii_whitespace() { GAP } else { byte }).collect();
        for node in descendants(tree.root_node()) {
            if node.kind().ends_with("_literal") {
                bytes[node.byte_range()].copy_from_slice(&original[node.byte_range()]);
            }
            for comment in node.children(&mut node.walk()).filter(|child| child.kind().ends_with("_comment")) {
                bytes[comment.byte_range()].fill(GAP);
            }
        }
        Self(bytes)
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
        let mut bytes = self.0[span.range()].to_vec();
        bytes.dedup_by(|next, last| *next == GAP && *last == GAP);
        bytes.iter_mut().filter(|byte| **byte == GAP).for_each(|gap| *gap = b' ');
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Returns the size of the code in a span, without its gaps.
    pub fn code_bytes(&self, span: Span) -> usize {
        self.0[span.range()].iter().filter(|&&byte| byte != GAP).count()
    }
}
