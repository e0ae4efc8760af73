//! Finds equivalent mutants: the edits that no input is likely to tell from the original. It compares text, and assumes
//! that an expression has the same value each time and that values are totally ordered.

use tree_sitter::Node;

use super::node_kinds::{KeywordNames, NodeKinds};
use super::site::{Edit, Site, SiteKind};
use super::syntax::{Spelling, Syntax};
use super::tree::{child_nodes, parent_beyond_parentheses, self_and_ancestors};
use crate::model::Operator;

/// Returns the kind under which an edit is skipped as arid, if it is equivalent to the original.
pub(super) fn equivalence_kind(site: &Site, edit: &Edit, syntax: &dyn Syntax) -> Option<&'static str> {
    let (spelling, kinds) = (syntax.spelling(), syntax.node_kinds());
    match edit.operator {
        Operator::Boundary => is_equivalent_boundary(site, edit, kinds).then_some("idle boundary"),
        Operator::Condition if edit.replacement == spelling.false_literal => {
            let is_assertion = is_impossible(site, kinds, kinds.fields.consequence);
            is_identity_shortcut(site, spelling, kinds).then_some("shortcut").or(is_assertion.then_some("assertion"))
        }
        Operator::Condition => is_impossible(site, kinds, kinds.fields.alternative).then_some("assertion"),
        Operator::Statement => {
            (says_it_is_unreachable(site.text(), &kinds.keywords) && !is_guarded(site, kinds)).then_some("assertion")
        }
        Operator::Logical if site.kind == SiteKind::Optional => {
            syntax.types_say_if_missing(site).then_some("optional chaining")
        }
        Operator::Body | Operator::Return => {
            let (old, new) = (normalise(site.source.slice(edit.span), &kinds.keywords), &edit.replacement);
            let is_both =
                |names: &&[&str]| names.contains(&&*old) && names.contains(&&*normalise(new, &kinds.keywords));
            spelling.equal_values.iter().any(is_both).then_some("same value")
        }
        _ => None,
    }
}

/// Returns whether this branch of a condition's `if` only says that it cannot be reached.
fn is_impossible(site: &Site, kinds: &NodeKinds, branch: &str) -> bool {
    let branch = parent_beyond_parentheses(site.node, kinds).and_then(|it| it.child_by_field_name(branch));
    let text = branch.map(|it| site.text_of(it).trim_start_matches(kinds.keywords.else_prefix));
    says_it_is_unreachable(text.unwrap_or_default(), &kinds.keywords)
}

/// Returns whether a statement stands in the first branch of an `if`, where it may be a check that callers rely on.
fn is_guarded(site: &Site, kinds: &NodeKinds) -> bool {
    let is_branch = |it: Node| it.parent().and_then(|it| it.child_by_field_name(kinds.fields.consequence)) == Some(it);
    self_and_ancestors(site.node).take(2).any(is_branch)
}

fn says_it_is_unreachable(code: &str, keywords: &KeywordNames) -> bool {
    let start = code.trim_start_matches(|it: char| it.is_whitespace() || it == '{');
    keywords.impossible.iter().any(|it| start.trim_start_matches(keywords.return_prefix).starts_with(it))
}

/// Recognises `if (this == other) return true` in an equality method, whose other code gives the same answer.
fn is_identity_shortcut(site: &Site, spelling: &Spelling, kinds: &NodeKinds) -> bool {
    let NodeKinds { fields, keywords, .. } = kinds;
    let [left, "==" | "===" | "is", right] = site.text().split_whitespace().take(4).collect::<Vec<_>>()[..] else {
        return false;
    };
    let nearest =
        |field| self_and_ancestors(site.node).find_map(|it| it.child_by_field_name(field)).map(|it| site.text_of(it));
    (keywords.receivers.contains(&left) || keywords.receivers.contains(&right))
        && nearest(fields.consequence).is_some_and(|branch| normalise(branch, keywords) == spelling.true_literal)
        && nearest(fields.name).is_some_and(|function| keywords.equality_methods.contains(&function))
}

/// Returns whether the two sides of a comparison cannot be equal there, or both branches agree when they are.
fn is_equivalent_boundary(site: &Site, edit: &Edit, kinds: &NodeKinds) -> bool {
    let Some(comparison) = edit.comparison else { return false };
    let [left, right] =
        [comparison.left, comparison.right].map(|side| normalise(site.source.slice(side), &kinds.keywords));
    let sides = ComparedSides { site, kinds, left, right };
    // A chain such as `a < b < c` has more to it than these two.
    child_nodes(site.node).len() == 2 && (sides.are_known_to_differ() || sides.select_min_or_max())
}

