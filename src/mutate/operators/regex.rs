//! The `regex` operator: drops one anchor or one quantifier from a regular expression.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Operator, Shape, pattern};
use crate::mutate::site::{Edit, Site};

/// Matches the next part of a pattern that must be skipped whole, or captures one that can be dropped.
/// `ESCAPE` stands for an escaped character.
const PART: &str = r"ESCAPE|\[\^?\]?(?:ESCAPE|[^\]])*\]|\(\?|([$^]|[*+?][?+]?|\{\d+(?:,\d*)?\}[?+]?)";
static RAW_PART: LazyLock<Regex> = LazyLock::new(|| pattern(&PART.replace("ESCAPE", r"\\.")));
/// In an ordinary string, the backslash of an escape is itself escaped.
static QUOTED_PART: LazyLock<Regex> = LazyLock::new(|| pattern(&PART.replace("ESCAPE", r"\\\\\\.|\\\\.|\\.")));

pub(super) fn edits(site: &Site) -> Vec<Edit> {
    let text = site.text();
    let Some((prefix, _)) = text.split_once(['"', '\'', '/']) else { return Vec::new() };
    // Such a literal may hold comments or code.
    if text.contains('\n') || prefix.contains(['f', 'F']) {
        return Vec::new();
    }
    let parts = if prefix.contains(['r', 'R']) || text.starts_with('/') { &RAW_PART } else { &QUOTED_PART };
    let dropped = parts.captures_iter(text).filter_map(|found| found.get(1));
    let mutated = dropped.map(|part| [&text[..part.start()], &text[part.end()..]].concat());
    mutated.filter(|it| !it.starts_with("//")).map(|it| site.edit(Operator::Regex, Shape::Expression, it)).collect()
}
