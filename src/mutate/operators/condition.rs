//! The `condition` operator: makes a branch always or never taken.

use crate::model::{Operator, Shape};
use crate::mutate::site::{Edit, Site};
use crate::mutate::syntax::Spelling;

pub(super) fn force(site: &Site, values: &[&str], spelling: &Spelling) -> Vec<Edit> {
    // The `literal` operator flips a constant condition.
    if [spelling.true_literal, spelling.false_literal].contains(&site.text()) {
        return Vec::new();
    }
    values.iter().map(|value| site.edit(Operator::Condition, Shape::Condition, *value)).collect()
}
