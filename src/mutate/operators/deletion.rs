//! The `statement` operator: deletes a statement, a match arm or a case.

use crate::model::{Operator, Shape};
use crate::mutate::site::{Edit, Site};
use crate::mutate::syntax::Spelling;

pub(super) fn statement(site: &Site, spelling: &Spelling) -> Edit {
    site.edit(Operator::Statement, Shape::Statement, spelling.empty_statement)
}

pub(super) fn arm(site: &Site) -> Edit {
    site.edit(Operator::Statement, Shape::Arm, "")
}
