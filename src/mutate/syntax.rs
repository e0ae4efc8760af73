//! What a language is, as far as mutants go: its grammar, its sites and its spelling.

use tree_sitter::{Language, Node, Parser, Query, Tree};

use super::{Comment, Edit, Region, Site};
use crate::model::{Source, Span};

pub trait Syntax: Sync {
    /// The grammar for a file of this language.
    fn grammar(&self, path: &str) -> &'static Grammar;

    fn spelling(&self) -> &'static Spelling;

    /// A tree whose spans fit `source`. A language whose grammar misreads some code may parse a
    /// doctored copy of the same length, since all text is taken from the source.
    fn parse(&self, parser: &mut Parser, source: &Source) -> Tree {
        parser.parse(&source.text, None).expect("the parser has a language and no time limit")
    }

    /// The empty twin of a `@string` or `@collection` site.
    fn emptied(&self, literal: &Site) -> Option<String>;

    /// What a `@returned` site could be instead: the empty values of the function's type.
    fn empty_values(&self, returned: &Site) -> Vec<String>;

    /// What the `@body` of a `@function` site could be instead.
    fn empty_bodies(&self, function: &Site) -> Vec<String>;

    /// The last word on each edit: drop it, or mend its span or its text.
    fn review(&self, _site: &Site, edit: Edit) -> Option<Edit> {
        Some(edit)
    }

    /// The regions that a query cannot find, such as those between two comments.
    fn regions(&self, _tree: &Tree, _source: &Source, _comments: &[Comment]) -> Vec<Region> {
        Vec::new()
    }

    /// The tests that stand inside a source file.
    fn tests(&self, _tree: &Tree, _source: &Source) -> Vec<Span> {
        Vec::new()
    }

    /// Whether this node or token adds a way through its function: a branch, a loop, a case, a handler or a lazy operator.
    fn is_fork(&self, node: Node, source: &Source) -> bool;

    /// Its span, if it raises or handles an error, or is the condition that leads straight to one.
    fn error_path(&self, node: Node, source: &Source) -> Option<Span>;
}

pub struct Grammar {
    pub language: Language,
    pub(super) sites: Query,
}

impl Grammar {
    /// `sites` is a query in the vocabulary that [`super::marks`] lists.
    pub fn new(language: impl Into<Language>, sites: &str) -> Self {
        let language = language.into();
        let sites = Query::new(&language, sites).unwrap_or_else(|error| panic!("a query of sites is wrong: {error}"));
        Self { language, sites }
    }
}

pub struct Spelling {
    pub truth: &'static str,
    pub falsehood: &'static str,
    /// A loop condition that is false and still compiles.
    pub loop_exit: &'static str,
    /// What stands in for a deleted statement.
    pub no_statement: &'static str,
    /// Methods whose call can give way to its receiver.
    pub dropped_methods: &'static [&'static str],
    /// Pairs of names that take each other's place.
    pub swapped_methods: &'static [(&'static str, &'static str)],
}
