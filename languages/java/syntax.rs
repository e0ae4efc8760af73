//! What Java is, as far as mutants go. An edit that the text alone shows to be unviable is never made.

use std::sync::LazyLock;

use tree_sitter::{Node, Parser, Tree};

use super::tree::{self, LOOPS, parent_is};
use super::{arid, empty};
use crate::model::{Operator, Shape, Source, Span};
use crate::mutate::{
    Comment, Edit, Grammar, Region, Site, SiteKind, Spelling, Syntax, guard_of_failure, parts, span_of,
};

pub struct JavaSyntax;

static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::new(tree_sitter_java::LANGUAGE, include_str!("sites.scm")));

const SPELLING: Spelling = Spelling {
    truth: "true",
    falsehood: "false",
    // javac refuses the body of `while (false)` as unreachable.
    loop_exit: "Boolean.FALSE",
    no_statement: ";",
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
    fn grammar(&self, _path: &str) -> &'static Grammar {
        &GRAMMAR
    }

    fn spelling(&self) -> &'static Spelling {
        &SPELLING
    }

    fn parse(&self, parser: &mut Parser, source: &Source) -> Tree {
        tree::parse_with(parser, &source.text)
    }

    fn emptied(&self, literal: &Site) -> Option<String> {
        empty::literal(literal)
    }

    fn empty_values(&self, returned: &Site) -> Vec<String> {
        empty::values(returned)
    }

    fn empty_bodies(&self, function: &Site) -> Vec<String> {
        empty::bodies(function)
    }

    fn review(&self, site: &Site, edit: Edit) -> Option<Edit> {
        let node = site.node;
        let is_sound = match site.kind {
            SiteKind::Binary | SiteKind::Assignment if edit.operator != Operator::Comparison => !joins_strings(node),
            SiteKind::Number => has_successor(site.text()),
            SiteKind::Unary => !matches!(edit.replacement.as_str(), "2147483648" | "9223372036854775808L"),
            SiteKind::Statement => !tree::is_value_of_switch(node) && !sets_final_field(site),
            SiteKind::Arm => is_deletable_arm(site),
            SiteKind::Call => !is_statement(node) && site.part_text("receiver") != Some("super"),
            _ => true,
        };
        is_sound.then(|| mended(site, edit))
    }

    fn regions(&self, tree: &Tree, source: &Source, _comments: &[Comment]) -> Vec<Region> {
        arid::regions(tree.root_node(), &source.text)
    }

    fn is_fork(&self, node: Node, _source: &Source) -> bool {
        matches!(node.kind(), "if_statement" | "ternary_expression" | "case" | "guard" | "catch_clause" | "&&" | "||")
            || LOOPS.contains(&node.kind())
    }

    fn error_path(&self, node: Node, _source: &Source) -> Option<Span> {
        match node.kind() {
            "throw_statement" | "catch_clause" => Some(span_of(node)),
            "if_statement" => guard_of_failure(node, |last| last.kind() == "throw_statement"),
            _ => None,
        }
    }
}

fn mended(site: &Site, mut edit: Edit) -> Edit {
    if edit.shape == Shape::Statement && parent_is(site.node, "switch_rule") {
        edit.replacement = "{}".to_owned();
    }
    // `a+-b` must not become `a--b`.
    if let (Operator::Arithmetic, Some(op), Some(right)) = (edit.operator, site.part("op"), site.part("right")) {
        let at = op.end_byte() - site.node.start_byte();
        if op.end_byte() == right.start_byte() && matches!(edit.replacement.get(at - 1..=at), Some("++" | "--")) {
            edit.replacement.insert(at, ' ');
        }
    }
    edit
}

fn is_statement(expression: Node) -> bool {
    expression
        .parent()
        .is_some_and(|parent| parent.kind() == "expression_statement" && !tree::is_value_of_switch(parent))
}

/// Whether this is a `+` or `+=` that has a string literal among its terms.
pub fn joins_strings(node: Node) -> bool {
    let is_string = |term: Node| match term.kind() {
        "string_literal" => true,
        "parenthesized_expression" => parts(term).any(joins_strings),
        _ => joins_strings(term),
    };
    node.child_by_field_name("operator").is_some_and(|operator| matches!(operator.kind(), "+" | "+="))
        && ["right", "left"].iter().filter_map(|side| node.child_by_field_name(side)).any(is_string)
}

/// Whether the next number fits this literal's type. A name that was only parsed as a number has none.
fn has_successor(literal: &str) -> bool {
    const GREATEST: &[&str] = &[
        "2147483647",
        "2147483648",
        "0xffffffff",
        "9223372036854775807l",
        "9223372036854775808l",
        "0xffffffffffffffffl",
    ];
    literal.starts_with(|first: char| first.is_ascii_digit() || first == '.')
        && !GREATEST.contains(&literal.to_lowercase().replace('_', "").as_str())
}

fn sets_final_field(statement: &Site) -> bool {
    let Some(target) = statement.node.named_child(0).and_then(|assignment| assignment.child_by_field_name("left"))
    else {
        return false;
    };
    let name = statement.text_of(target).trim_start_matches("this.");
    let Some(owner) = tree::enclosing(target, &["method_declaration", "constructor_declaration", "static_initializer"])
    else {
        return false;
    };
    let declares = |node: Node| node.child_by_field_name("name").is_some_and(|own| statement.text_of(own) == name);
    let is_local = |node: Node| matches!(node.kind(), "formal_parameter" | "variable_declarator") && declares(node);
    let is_shadowed = target.kind() == "identifier" && tree::descendants(owner).any(is_local);
    let is_it = |member: Node| tree::has_modifier(member, "final") && parts(member).any(declares);
    !is_shadowed && owner.parent().is_some_and(|class| parts(class).any(is_it))
}

fn is_deletable_arm(arm: &Site) -> bool {
    let is_default =
        |arm: Node| parts(arm).any(|part| part.kind() == "switch_label" && tree::holds(part, &["default"]));
    let Some(cases) = arm.node.parent() else { return false };
    let stays_exhaustive = parts(cases).any(is_default) || cases.parent().is_some_and(tree::is_switch_statement);
    stays_exhaustive && !is_default(arm.node)
}
