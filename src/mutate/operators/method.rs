//! The `method` operator: drops a well-known call, or replaces it with its opposite.

use crate::model::{Operator, Shape};
use crate::mutate::site::{Edit, Site};
use crate::mutate::syntax::Spelling;

pub(super) fn drop(site: &Site, spelling: &Spelling) -> Option<Edit> {
    let receiver = site.part_text("receiver")?;
    let is_droppable = spelling.dropped_methods.contains(&site.part_text("name")?);
    is_droppable.then(|| site.edit(Operator::Method, Shape::Expression, receiver))
}

pub(super) fn swap(site: &Site, spelling: &Spelling) -> Option<Edit> {
    let name = site.part("name")?;
    let mut both_ways = spelling.swapped_methods.iter().flat_map(|&(one, other)| [(one, other), (other, one)]);
    let (_, opposite) = both_ways.find(|(old, _)| *old == site.text_of(name))?;
    Some(site.edit(Operator::Method, Shape::Expression, site.with_part(name, opposite)))
}
