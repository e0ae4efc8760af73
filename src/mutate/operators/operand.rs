//! The `operand` operator: removes one operand of a logical `and` or `or`.

use tree_sitter::Node;

use crate::model::{Operator, Shape};
use crate::mutate::node_kinds::FieldNames;
use crate::mutate::site::{Edit, Site};

pub(super) fn remove(site: &Site, fields: &FieldNames) -> Vec<Edit> {
    let (Some(left), Some(op @ ("&&" | "||" | "and" | "or")), Some(right)) =
        (site.part("left"), site.part_text("op"), site.part("right"))
    else {
        return Vec::new();
    };
    // In a chain, each operand of the left part is removed at that part's own site.
    let is_chain = left.child_by_field_name(fields.operator).is_some_and(|inner| site.text_of(inner) == op);
    let edit = |kept: Node| {
        let text = site.text_of(kept);
        // At the start of a statement or of an arrow function's body, a brace would open a block.
        site.edit(
            Operator::Operand,
            Shape::Expression,
            if text.starts_with('{') { format!("({text})") } else { text.into() },
        )
    };
    [Some(left), (!is_chain).then_some(right)].into_iter().flatten().map(edit).collect()
}
