//! Python's grammar and spelling.

use std::sync::LazyLock;

use tree_sitter::{Node, Parser, Tree};

use super::{arid, misparses, pragmas, results, review};
use crate::model::{Source, Span};
use crate::mutate::{
    Comment, Edit, Grammar, Region, Site, Spelling, Syntax, guard_of_failure, outwards, parts, span_of,
};

static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::new(tree_sitter_python::LANGUAGE, include_str!("sites.scm")));

#[rustfmt::skip]
static SPELLING: Spelling = Spelling {
    truth: "True",
    falsehood: "False",
    loop_exit: "False",
    no_statement: "pass",
    dropped_methods: &[
        "strip", "lstrip", "rstrip", "removeprefix", "removesuffix", "casefold", "capitalize", "title", "copy",
        "filter", "sorted", "reversed", "abs",
    ],
    swapped_methods: &[
        ("min", "max"), ("any", "all"), ("startswith", "endswith"), ("upper", "lower"), ("floor", "ceil"),
        ("ljust", "rjust"),
    ],
};

pub struct PythonSyntax;

impl Syntax for PythonSyntax {
    fn grammar(&self, _path: &str) -> &'static Grammar {
        &GRAMMAR
    }

    fn spelling(&self) -> &'static Spelling {
        &SPELLING
    }

    fn parse(&self, parser: &mut Parser, source: &Source) -> Tree {
        misparses::parse(parser, &source.text)
    }

    fn emptied(&self, literal: &Site) -> Option<String> {
        let empty = match literal.node.kind() {
            "list" => "[]",
            "tuple" => "()",
            "dictionary" => "{}",
            "set" => "set()",
            _ => return emptied_string(literal),
        };
        parts(literal.node).next().map(|_| empty.to_owned())
    }

    fn empty_values(&self, returned: &Site) -> Vec<String> {
        results::empty_values(returned)
    }

    fn empty_bodies(&self, function: &Site) -> Vec<String> {
        results::empty_bodies(function)
    }

    fn review(&self, site: &Site, edit: Edit) -> Option<Edit> {
        review::review(site, edit)
    }

    fn regions(&self, tree: &Tree, source: &Source, comments: &[Comment]) -> Vec<Region> {
        let mut regions = arid::regions(tree.root_node(), source);
        regions.extend(pragmas::regions(source, comments));
        regions
    }

    fn is_fork(&self, node: Node, source: &Source) -> bool {
        match node.kind() {
            "if_statement" | "elif_clause" | "conditional_expression" | "if_clause" | "boolean_operator" => true,
            "for_statement" | "while_statement" | "for_in_clause" | "except_clause" => true,
            "case_clause" => parts(node).next().is_some_and(|pattern| source.slice(span_of(pattern)) != "_"),
            _ => false,
        }
    }

    fn error_path(&self, node: Node, _source: &Source) -> Option<Span> {
        match node.kind() {
            "raise_statement" | "except_clause" => Some(span_of(node)),
            "if_statement" | "elif_clause" => guard_of_failure(node, |last| last.kind() == "raise_statement"),
            _ => None,
        }
    }
}

/// It keeps its kind of quote, since inside an f-string the other kind may end the text.
fn emptied_string(literal: &Site) -> Option<String> {
    let (prefix, quoted) = literal.text().split_at(literal.text().find(['"', '\''])?);
    let is_piece = literal.node.parent()?.kind() == "concatenated_string";
    let is_empty = literal.node.kind() == "string" && literal.node.named_child_count() == 2;
    let bytes = if prefix.contains(['b', 'B']) { "b" } else { "" };
    (!is_piece && !is_empty).then(|| format!("{bytes}{}", quoted[..1].repeat(2)))
}

/// The function, lambda or class in whose scope a node runs.
pub fn scope_of(node: Node) -> Option<Node> {
    outwards(node).skip(1).find(|outer| opens_scope(*outer))
}

pub fn opens_scope(node: Node) -> bool {
    matches!(node.kind(), "function_definition" | "lambda" | "class_definition")
}

/// Visits nodes in source order, and goes into those for which `visit` says so.
pub fn walk<'a>(root: Node<'a>, mut visit: impl FnMut(Node<'a>) -> bool) {
    let mut cursor = root.walk();
    loop {
        if visit(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}
