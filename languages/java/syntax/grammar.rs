//! Java's grammar and spelling, from which the shared operators make its mutants.

use std::sync::LazyLock;

use tree_sitter::{Node, Tree};

use super::declarations;
use super::node_kinds::NODE_KINDS;
use super::tree::LOOPS;
use super::{arid, empty, review};
use crate::model::{Source, Span};
use crate::mutate::{
    Comment, Declaration, Edit, Grammar, NodeKinds, Region, Site, Spelling, Syntax, error_guard, span_of,
};

/// The syntax of Java source files.
pub struct JavaSyntax;

static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::new(tree_sitter_java_orchard::LANGUAGE, include_str!("sites.scm")));

const SPELLING: Spelling = Spelling {
    true_literal: "true",
    false_literal: "false",
    // javac refuses the body of `while (false)` as unreachable.
    loop_exit: "Boolean.FALSE",
    empty_statement: ";",
    equal_values: &[&["false", "Boolean.FALSE"], &["true", "Boolean.TRUE"]],
    dropped_methods: &[
        "trim",
        "strip",
        "stripLeading",
        "stripTrailing",
        "substring",
        "filter",
        "sorted",
        "distinct",
        "reversed",
        "negate",
        "normalize",
        "takeWhile",
        "dropWhile",
    ],
    swapped_methods: &[
        ("min", "max"),
        ("anyMatch", "allMatch"),
        ("startsWith", "endsWith"),
        ("toUpperCase", "toLowerCase"),
        ("floor", "ceil"),
        ("isBefore", "isAfter"),
    ],
};

impl Syntax for JavaSyntax {
    fn grammar(&self, _source: &Source) -> &'static Grammar {
        &GRAMMAR
    }

    fn spelling(&self) -> &'static Spelling {
        &SPELLING
    }

    fn node_kinds(&self) -> &'static NodeKinds {
        &NODE_KINDS
    }

    fn empty_literal(&self, literal: &Site) -> Option<String> {
        empty::literal(literal)
    }

    fn empty_values(&self, returned: &Site) -> Vec<String> {
        empty::values(returned)
    }

    fn empty_bodies(&self, function: &Site) -> Vec<String> {
        empty::bodies(function)
    }

    fn adjust_edit(&self, site: &Site, edit: Edit) -> Option<Edit> {
        review::review(site, edit)
    }

    fn regions(&self, tree: &Tree, source: &Source, _comments: &[Comment]) -> Vec<Region> {
        arid::regions(tree.root_node(), &source.text)
    }

    fn declarations<'a>(
        &self,
        root: Node<'a>,
        source: &'a Source,
        is_test_code: &dyn Fn(Node) -> bool,
    ) -> Vec<Declaration<'a>> {
        declarations::find(root, source, is_test_code(root))
    }

    fn is_branch_point(&self, node: Node, _source: &Source) -> bool {
        matches!(node.kind(), "if_statement" | "ternary_expression" | "case" | "guard" | "catch_clause" | "&&" | "||")
            || LOOPS.contains(&node.kind())
    }

    fn error_path(&self, node: Node, _source: &Source) -> Option<Span> {
        match node.kind() {
            "throw_statement" | "catch_clause" => Some(span_of(node)),
            "if_statement" => error_guard(node, |last| last.kind() == "throw_statement"),
            _ => None,
        }
    }
}
