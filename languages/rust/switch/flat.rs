//! Code on one line and without comments, so that a copy of it moves no line number. Tests can see those.

use tree_sitter::Tree;

use crate::model::{Source, Span};
use crate::mutate::descendants;
use crate::rust::syntax;

/// Marks a byte that is left out. UTF-8 never holds it.
const GAP: u8 = 0xFF;

/// As long as its source, so that the same spans fit both.
pub struct Flat(Vec<u8>);

impl Flat {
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

    /// For an expression that is not in the source.
    pub fn expression(text: &str) -> String {
        if !text.contains('\n') {
            return text.to_owned();
        }
        let opening = "fn f() { ";
        let source = Source::new("", format!("{opening}{text} }}"));
        Self::new(&syntax::parse(&source), &source).text(Span::new(opening.len(), opening.len() + text.len()))
    }

    pub fn text(&self, span: Span) -> String {
        let mut bytes = self.0[span.range()].to_vec();
        bytes.dedup_by(|next, last| *next == GAP && *last == GAP);
        bytes.iter_mut().filter(|byte| **byte == GAP).for_each(|gap| *gap = b' ');
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub fn length(&self, span: Span) -> usize {
        self.0[span.range()].iter().filter(|&&byte| byte != GAP).count()
    }
}
