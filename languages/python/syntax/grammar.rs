//! Implements [`Syntax`] with Python's grammar and spelling.

use std::sync::LazyLock;

use tree_sitter::{Node, Parser, Tree};

use super::declarations;
use super::node_kinds::NODE_KINDS;
use super::{arid, empty_values, misparses, pragmas, review};
use crate::model::{Source, Span};
use crate::mutate::{
    Comment, Declaration, Edit, Grammar, NodeKinds, Region, Site, Spelling, Syntax, TextRole, child_nodes, error_guard,
    span_of,
};

static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::new(tree_sitter_python::LANGUAGE, include_str!("sites.scm")));

#[rustfmt::skip]
static SPELLING: Spelling = Spelling {
    true_literal: "True",
    false_literal: "False",
    loop_exit: "False",
    empty_statement: "pass",
    equal_values: &[],
    dropped_methods: &[
        "strip", "lstrip", "rstrip", "removeprefix", "removesuffix", "casefold", "capitalize", "title", "copy",
        "filter", "sorted", "reversed", "abs",
    ],
    swapped_methods: &[
        ("min", "max"), ("any", "all"), ("startswith", "endswith"), ("upper", "lower"), ("floor", "ceil"),
        ("ljust", "rjust"),
    ],
};

/// The rules from which mutants of Python are made.
pub struct PythonSyntax;

impl Syntax for PythonSyntax {
    fn grammar(&self, _source: &Source) -> &'static Grammar {
        &GRAMMAR
    }

    fn spelling(&self) -> &'static Spelling {
        &SPELLING
    }

    fn node_kinds(&self) -> &'static NodeKinds {
        &NODE_KINDS
    }

    fn parse(&self, parser: &mut Parser, source: &Source) -> Tree {
        misparses::parse(parser, &source.text)
    }

    fn empty_literal(&self, literal: &Site) -> Option<String> {
        let empty = match literal.node.kind() {
            "list" => "[]",
            "tuple" => "()",
            "dictionary" => "{}",
            "set" => "set()",
            _ => return emptied_string(literal),
        };
        child_nodes(literal.node).next().map(|_| empty.to_owned())
    }

    fn empty_values(&self, returned: &Site) -> Vec<String> {
        empty_values::empty_values(returned)
    }

    fn empty_bodies(&self, function: &Site) -> Vec<String> {
        empty_values::empty_bodies(function)
    }

    fn adjust_edit(&self, site: &Site, edit: Edit) -> Option<Edit> {
        review::review(site, edit)
    }

    fn regions(&self, tree: &Tree, source: &Source, comments: &[Comment]) -> Vec<Region> {
        let mut regions = arid::regions(tree.root_node(), source);
        regions.extend(pragmas::regions(source, comments));
        regions
    }

    fn declarations<'a>(
        &self,
        root: Node<'a>,
        source: &'a Source,
        is_test_code: &dyn Fn(Node) -> bool,
    ) -> Vec<Declaration<'a>> {
        declarations::find(root, source, is_test_code(root))
    }

    fn text_role(&self, node: Node, source: &Source) -> TextRole {
        declarations::text_role(node, source)
    }

    fn documentation_accessors(&self) -> &'static [&'static str] {
        &["__doc__", "getdoc"]
    }

    fn is_branch_point(&self, node: Node, source: &Source) -> bool {
        match node.kind() {
            "if_statement" | "elif_clause" | "conditional_expression" | "if_clause" | "boolean_operator" => true,
            "for_statement" | "while_statement" | "for_in_clause" | "except_clause" => true,
            "case_clause" => child_nodes(node).next().is_some_and(|pattern| source.slice(span_of(pattern)) != "_"),
            _ => false,
        }
    }

    fn error_path(&self, node: Node, _source: &Source) -> Option<Span> {
        match node.kind() {
            "raise_statement" | "except_clause" => Some(span_of(node)),
            "if_statement" | "elif_clause" => error_guard(node, |last| last.kind() == "raise_statement"),
            _ => None,
        }
    }
}

/// Returns an empty string with the literal's own kind of quote, since the other kind could end an enclosing f-string.
fn emptied_string(literal: &Site) -> Option<String> {
    let (prefix, quoted) = literal.text().split_at(literal.text().find(['"', '\''])?);
    let is_piece = literal.node.parent()?.kind() == "concatenated_string";
    let is_empty = literal.node.kind() == "string" && literal.node.named_child_count() == 2;
    let bytes = if prefix.contains(['b', 'B']) { "b" } else { "" };
    (!is_piece && !is_empty).then(|| format!("{bytes}{}", quoted[..1].repeat(2)))
}
