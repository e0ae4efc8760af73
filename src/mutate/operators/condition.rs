//! `condition`: a branch is always or never taken.

use crate::model::{Operator, Shape};
use crate::mutate::{Edit, Site, Spelling};

pub(super) fn force(site: &Site, values: &[&str], spelling: &Spelling) -> Vec<Edit> {
    // A constant condition is `literal`'s to flip.
    if [spelling.truth, spelling.falsehood].contains(&site.text()) {
        return Vec::new();
    }
    values.iter().map(|value| site.edit(Operator::Condition, Shape::Condition, *value)).collect()
}
