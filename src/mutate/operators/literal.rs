//! The `literal` operator: flips a boolean, adds one to a number, or empties a string or a collection.

use crate::model::{Operator, Shape};
use crate::mutate::site::{Edit, Site};
use crate::mutate::syntax::{Spelling, Syntax};

pub(super) fn flip(site: &Site, spelling: &Spelling) -> Edit {
    let flipped = if site.text() == spelling.true_literal { spelling.false_literal } else { spelling.true_literal };
    site.edit(Operator::Literal, Shape::Expression, flipped)
}

pub(super) fn empty(site: &Site, syntax: &dyn Syntax) -> Option<Edit> {
    Some(site.edit(Operator::Literal, Shape::Expression, syntax.empty_literal(site)?))
}

pub(super) fn increment(site: &Site) -> Option<Edit> {
    Some(site.edit(Operator::Literal, Shape::Expression, successor(site.text())?))
}

/// Returns the next number, in the same base and with the same sign, fraction and suffix.
fn successor(literal: &str) -> Option<String> {
    let unsigned = literal.trim_start_matches('-');
    let sign = &literal[..literal.len() - unsigned.len()];
    let (prefix, radix) = match unsigned.get(..2) {
        Some(prefix @ ("0x" | "0X")) => (prefix, 16),
        Some(prefix @ ("0o" | "0O")) => (prefix, 8),
        Some(prefix @ ("0b" | "0B")) => (prefix, 2),
        _ => ("", 10),
    };
    let number = &unsigned[prefix.len()..];
    let digits = number[..number.find(|letter: char| !letter.is_digit(radix) && letter != '_').unwrap_or(number.len())]
        .trim_end_matches('_');
    let rest = &number[digits.len()..];
    // A leading zero means base 8 in some languages.
    if radix == 10 && digits.len() > 1 && digits.starts_with('0') {
        return None;
    }
    let whole = if digits.is_empty() { 0 } else { u128::from_str_radix(&digits.replace('_', ""), radix).ok()? };
    let next = whole.checked_add(1)?;
    let next = match radix {
        16 if digits.contains(char::is_lowercase) => format!("{next:x}"),
        16 => format!("{next:X}"),
        8 => format!("{next:o}"),
        2 => format!("{next:b}"),
        _ => next.to_string(),
    };
    Some([sign, prefix, &next, rest].concat())
}

#[cfg(test)]
mod tests {
    use super::successor;

    #[test]
    fn a_number_keeps_its_base_and_suffix() {
        let pairs = [
            ("9", "10"),
            ("1_000_u32", "1001_u32"),
            ("0xffL", "0x100L"),
            ("0b11", "0b100"),
            ("0.5f", "1.5f"),
            (".5", "1.5"),
            ("1e3", "2e3"),
            ("7n", "8n"),
        ];
        for (literal, next) in pairs {
            assert_eq!(successor(literal).as_deref(), Some(next));
        }
        assert_eq!(successor("0755"), None);
    }
}
