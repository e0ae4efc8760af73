//! The `jump` operator: swaps `break` and `continue` in a loop.

use crate::model::{Operator, Shape};
use crate::mutate::node_kinds::NodeKinds;
use crate::mutate::site::{Edit, Site};
use crate::mutate::tree::{child_nodes, self_and_ancestors};

pub(super) fn swap(site: &Site, kinds: &NodeKinds) -> Option<Edit> {
    let around = self_and_ancestors(site.node).take_while(|outer| !kinds.loops_and_functions.contains(*outer));
    // There a `break` leaves the `switch` and not the loop.
    let is_in_switch = around.into_iter().any(|outer| outer.kind().starts_with("switch"));
    let other = if site.text().starts_with("break") { "continue" } else { "break" };
    let replacement = format!("{other}{}", if site.text().ends_with(';') { ";" } else { "" });
    let shape = if site.node.kind().ends_with("_expression") { Shape::Expression } else { Shape::Statement };
    (!is_in_switch && child_nodes(site.node).len() == 0).then(|| site.edit(Operator::Jump, shape, replacement))
}
