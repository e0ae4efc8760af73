//! The `return` and `body` operators: make a function return its type's empty value, at one exit or as its whole body.

use crate::model::{Operator, Shape};
use crate::mutate::site::{Edit, Site};
use crate::mutate::syntax::Syntax;
use crate::mutate::tree::span_of;

pub(super) fn empty_value(site: &Site, syntax: &dyn Syntax) -> Vec<Edit> {
    let values = syntax.empty_values(site).into_iter();
    values.map(|value| site.edit(Operator::Return, Shape::Returned, value)).collect()
}

pub(super) fn empty_body(site: &Site, syntax: &dyn Syntax) -> Vec<Edit> {
    let Some(body) = site.part("body") else { return Vec::new() };
    let without_spaces = |text: &str| text.split_whitespace().collect::<String>();
    let old = without_spaces(site.text_of(body));
    let bodies = syntax.empty_bodies(site).into_iter().filter(|new| without_spaces(new) != old);
    bodies.map(|new| Edit { span: span_of(body), ..site.edit(Operator::Body, Shape::Body, new) }).collect()
}
