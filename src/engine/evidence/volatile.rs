//! Leaves out the parts of a recorded value that vary from run to run, such as a time, a port or a temporary folder.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::pattern;

/// What stands for a part that is left out, and for a whole value of which nothing is known.
pub(super) const UNKNOWN: &str = "…";
/// One item of a value, such as a number, a name or a path, or one of the characters between items.
static ITEM: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[^\s"',=()\[\]{}]+|(?s:.)"#));
/// One word of an item, or one of the characters between words.
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w+|(?s:.)"));

/// Returns what two readings of one value agree on. Of an item that varies, only the words after its last difference
/// are kept, so `/tmp/a1/x.txt` and `/tmp/b2/x.txt` give `…/x.txt`.
pub(super) fn common(one: &str, other: &str) -> String {
    let Some(items) = paired_items(one, other) else { return UNKNOWN.to_owned() };
    let common_end = |(one, other): (&str, &str)| {
        if one == other {
            return one.to_owned();
        }
        let [ones, others] = [one, other].map(|item| parts(&WORD, item));
        let same = ones.iter().rev().zip(others.iter().rev()).take_while(|(one, other)| one == other).count();
        UNKNOWN.to_owned() + &ones[ones.len() - same..].concat()
    };
    items.into_iter().map(common_end).collect()
}

/// Returns two values if they differ in a part that is known of both. Items that may be equal are then written alike.
pub(super) fn differing(old: &str, new: &str) -> Option<[String; 2]> {
    if old == new || old == UNKNOWN || new == UNKNOWN {
        return None;
    }
    let Some(items) = paired_items(old, new) else { return Some([old, new].map(str::to_owned)) };
    let covers = |vague: &str, item: &str| vague.strip_prefix(UNKNOWN).is_some_and(|end| item.ends_with(end));
    let alike = |(old, new)| match (covers(old, new), covers(new, old)) {
        (true, _) => (old, old),
        (_, true) => (new, new),
        _ => (old, new),
    };
    let (old, new): (String, String) = items.into_iter().map(alike).unzip();
    (old != new).then_some([old, new])
}

/// Returns the items of two values side by side, if they have equally many.
fn paired_items<'a>(one: &'a str, other: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
    let [ones, others] = [one, other].map(|value| parts(&ITEM, value));
    (ones.len() == others.len()).then(|| ones.into_iter().zip(others).collect())
}

fn parts<'a>(part: &Regex, text: &'a str) -> Vec<&'a str> {
    part.find_iter(text).map(|it| it.as_str()).collect()
}
