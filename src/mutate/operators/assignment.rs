//! The `assignment` operator: swaps a compound assignment, an increment or a decrement for its opposite.

use crate::model::{Operator, Shape};
use crate::mutate::site::{Edit, Site};

#[rustfmt::skip]
const SWAPS: &[(&str, &str)] = &[
    ("+=", "-="), ("-=", "+="), ("*=", "/="), ("/=", "*="), ("%=", "*="), ("//=", "*="), ("**=", "*="),
    ("&=", "|="), ("|=", "&="), ("^=", "&="), ("<<=", ">>="), (">>=", "<<="), (">>>=", "<<="),
    ("&&=", "||="), ("||=", "&&="), ("??=", "&&="), ("++", "--"), ("--", "++"),
];

pub(super) fn swap(site: &Site) -> Option<Edit> {
    let op = site.part("op")?;
    let (_, new) = SWAPS.iter().find(|(old, _)| *old == site.text_of(op))?;
    Some(site.edit(Operator::Assignment, Shape::Assignment, site.with_part(op, new)))
}
