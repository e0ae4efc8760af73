//! The mutation operators, which all languages share. Each takes a site of its kind and proposes edits.

mod argument;
mod assignment;
mod binary;
mod condition;
mod deletion;
mod jump;
mod literal;
mod method;
mod negation;
mod operand;
mod range;
mod regex;
mod result;

use super::site::{Edit, Site, SiteKind};
use super::syntax::Syntax;

/// Returns the edits that the operators propose for a site.
pub(super) fn edits(site: &Site, syntax: &dyn Syntax) -> Vec<Edit> {
    let spelling = syntax.spelling();
    let one = Vec::from_iter::<Option<Edit>>;
    match site.kind {
        SiteKind::Binary => {
            let fields = &syntax.node_kinds().fields;
            [binary::swap(site, fields), operand::remove(site, fields)].concat()
        }
        SiteKind::Argument => one(argument::drop(site)),
        SiteKind::Bound => one(range::narrow(site)),
        SiteKind::Jump => one(jump::swap(site, syntax.node_kinds())),
        SiteKind::Regex => regex::edits(site),
        SiteKind::Optional => one(binary::remove_optional_chaining(site)),
        SiteKind::Unary => one(negation::drop(site)),
        SiteKind::Assignment => one(assignment::swap(site)),
        SiteKind::Condition => condition::force(site, &[spelling.true_literal, spelling.false_literal], spelling),
        SiteKind::LoopCondition => condition::force(site, &[spelling.loop_exit], spelling),
        SiteKind::Boolean => vec![literal::flip(site, spelling)],
        SiteKind::Number => one(literal::increment(site)),
        SiteKind::String | SiteKind::Collection => one(literal::empty(site, syntax)),
        SiteKind::Statement => vec![deletion::statement(site, spelling)],
        SiteKind::Arm => vec![deletion::arm(site)],
        SiteKind::Returned => result::empty_value(site, syntax),
        SiteKind::Function => result::empty_body(site, syntax),
        SiteKind::Call => method::drop(site, spelling).into_iter().chain(method::swap(site, spelling)).collect(),
    }
}
