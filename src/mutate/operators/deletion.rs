//! `statement`: a statement, a match arm or a case is deleted.

use crate::model::{Operator, Shape};
use crate::mutate::{Edit, Site, Spelling};

pub(super) fn statement(site: &Site, spelling: &Spelling) -> Edit {
    site.edit(Operator::Statement, Shape::Statement, spelling.no_statement)
}

pub(super) fn arm(site: &Site) -> Edit {
    site.edit(Operator::Statement, Shape::Arm, "")
}
