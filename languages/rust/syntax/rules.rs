//! How Rust is spelled, and which of the proposed edits are valid in it.

use std::sync::LazyLock;

use tree_sitter::{Node, Parser, Tree};

use super::declarations;
use super::node_kinds::NODE_KINDS;
use super::{arid, attributes, empty_values, grammar_gaps, macros};
use crate::model::{Operator, Source, Span};
use crate::mutate::{
    self, Comment, Declaration, Edit, EmbeddedCode, Grammar, NodeKinds, Region, RegionEffect, Site, SiteKind, Spelling,
    Syntax, TextRole, child_nodes, span_of,
};

static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::new(tree_sitter_rust::LANGUAGE, include_str!("sites.scm")));

static SPELLING: Spelling = Spelling {
    true_literal: "true",
    false_literal: "false",
    loop_exit: "false",
    empty_statement: "",
    equal_values: &[
        &["Default::default()", "Self::default()"],
        &["Vec::new()", "vec![]"],
        &["String::new()", "String::default()"],
    ],
    // `sort` works in place, so the `statement` operator already deletes it.
    dropped_methods: &[
        "trim",
        "trim_start",
        "trim_end",
        "filter",
        "rev",
        "abs",
        "skip",
        "take",
        "skip_while",
        "take_while",
    ],
    swapped_methods: &[
        ("min", "max"),
        ("min_by", "max_by"),
        ("min_by_key", "max_by_key"),
        ("any", "all"),
        ("starts_with", "ends_with"),
        ("strip_prefix", "strip_suffix"),
        ("to_uppercase", "to_lowercase"),
        ("to_ascii_uppercase", "to_ascii_lowercase"),
        ("floor", "ceil"),
        ("checked_add", "checked_sub"),
        ("saturating_add", "saturating_sub"),
        ("wrapping_add", "wrapping_sub"),
    ],
};

/// Rust's grammar and mutation rules.
pub struct RustSyntax;

impl Syntax for RustSyntax {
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
        grammar_gaps::parse(parser, source.text.as_bytes())
    }

    fn embedded_code(&self, tree: &Tree, source: &Source) -> Vec<EmbeddedCode> {
        let tests = self.tests(tree, source);
        let levels = macros::open(tree, source, |call| !tests.iter().any(|test| test.contains(call)), |_| true);
        let embedded = |macros::MacroLevel { tree, calls }| EmbeddedCode {
            opened: calls.iter().map(|call| call.tokens).collect(),
            code: calls.iter().flat_map(|call| call.code()).collect(),
            regions: calls.iter().flat_map(|call| arid::regions_in_macro(call, &tree, source)).collect(),
            tree,
        };
        levels.into_iter().map(embedded).collect()
    }

    fn empty_literal(&self, literal: &Site) -> Option<String> {
        empty_values::for_literal(literal)
    }

    fn empty_values(&self, returned: &Site) -> Vec<String> {
        empty_values::for_returned(returned)
    }

    fn empty_bodies(&self, function: &Site) -> Vec<String> {
        empty_values::for_body(function)
    }

    fn adjust_edit(&self, site: &Site, edit: Edit) -> Option<Edit> {
        match site.kind {
            SiteKind::Binary | SiteKind::Assignment if appends_string(site) => None,
            SiteKind::Binary => Some(keep_grouping(site, edit)),
            SiteKind::Condition | SiteKind::LoopCondition => {
                (!site.node.is_extra() && !site.node.kind().starts_with("let_")).then_some(edit)
            }
            SiteKind::Number => Some(include_sign(site, edit)),
            SiteKind::Statement => review_deletion(site, edit),
            SiteKind::Arm => has_different_wildcard_arm(site).then_some(edit),
            // A `take` without arguments is `Option::take`, and not the iterator's method.
            SiteKind::Call if site.part_text("name") == Some("take") && site.text().ends_with("take()") => None,
            _ => Some(edit),
        }
    }

    fn regions(&self, tree: &Tree, source: &Source, _comments: &[Comment]) -> Vec<Region> {
        [attributes::regions(tree, source), arid::regions(tree, source)].concat()
    }

    fn tests(&self, tree: &Tree, source: &Source) -> Vec<Span> {
        let regions = attributes::regions(tree, source).into_iter();
        regions.filter(|region| region.effect == RegionEffect::Exclude).map(|region| region.span).collect()
    }

    fn declarations<'a>(
        &self,
        root: Node<'a>,
        source: &'a Source,
        _is_test_code: &dyn Fn(Node) -> bool,
    ) -> Vec<Declaration<'a>> {
        declarations::find(root, source)
    }

    fn text_role(&self, node: Node, source: &Source) -> TextRole {
        declarations::text_role(node, source)
    }

    fn is_branch_point(&self, node: Node, _source: &Source) -> bool {
        let has = |field: &str| node.child_by_field_name(field);
        match node.kind() {
            "if_expression" | "while_expression" | "for_expression" => true,
            "let_declaration" => has("alternative").is_some(),
            "match_pattern" => has("condition").is_some(),
            // The last arm adds no path, since some arm is always taken.
            "match_arm" => {
                std::iter::successors(node.next_sibling(), Node::next_sibling).any(|it| it.kind() == "match_arm")
            }
            "&&" | "||" => node.parent().is_some_and(|outer| matches!(outer.kind(), "binary_expression" | "let_chain")),
            _ => false,
        }
    }

    fn error_path(&self, node: Node, source: &Source) -> Option<Span> {
        let fails = |node: Node| {
            let text = source.slice(span_of(node)).trim_start_matches("return ").trim_start_matches("anyhow::");
            ["Err(", "bail!", "panic!"].iter().any(|start| text.starts_with(start))
        };
        match node.kind() {
            "call_expression" | "macro_invocation" | "expression_statement" | "match_arm" if fails(node) => {
                Some(span_of(node))
            }
            "if_expression" => mutate::error_guard(node, fails),
            _ => None,
        }
    }
}

