//! The `range` operator: moves one end of a range or a slice inwards by one.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Operator, Shape, pattern};
use crate::mutate::site::{Edit, Site};

/// Matches a bound that is no number, or that ends in one which the `literal` operator changes.
static IS_LEFT_ALONE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(None$|b?['"]|\*|\.\.\.)|(^|[-+ ])\d[\w.]*\)*$"#));
/// Matches a bound that needs no parentheses before a `+`.
static IS_OPERAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w$.:]+(\([\w$.]*\))?$"));

pub(super) fn narrow(site: &Site) -> Option<Edit> {
    let before = || std::iter::successors(site.node.prev_sibling(), |it| it.prev_sibling()).filter(|it| !it.is_named());
    let is_lower = match site.part("bound").map(|_| before().count()) {
        None => site.part("bound.lower") == Some(site.node),
        // The third operand of a slice is its step.
        Some(separators) => (separators < 2).then_some(separators == 0)?,
    };
    let (text, sign) = (site.text(), if is_lower { '+' } else { '-' });
    let moved = if IS_OPERAND.is_match(text) { format!("{text} {sign} 1") } else { format!("({text}) {sign} 1") };
    (!site.node.is_extra() && !IS_LEFT_ALONE.is_match(text))
        .then(|| site.edit(Operator::Range, Shape::Expression, moved))
}
