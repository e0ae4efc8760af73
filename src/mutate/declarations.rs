//! What a language says about its code, so that two versions of a file can be compared.

use std::ops::Range;

use tree_sitter::Node;

use crate::model::{NameScope, Source};

/// A declaration that runs no code, and matters only where its names are used. A function's body is no part of it.
pub struct Declaration<'a> {
    pub node: Node<'a>,
    pub names: Vec<String>,
    pub scope: NameScope,
    /// Text outside the node on which its meaning depends, such as the module that a name is imported from.
    pub origin: &'a str,
}

impl<'a> Declaration<'a> {
    /// Describes a declaration whose own tokens say all about it.
    pub fn new<'n>(node: Node<'a>, names: impl IntoIterator<Item = &'n str>, scope: NameScope) -> Self {
        Self { node, names: names.into_iter().map(str::to_owned).collect(), scope, origin: "" }
    }
}

/// What a change to a node's text can affect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextRole {
    Code,
    /// Nothing.
    Comment,
    /// The file's doctests.
    Documentation,
    /// The doctests, and the code around it.
    Docstring,
    /// The doctests, and the declaration around it, whether or not its function is called.
    DeclaredDocstring,
}

/// Returns whether a file has a name as a whole word outside a statement, as it does if it uses what that imports.
pub fn is_named_outside(source: &Source, statement: Node, name: &str) -> bool {
    let mut starts = source.text.match_indices(name).map(|(at, _)| at);
    starts.any(|at| is_whole_word(&source.text, at..at + name.len()) && !statement.byte_range().contains(&at))
}

/// Returns whether a range of a text is no part of a longer identifier.
pub fn is_whole_word(text: &str, range: Range<usize>) -> bool {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    !text[..range.start].ends_with(is_word) && !text[range.end..].starts_with(is_word)
}
