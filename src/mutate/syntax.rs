//! The trait by which a language describes its syntax: its grammar, its mutation sites, and how it spells values.

use tree_sitter::{Language, Node, Parser, Query, Tree};

use super::declarations::{Declaration, TextRole};
use super::node_kinds::NodeKinds;
use super::regions::{Comment, Region};
use super::site::{Edit, Site};
use crate::model::{Source, Span};

/// All that mutant generation needs to know about one language.
pub trait Syntax: Sync {
    /// Returns the grammar for a file of this language.
    fn grammar(&self, source: &Source) -> &'static Grammar;

    /// Returns how the language writes the constants and methods that the operators use.
    fn spelling(&self) -> &'static Spelling;

    /// Returns the grammar's names for the nodes that shared rules look for.
    fn node_kinds(&self) -> &'static NodeKinds;

    /// Parses a source into a tree whose spans fit it. A language whose grammar misreads some code may parse an altered
    /// copy of the same length, since all text is taken from the source.
    fn parse(&self, parser: &mut Parser, source: &Source) -> Tree {
        parser.parse(&source.text, None).expect("the parser has a language and no time limit")
    }

    /// Returns the code that a file's `tree` holds only as tokens, such as the arguments of Rust's macros.
    /// Each entry opens code that the one before it has left closed.
    fn embedded_code(&self, _tree: &Tree, _source: &Source) -> Vec<EmbeddedCode> {
        Vec::new()
    }

    /// Returns the empty counterpart of a `@string` or `@collection` site, or `None` to leave the site alone.
    fn empty_literal(&self, literal: &Site) -> Option<String>;

    /// Returns the replacements for a `@returned` site, which are the empty values of the function's type.
    fn empty_values(&self, returned: &Site) -> Vec<String>;

    /// Returns the replacements for the `@body` of a `@function` site.
    fn empty_bodies(&self, function: &Site) -> Vec<String>;

    /// Checks an edit that an operator has proposed. Returns it, with its span or text fixed if needed, or `None` to
    /// drop it.
    fn adjust_edit(&self, _site: &Site, edit: Edit) -> Option<Edit> {
        Some(edit)
    }

    /// Returns whether types usually say if the value before an `@optional` site's operator can be missing.
    fn types_say_if_missing(&self, _optional: &Site) -> bool {
        false
    }

    /// Returns the regions that a query cannot find, such as those between two comments.
    fn regions(&self, _tree: &Tree, _source: &Source, _comments: &[Comment]) -> Vec<Region> {
        Vec::new()
    }

    /// Returns the spans of the tests that are written inside a source file.
    fn tests(&self, _tree: &Tree, _source: &Source) -> Vec<Span> {
        Vec::new()
    }

    /// Returns the declarations outside functions that run no code, and matter only where their names are used.
    /// A change to any other code outside functions counts for all that loads the file.
    fn declarations<'a>(
        &self,
        _root: Node<'a>,
        _source: &'a Source,
        _is_test_code: &dyn Fn(Node) -> bool,
    ) -> Vec<Declaration<'a>> {
        Vec::new()
    }

    /// Returns what a change to a node's text can affect. It is asked of every node, from the root down.
    fn text_role(&self, node: Node, _source: &Source) -> TextRole {
        if self.node_kinds().comments.contains(node) { TextRole::Comment } else { TextRole::Code }
    }

    /// Returns the names by which running code reads the documentation of other code.
    fn documentation_accessors(&self) -> &'static [&'static str] {
        &[]
    }

    /// Returns whether a node or token adds to its function's cyclomatic complexity, as a branch, a loop, a case, an
    /// exception handler or a short-circuit operator does.
    fn is_branch_point(&self, node: Node, source: &Source) -> bool;

    /// Returns a node's span if it raises or handles an error, or is the condition that leads straight to one.
    fn error_path(&self, node: Node, source: &Source) -> Option<Span>;
}

/// A second reading of a file, in which some parts that were mere tokens are parsed as code.
pub struct EmbeddedCode {
    /// The whole file's tree.
    pub tree: Tree,
    /// The parts that were tokens. Regions that earlier readings found inside them no longer apply.
    pub opened: Vec<Span>,
    /// The code in those parts, in source order. Only it gets mutants from this reading.
    pub code: Vec<Span>,
    /// The regions in those parts that the query cannot find.
    pub regions: Vec<Region>,
}

/// A tree-sitter grammar, with the compiled query that finds its mutation sites.
pub struct Grammar {
    pub language: Language,
    pub(super) sites: Query,
}

impl Grammar {
    /// Compiles `sites`, a query with the capture names that `captures.rs` lists. Panics if the query is invalid.
    pub fn new(language: impl Into<Language>, sites: &str) -> Self {
        let language = language.into();
        let sites = Query::new(&language, sites).unwrap_or_else(|error| panic!("sites.scm is invalid: {error}"));
        Self { language, sites }
    }
}

/// How a language writes the constants and the well-known methods that the operators use.
pub struct Spelling {
    /// The literal for true.
    pub true_literal: &'static str,
    /// The literal for false.
    pub false_literal: &'static str,
    /// A loop condition that is false and still compiles.
    pub loop_exit: &'static str,
    /// The text that replaces a deleted statement.
    pub empty_statement: &'static str,
    /// Sets of ways to write one value, without white space.
    pub equal_values: &'static [&'static [&'static str]],
    /// The methods whose call can be replaced by its receiver, such as `trim`.
    pub dropped_methods: &'static [&'static str],
    /// Pairs of methods that replace each other, such as `min` and `max`.
    pub swapped_methods: &'static [(&'static str, &'static str)],
}

/// Parses a source file into the tree from which its mutants are made.
pub fn parse(syntax: &dyn Syntax, source: &Source) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(&syntax.grammar(source).language).expect("the grammars are built with this tree-sitter");
    syntax.parse(&mut parser, source)
}
