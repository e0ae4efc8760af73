//! Finds the edits that no input is likely to tell from the original.
//! It goes by text and by the fields that the grammars share, and takes each value to be steady and well ordered.

use tree_sitter::Node;

use super::{Edit, Site, Spelling, outwards, parts};
use crate::model::Operator;

/// Beyond one of these, a test that was made earlier may no longer hold.
const REPEATED_OR_PUT_OFF: &[&str] = &["while", "for_", "do_", "loop", "function", "method", "lambda", "closure"];
const EXITS: &[&str] = &["return", "throw", "raise", "continue", "break"];

/// The methods by which a language asks whether two objects are equal.
const EQUALITIES: &[&str] = &["equals", "__eq__"];
const SELVES: &[&str] = &["this", "self"];

/// The kind of arid code that this edit is, if it is idle.
pub(super) fn idleness(site: &Site, edit: &Edit, spelling: &Spelling) -> Option<&'static str> {
    match edit.operator {
        Operator::Boundary => is_idle_boundary(site, edit).then_some("idle boundary"),
        Operator::Condition if edit.replacement == spelling.falsehood => {
            is_identity_shortcut(site, spelling).then_some("shortcut")
        }
        _ => None,
    }
}

/// `if (this == other) return true`, where the comparison below it would say the same.
fn is_identity_shortcut(site: &Site, spelling: &Spelling) -> bool {
    let [left, "==" | "===" | "is", right] = site.text().split_whitespace().take(4).collect::<Vec<_>>()[..] else {
        return false;
    };
    let nearest = |field| outwards(site.node).find_map(|it| it.child_by_field_name(field)).map(|it| site.text_of(it));
    (SELVES.contains(&left) || SELVES.contains(&right))
        && nearest("consequence").is_some_and(|branch| bare(branch) == spelling.truth)
        && nearest("name").is_some_and(|function| EQUALITIES.contains(&function))
}

/// The two sides cannot be equal there, or then both ways agree.
fn is_idle_boundary(site: &Site, edit: &Edit) -> bool {
    let Some(comparison) = edit.comparison else { return false };
    let [left, right] = [comparison.left, comparison.right].map(|side| bare(site.source.slice(side)));
    let sides = Sides { site, left, right };
    // A chain such as `a < b < c` has more to it than these two.
    parts(site.node).len() == 2 && (sides.are_known_to_differ() || sides.only_pick_one())
}

struct Sides<'a> {
    site: &'a Site<'a>,
    left: String,
    right: String,
}

/// Without white space, and the words and signs that only frame a value.
fn bare(text: &str) -> String {
    let text = text
        .trim()
        .trim_start_matches("else ")
        .trim_start_matches("else:")
        .trim_matches(|it: char| it.is_whitespace() || "{};".contains(it));
    text.trim_start_matches("return ").split_whitespace().collect()
}

impl Sides<'_> {
    fn text(&self, mut node: Node) -> String {
        while let Some(inner) = parts(node).next().filter(|_| node.kind() == "parenthesized_expression") {
            node = inner;
        }
        bare(self.site.text_of(node))
    }

    /// Whether this is the two sides around one of these signs, in either order.
    fn are_joined(&self, node: Option<Node>, signs: &[&str]) -> bool {
        let (Self { left, right, .. }, text) = (self, node.map(|node| self.text(node)).unwrap_or_default());
        signs.iter().any(|sign| text == format!("{left}{sign}{right}") || text == format!("{right}{sign}{left}"))
    }

    fn are_known_to_differ(&self) -> bool {
        let says_equal = |choice: Node| self.are_joined(choice.child_by_field_name("condition"), &["==", "==="]);
        for (inner, outer) in outwards(self.site.node).zip(outwards(self.site.node).skip(1)) {
            let is = |field| outer.child_by_field_name(field) == Some(inner);
            if is("consequence") && self.are_joined(outer.child_by_field_name("condition"), &["!=", "!=="])
                || is("alternative") && says_equal(outer)
            {
                return true;
            }
            let earlier = parts(outer).take_while(|part| *part != inner).last();
            if let Some(earlier) = earlier.filter(|_| outer.kind().ends_with("block")) {
                let choice =
                    parts(earlier).next().filter(|_| earlier.kind() == "expression_statement").unwrap_or(earlier);
                let branch = choice.child_by_field_name("consequence").map_or("", |branch| self.site.text_of(branch));
                let mut words =
                    branch.trim_start_matches('{').trim_start().split(|it: char| !it.is_alphanumeric() && it != '_');
                return says_equal(choice) && words.next().is_some_and(|first| EXITS.contains(&first));
            }
            if REPEATED_OR_PUT_OFF.iter().any(|kind| outer.kind().contains(kind)) {
                break;
            }
        }
        false
    }

    /// `a < b ? a : b`, `if (a < b) c = a; else c = b`, or `if (a < b) b = a`.
    fn only_pick_one(&self) -> bool {
        let choice = outwards(self.site.node).skip(1).find(|outer| outer.kind() != "parenthesized_expression");
        let is_choice = |it: &Node| ["if_", "ternary", "conditional"].iter().any(|kind| it.kind().starts_with(kind));
        let is_branch = |part: &Node| !part.byte_range().contains(&self.site.node.start_byte());
        match choice.filter(is_choice).into_iter().flat_map(parts).filter(is_branch).collect::<Vec<_>>()[..] {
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
