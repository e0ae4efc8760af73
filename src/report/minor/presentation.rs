//! Recognises the survivors that only change white space or colours.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{MutantResult, Operator, pattern};

/// A statement that prints or writes nothing but white space or a separator.
static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"^((print(ln)?!?|System\.out\.print(ln)?|click\.s?echo)\(\s*(["'](\\[nrt]|[ =*_-])*["'])?,?\s*\)"#,
        r#"|writeln!\([\w.&* ]+\)\??|[\w.]+\.write\(["'](\\[nrt]| )+["']\));?$"#
    ))
});
/// The end of a call that takes white space off a text.
static TRIM: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.([lr]?strip|trim(_?(?i:start|end))?)\(\)$"));
/// A string that ends in a colour's name or code.
static COLOUR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(\b(black|red|green|yellow|blue|magenta|cyan|white|gr[ae]y)|#([[:xdigit:]]{3}){1,2})["']"#)
});

/// Returns whether a survivor only changes white space or a separator.
pub(super) fn is_layout(mutant: &MutantResult) -> bool {
    match mutant.operator {
        Operator::Statement => SEPARATOR.is_match(mutant.original()),
        Operator::Method => TRIM.is_match(mutant.original()),
        _ => false,
    }
}

/// Returns whether a literal is a table of colours: one in which at least a third of the strings are colours.
pub(super) fn is_palette(literal: &str) -> bool {
    let strings = literal.matches(['"', '\'']).count() / 2;
    COLOUR.find_iter(literal).count() * 3 >= strings.max(1)
}