/// The two sides of a comparison, as normalised text.
struct ComparedSides<'a> {
    site: &'a Site<'a>,
    kinds: &'a NodeKinds,
    left: String,
    right: String,
}

/// Removes white space, braces, semicolons, and a leading `else` or `return`.
fn normalise(text: &str, keywords: &KeywordNames) -> String {
    let text = text
        .trim()
        .trim_start_matches(keywords.else_prefix)
        .trim_matches(|it: char| it.is_whitespace() || "{};".contains(it));
    text.trim_start_matches(keywords.return_prefix).split_whitespace().collect()
}

impl ComparedSides<'_> {
    fn text(&self, mut node: Node) -> String {
        while let Some(inner) = child_nodes(node).next().filter(|_| self.kinds.parentheses.contains(node)) {
            node = inner;
        }
        // A block's only statement stands for it, without the comments around that.
        if let ([only], true) = (child_nodes(node).as_slice(), self.kinds.blocks.contains(node)) {
            node = *only;
        }
        normalise(self.site.text_of(node), &self.kinds.keywords)
    }

    /// Returns whether a node consists of the two sides around one of these operators, in either order.
    fn are_joined(&self, node: Option<Node>, operators: &[&str]) -> bool {
        let (Self { left, right, .. }, text) = (self, node.map(|node| self.text(node)).unwrap_or_default());
        operators
            .iter()
            .any(|operator| text == format!("{left}{operator}{right}") || text == format!("{right}{operator}{left}"))
    }

    /// Returns whether an enclosing `if`, or an early exit just before the statement, rules out equal sides.
    fn are_known_to_differ(&self) -> bool {
        let NodeKinds { fields, keywords, .. } = self.kinds;
        let tests_equality =
            |conditional: Node| self.are_joined(conditional.child_by_field_name(fields.condition), &["==", "==="]);
        for (inner, outer) in self_and_ancestors(self.site.node).zip(self_and_ancestors(self.site.node).skip(1)) {
            let is = |field| outer.child_by_field_name(field) == Some(inner);
            if is(fields.consequence) && self.are_joined(outer.child_by_field_name(fields.condition), &["!=", "!=="])
                || is(fields.alternative) && tests_equality(outer)
            {
                return true;
            }
            let earlier = child_nodes(outer).take_while(|part| *part != inner).last();
            if let Some(earlier) = earlier.filter(|_| self.kinds.blocks.contains(outer)) {
                let conditional = child_nodes(earlier)
                    .next()
                    .filter(|_| self.kinds.expression_statements.contains(earlier))
                    .unwrap_or(earlier);
                let branch =
                    conditional.child_by_field_name(fields.consequence).map_or("", |branch| self.site.text_of(branch));
                let mut words =
                    branch.trim_start_matches('{').trim_start().split(|it: char| !it.is_alphanumeric() && it != '_');
                return tests_equality(conditional)
                    && words.next().is_some_and(|first| keywords.exits.contains(&first));
            }
            if self.kinds.loops_and_functions.contains(outer) {
                break;
            }
        }
        false
    }

    /// Recognises a minimum or maximum: `a < b ? a : b`, `if (a < b) c = a; else c = b`, or `if (a < b) b = a`.
    fn select_min_or_max(&self) -> bool {
        let conditional = parent_beyond_parentheses(self.site.node, self.kinds);
        let is_conditional = |it: &Node| self.kinds.conditionals.contains(*it);
        let is_branch = |part: &Node| !part.byte_range().contains(&self.site.node.start_byte());
        match conditional.filter(is_conditional).into_iter().flat_map(child_nodes).filter(is_branch).collect::<Vec<_>>()
            [..]
        {
            [only] => self.are_joined(Some(only), &["="]),
            [one, other] => {
                let (one, other) = (self.text(one), self.text(other));
                [(&one, &other), (&other, &one)].iter().any(|(one, other)| {
                    let target = one.strip_suffix(&self.left).filter(|it| it.is_empty() || it.ends_with('='));
                    target.is_some() && target == other.strip_suffix(&self.right)
                })
            }
            _ => false,
        }
    }
}
