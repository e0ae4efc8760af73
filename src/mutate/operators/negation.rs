//! The `negation` operator: removes a `!`, `not`, `~` or unary minus.

use crate::model::{Operator, Shape};
use crate::mutate::site::{Edit, Site};

pub(super) fn drop(site: &Site) -> Option<Edit> {
    Some(site.edit(Operator::Negation, Shape::Expression, site.part_text("operand")?))
}