/// Returns whether a site adds a string literal, for which no other operator compiles.
fn appends_string(site: &Site) -> bool {
    let right = site.node.child_by_field_name("right");
    site.part_text("op").is_some_and(|op| op.starts_with('+'))
        && right.is_some_and(|right| right.kind().ends_with("string_literal"))
}

/// Adds spaces or parentheses where Rust would parse the new operator as something else.
fn keep_grouping(site: &Site, mut edit: Edit) -> Edit {
    let (Some(left), Some(op), Some(right)) = (site.part("left"), site.part("op"), site.part("right")) else {
        return edit;
    };
    // `a<-b`, `a&&b` and `a/*b` would be split into other tokens than were meant.
    if op.end_byte() == right.start_byte()
        && site.text_of(right).starts_with(['-', '*', '&', '|', '<'])
        && let Some(at) = edit.replacement.rfind(site.text_of(right))
    {
        edit.replacement.insert(at, ' ');
    }
    // After a type, `<` would open its generic arguments.
    let ends_in_type = std::iter::successors(Some(left), |node| node.child_by_field_name("right"))
        .any(|node| node.kind() == "type_cast_expression");
    if let Some(rest) = edit.replacement.strip_prefix(site.text_of(left)).filter(|_| ends_in_type)
        && rest.trim_start().starts_with('<')
        && !rest.trim_start().starts_with("<=")
    {
        edit.replacement = format!("({}){rest}", site.text_of(left));
    }
    if edit.operator == Operator::Logical && site.node.parent().is_some_and(|parent| parent.kind() == "let_chain") {
        edit.replacement = format!("({})", edit.replacement);
    }
    edit
}

/// Extends the edit of a number to its minus sign. `-128` is one value: an `i8` holds it, but not 128.
fn include_sign(site: &Site, edit: Edit) -> Edit {
    let is_negation = |parent: &Node| parent.kind() == "unary_expression" && site.text_of(*parent).starts_with('-');
    match site.node.parent().filter(is_negation) {
        Some(negation) => Edit { span: span_of(negation), replacement: format!("-{}", edit.replacement), ..edit },
        None => edit,
    }
}

/// Allows a deletion only for a statement directly in a block.
fn review_deletion(site: &Site, edit: Edit) -> Option<Edit> {
    site.node.parent().filter(|parent| parent.kind() == "block")?;
    // Without a placeholder, its attributes would apply to the next statement.
    let has_attributes = !attributes::before(site.node).is_empty();
    Some(if has_attributes { Edit { replacement: "();".to_owned(), ..edit } } else { edit })
}

/// Returns whether an arm can be deleted: the match must end in a `_` arm, and that arm must do something else.
fn has_different_wildcard_arm(site: &Site) -> bool {
    let field = |arm: Node, name: &str| arm.child_by_field_name(name).map(|part| site.text_of(part));
    let last = site.node.parent().and_then(|arms| child_nodes(arms).next_back());
    last.is_some_and(|last| field(last, "pattern") == Some("_") && field(last, "value") != field(site.node, "value"))
}
