//! The `argument` operator: drops an optional argument from a call.

use crate::model::{Operator, Shape};
use crate::mutate::site::{Edit, Site};
use crate::mutate::tree::child_nodes;

pub(super) fn drop(site: &Site) -> Option<Edit> {
    let dropped = site.part("dropped")?;
    let list = dropped.parent()?;
    let arguments = Vec::from_iter(child_nodes(list));
    let position = arguments.iter().position(|argument| *argument == dropped)?;
    let (start, end) = match (position.checked_sub(1), arguments.get(position + 1)) {
        (_, Some(next)) => (dropped.start_byte(), next.start_byte()),
        (Some(previous), None) => (arguments[previous].end_byte(), dropped.end_byte()),
        (None, None) => (list.start_byte() + 1, list.end_byte() - 1),
    };
    let (call, text) = (site.span(), &site.source.text);
    Some(site.edit(Operator::Argument, Shape::Expression, [&text[call.start..start], &text[end..call.end]].concat()))
}
