//! `negation`: an operand loses its `!`, `not`, `~` or minus.

use crate::model::{Operator, Shape};
use crate::mutate::{Edit, Site};

pub(super) fn drop(site: &Site) -> Option<Edit> {
    Some(site.edit(Operator::Negation, Shape::Expression, site.part_text("operand")?))
}
